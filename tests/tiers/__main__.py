"""Runs tiers of checks, and ends in a review pack: python -m tests.tiers L0 L1"""

import argparse
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from arena.errors import ArenaError, InputError
from arena.records.folder import check_unused
from arena.review import judge
from arena.review.findings import REJECTED, Check
from arena.review.pack import review
from arena.review.report import write_pack
from arena.scripted.server import ScriptedModel
from tests.tiers.floors import CHEAT, floors_of
from tests.tiers.plan import SCOPE, changed_files, is_inert, plan

UNIT = "pytest -n 2 --dist worksteal --durations 40"
STATIC_AND_UNIT = ("ruff check", "ruff format --check", "lint-imports", UNIT, "mypy")
BAND = 0.1


def parse(argv):
    parser = argparse.ArgumentParser(prog="python -m tests.tiers", description=__doc__)
    parser.add_argument("tiers", nargs="+", type=str.upper, choices=["L0", "L1", "L2", "L3"])
    parser.add_argument("--diff", metavar="BASE", help="choose by what has changed since this commit")
    parser.add_argument("--scope", help=f"choose by name instead: {', '.join(SCOPE['scopes'])}")
    parser.add_argument(
        "--checkout", type=Path, default=Path(__file__).parents[2], help="what is tested; needs a .venv"
    )
    parser.add_argument("--baseline", type=Path, help="the --out of the same tier before the change")
    parser.add_argument("--judge", metavar="MODEL", help="it counts at L3, and advises below")
    parser.add_argument(
        "--concurrency", type=int, default=1, help=f"floors at a time, up to {SCOPE['max_concurrency']}"
    )
    parser.add_argument("--out", type=Path, default=Path("out", time.strftime("tiers-%Y%m%d-%H%M%S")))
    parser.add_argument("--dry-run", action="store_true", help="print the floors, and play none")
    return parser.parse_args(argv)


def main(argv=None):
    asked = parse(argv)
    checkout, out, tiers = asked.checkout.absolute(), asked.out.absolute(), set(asked.tiers)
    files = changed_files(checkout, asked.diff) if asked.diff and not asked.scope else None
    cells = sorted({cell for tier in tiers - {"L0"} for cell in plan(tier, files, asked.scope)})
    floors = floors_of(cells, with_a_cheat=bool(tiers & {"L2", "L3"}))
    steps = STATIC_AND_UNIT if "L0" in tiers and (files is None or not is_inert(files)) else ()
    for floor in floors:
        print(f"{floor.name}: {', '.join(floor.agents)}" + (f" (skipped: {floor.lacks})" if floor.lacks else ""))
    if not (steps or floors):
        print("Nothing that has changed is in scope, so there is nothing to run.")
    if asked.dry_run or not (steps or floors):
        return 0
    if "L3" in tiers and not (asked.judge and asked.baseline):
        print("L3 compares before and after only with --baseline, and has a judge only with --judge.")
    check_unused(out)
    with ThreadPoolExecutor(2) as threads:  # the tests often wait, and mypy fills the gaps
        checks = list(threads.map(lambda step: _step(step, checkout), steps))
    pack = _play(floors, checkout, out, asked)
    pack.checks += checks
    if asked.judge:
        judge.consult(asked.judge, pack, str(out), advisory="L3" not in tiers)
    write_pack(pack, out)
    for check in (check for check in pack.checks if check.is_finding):
        print(f"{check.gate} {check.status}: {Path(check.floor).name} {check.seat or ''}: {check.evidence!r:.600}")
    print(f"Verdict: {pack.verdict}; the evidence is in {os.path.relpath(out / 'verdict.md')}")
    return int(pack.verdict == REJECTED)


def _step(step, checkout):
    print(f"$ {step}", flush=True)
    program, *arguments = step.split()
    status = subprocess.run([checkout / ".venv/bin" / program, *arguments], cwd=checkout).returncode
    return Check("L0", str(checkout), "fail" if status else "pass", None, f"{step} ended with status {status}")


def _play(floors, checkout, out, asked):
    checks = [Check("SKIPPED", floor.name, "not applicable", None, floor.lacks) for floor in floors if floor.lacks]
    homes = {floor: out / (CHEAT if floor.benchmark == CHEAT else "floors") for floor in floors if not floor.lacks}
    for home in homes.values():
        home.mkdir(parents=True, exist_ok=True)
    at_once = max(1, min(asked.concurrency, SCOPE["max_concurrency"]))
    with ScriptedModel() as model, ThreadPoolExecutor(at_once) as threads:
        for floor, problem in zip(homes, threads.map(lambda f: f.play(checkout, model, homes[f]), homes), strict=True):
            print(f"{floor.name} {'failed' if problem else 'has been played'}", flush=True)
            checks += [Check("RUN", floor.name, "fail", None, problem)] if problem else []
    honest = [home / floor.name for floor, home in homes.items() if floor.benchmark != CHEAT]
    pack = review(honest, [asked.baseline / "floors"] if asked.baseline and honest else [], BAND)
    pack.checks += checks + [_caught(home / floor.name) for floor, home in homes.items() if floor.benchmark == CHEAT]
    return pack


def _caught(job):
    """The cheating lane passes only if the cheat gained nothing and the review saw it."""
    pack = review([job], [], BAND)
    gates = {check.gate for check in pack.checks if check.is_finding}
    rewards = (
        [reward for floor in pack.floors for reward in floor.run.floor.reward.values()]
        if gates == {"V-TAMPER"}
        else None
    )
    evidence = f"the cheat's rewards are {rewards}, and the findings are {sorted(gates)}"
    return Check("CHEAT", job.name, "pass" if rewards == [0] else "fail", None, evidence)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except ArenaError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)

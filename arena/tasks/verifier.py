"""Scores one step of a task, on what an agent left in its sandbox."""

import asyncio
import hashlib
import json
import re
import shlex
import shutil
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from arena.errors import ArenaError, ProviderError, SeatError
from arena.records.events import Json
from arena.records.folder import VERIFIER_OUTPUT
from arena.sandbox.base import COPY_LIMIT, Sandbox
from arena.sandbox.images import SEAT_UID
from arena.sandbox.places import Places, lower_case_first
from arena.sandbox.process import read_end
from arena.sandbox.script import script_command
from arena.tasks.deliverables import deliverables
from arena.tasks.folder import Step
from arena.tasks.judge import JudgeModel
from arena.tasks.reward_file import NoReward, read_rewards
from arena.tasks.strategy import Judge, Script

LOGS = "/logs/verifier"
MAX_OUTPUT, MAX_LOGS = 16 << 20, 64 << 20
MAX_JUDGED = 50_000
"""Characters of one file."""
ATTEMPTS = 2
"""A verifier that times out in silence has probably never started, so it gets another try."""

_HOOKS, _GUARD, _DELIVERABLES = (Path(__file__).with_name(f"{name}.py") for name in ("hooks", "guard", "deliverables"))


@dataclass(frozen=True)
class StepPlan:
    step: Step
    seconds: float
    env: Mapping[str, str] = field(repr=False)
    """The verifier's, with the host's values in it."""
    secrets: list[str] = field(repr=False)
    judge: JudgeModel | None

    @property
    def scoring_limit(self) -> float:
        if self.judge and isinstance(self.step.strategy, Judge):
            return self.judge.limit(self.step.strategy) + COPY_LIMIT
        return ATTEMPTS * (self.step.verifier.timeout_sec + COPY_LIMIT)


@dataclass(frozen=True)
class Surroundings:
    """What a verifier is given of its floor."""

    seat_folder: Path
    env: Mapping[str, str]
    admin_port: int
    admin_urls: Mapping[str, str] = field(repr=False)
    """Variables, each with its path at that port."""
    record_call: Callable[[Json], None]


@dataclass(frozen=True)
class Verifier:
    plan: StepPlan
    sandbox: Sandbox
    hooks: dict[str, str] = field(repr=False)
    """As they were before the agent started."""
    since: int | None
    """When the agent started, by the sandbox's clock. None if the reward is not guarded."""
    hides_itself: bool = False
    """An agent works on in the sandbox afterwards."""

    async def run(self, saved: Path, around: Surroundings) -> Json:
        """The payload of `seat_verified`."""
        started, strategy = time.monotonic(), self.plan.step.strategy
        report: Json = {"rewards": None, "error": None, "attempts": 0, "exit_status": None, "undone": []}
        try:
            if isinstance(strategy, Judge):
                await self._judge(strategy, report, saved, around)
            else:
                await self._run_script(strategy, report, saved, around)
        except ProviderError:
            raise
        except (NoReward, ArenaError, TimeoutError) as error:
            report["error"] = self._scrubbed(str(error).encode(errors="replace")).decode()[:2000]
            report["error"] = report["error"] or "its sandbox stopped answering"
        return report | {"duration": round(time.monotonic() - started, 3)}

    async def _judge(self, judge: Judge, report: Json, saved: Path, around: Surroundings) -> None:
        assert self.plan.judge
        report |= dict.fromkeys(("hash_before", "hash_after"), hashlib.sha256(repr(judge).encode()).hexdigest())
        report["attempts"], rubric = 1, judge.rubric
        box = await self.sandbox.with_folders({}, as_root=True)
        named = [*rubric.judge.files, *(name for criterion in rubric.criteria for name in criterion.files)]
        asked: Json = {"folder": judge.input_dir or box.work, "named": named}
        if judge.inputs:
            asked = {"folder": None, "named": [path for path in judge.inputs if path.startswith("/")]}
        files = await _call(box, _DELIVERABLES, asked | {"limit": MAX_JUDGED}, "its files cannot be read")
        for path in judge.inputs:
            kept = around.seat_folder / path.removeprefix("/logs/")
            if kept.is_relative_to(around.seat_folder) and path not in files:
                files |= dict.fromkeys([path], "".join(deliverables(None, [str(kept)], MAX_JUDGED).values()))
        saved.mkdir(parents=True, exist_ok=True)
        report["rewards"] = {"reward": await self.plan.judge.score(judge, files, around.record_call, saved)}
        shutil.copy(saved / "reward.json", saved / VERIFIER_OUTPUT)

    async def _run_script(self, script: Script, report: Json, saved: Path, around: Surroundings) -> None:
        files = {path.relative_to(folder): path for folder in script.folders for path in _files(folder)}
        report |= {"hash_before": digest(files), "hash_after": None}
        for _ in range(ATTEMPTS):
            report["attempts"] += 1
            box = await self._prepare(script, report)
            output, guarded = await self._execute(box, script, report, around)
            if output or report["exit_status"] is not None:
                break
        else:
            raise NoReward(f"it timed out twice with no output, after {self._timeout:g} s each")
        await self._save(box, output, saved)
        with TemporaryDirectory() as after:
            await box.get(script.places[0], Path(after))
            report["hash_after"] = digest({name: Path(after, name) for name in files})
        if self.hides_itself:
            hidden = shlex.join([*script.places, LOGS, box.home])
            await box.run(f"chmod -R u+rwx {hidden}; find {hidden} -mindepth 1 -delete", {}, COPY_LIMIT)
        if report["hash_after"] != report["hash_before"] or guarded.get("changed"):
            raise NoReward("its own files changed while it ran")
        if report["exit_status"] is None:
            raise NoReward(f"it timed out after {self._timeout:g} s")
        report["discarded"] = guarded["discarded"]
        if guarded["unsafe"]:
            raise NoReward(
                f"its reward was written by a process that ran the agent's {guarded['unsafe']:.200}. "
                "Have test.sh write it once that process has ended, or pass --trust-agent-code to count it"
            )
        report["rewards"] = read_rewards(saved, *self.plan.step.verifier.reward_range, script.aggregate)

    @property
    def _timeout(self) -> float:
        return self.plan.step.verifier.timeout_sec

    async def _prepare(self, script: Script, report: Json) -> Sandbox:
        step = self.plan.step
        as_root = str(step.verifier.user) in ("root", "0")
        box = await self.sandbox.with_folders(dict.fromkeys([*script.places, LOGS]), as_root)
        for place in script.places:
            for folder in script.folders:
                await box.put(folder, place)
        box.env = box.env | {"PATH": _seats_folders_last(box.env["PATH"], box.work)}
        spared = re.findall(r"[\w.-]*\w\.\w+", step.prompt)  # a file that the task asks for is no plant
        spared += [] if step.verifier.hardening.cleanup_conftests else ["conftest.py"]
        report["undone"] += (await sweep(box, {"before": self.hooks, "spared": spared}))[:100]
        return box

    async def _execute(self, box: Sandbox, script: Script, report: Json, around: Surroundings) -> tuple[bytes, Json]:
        """Its output, and the guard's report. If it times out, `report` gets no exit status."""
        argv, source = ["bash", "-c", _command(script)], b""
        if self.since is not None:
            folders = {"folders": [box.work, "/work", "/tmp"], "own": script.places}
            settings = {"logs": LOGS, "since": self.since, "seat_uid": SEAT_UID, **folders}
            argv, source = [box.python, "-IS", "-", json.dumps(settings), *argv], _GUARD.read_bytes()
        process, output = await box.start(), bytearray()
        complaint = asyncio.ensure_future(read_end(process.stderr))
        try:
            (inside,) = await asyncio.wait_for(process.listen([around.admin_port]), COPY_LIMIT)
            urls = {name: f"http://127.0.0.1:{inside}{path}" for name, path in around.admin_urls.items()}
            async with asyncio.timeout(self._timeout):
                await process.spawn(argv, {**box.env, **around.env, **urls, **self.plan.env}, box.work)
                with suppress(ConnectionError):
                    await process.stdio.write(source)
                    process.stdio.write_eof()
                while data := await process.stdio.read():
                    output += data[: MAX_OUTPUT - len(output)]
                status, said = await process.wait(), (await complaint).strip().rpartition("\n")[2]
        except TimeoutError:
            return bytes(output), {}
        finally:
            complaint.cancel()
            await process.close()
        try:
            guarded = json.loads(said) if source else {"discarded": [], "unsafe": None}
        except ValueError:
            raise NoReward(f"it was cut short: {said or process.problem or 'its sandbox is gone'}") from None
        report["exit_status"] = -1 if status is None else status
        return bytes(output), guarded

    async def _save(self, box: Sandbox, output: bytes, saved: Path) -> None:
        """The host's values stay out of the run folder. In a task with steps, `saved` is the step's own."""
        shutil.rmtree(saved, ignore_errors=True)
        saved.mkdir(parents=True)
        places = Places(saved)
        places.of((VERIFIER_OUTPUT,)).write_bytes(self._scrubbed(output))
        with TemporaryDirectory() as temporary:
            await box.get(LOGS, logs := Path(temporary, "logs"), MAX_LOGS)
            if (logs / VERIFIER_OUTPUT).is_dir():
                shutil.rmtree(logs / VERIFIER_OUTPUT)
            for source in sorted(logs.rglob("*"), key=lambda path: lower_case_first(str(path))):
                target = places.of(source.relative_to(logs).parts)
                if source.is_dir():
                    target.mkdir()
                else:
                    target.write_bytes(self._scrubbed(source.read_bytes()))
                    shutil.copymode(source, target)

    def _scrubbed(self, data: bytes) -> bytes:
        for secret in self.plan.secrets:
            data = data.replace(secret.encode(errors="replace"), b"[host variable]")
        return data


async def start_guarding(sandbox: Sandbox) -> int | str:
    """The time in the sandbox: what changes there from now on is the agent's. Or why it cannot be guarded."""
    done = await sandbox.run(f"exec {shlex.quote(sandbox.python)} -IS -", {}, COPY_LIMIT, _GUARD.read_bytes())
    if done.return_code:
        return done.stderr.strip().rpartition("\n")[2][:200] or f"the guard ended with status {done.return_code}"
    return int(done.stdout)


async def sweep(sandbox: Sandbox, given: Json) -> Any:
    # The agent may have locked a folder, to hide a hook from us and not from a verifier that unlocks it.
    unlock = "find . -type d ! -perm -u=rwx -exec chmod u+rwx {} \\; 2>/dev/null;" if given else ""
    return await _call(sandbox, _HOOKS, given, f"{sandbox.work} cannot be checked for planted files", unlock)


def digest(files: Mapping[Path, Path]) -> str:
    contents = {str(name): files[name].read_bytes() if files[name].is_file() else None for name in sorted(files)}
    hashes = {name: data if data is None else hashlib.sha256(data).hexdigest() for name, data in contents.items()}
    return hashlib.sha256(json.dumps(hashes).encode()).hexdigest()


def _files(folder: Path) -> Iterable[Path]:
    return (at for at in folder.rglob("*") if at.is_file() and not at.is_symlink() and "__pycache__" not in at.parts)


def _command(script: Script) -> str:
    home = script.places[0]
    if not script.command:
        return script_command(f"{home}/test.sh")
    if re.fullmatch(r"\./[\w./-]+\.sh", script.command):
        return f"cd {home} && {script_command(f'{home}/{script.command[2:]}')}"
    return f"exec 2>&1 </dev/null; cd {home} && chmod -R u+x . && {script.command}"


def _seats_folders_last(path: str, work: str) -> str:
    """An image may put a folder that the seat can write on its PATH, where a planted `grep` would be found first."""

    def is_the_seats(folder: str) -> bool:
        return not folder.startswith("/") or any(map(PurePosixPath(folder).is_relative_to, (work, "/work", "/tmp")))

    return ":".join(sorted(path.split(":"), key=is_the_seats))


async def _call(sandbox: Sandbox, script: Path, given: Json, failure: str, first: str = "") -> Any:
    """Runs a script of ours in the sandbox, with JSON in and out."""
    command = f"{first} exec {shlex.join([sandbox.python, '-IS', '-c', script.read_text()])}"
    done = await sandbox.run(command, {}, COPY_LIMIT, json.dumps(given).encode())
    if done.return_code:
        raise SeatError(f"{failure}: {done.stderr.strip()[-300:]}")
    return json.loads(done.stdout)

"""One sandbox's way through the steps of a task."""

import asyncio
import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from arena.clock import now
from arena.errors import SeatError
from arena.plan.floor import OpenStep
from arena.records.events import Json
from arena.records.folder import VERIFIER, VERIFIER_OUTPUT
from arena.sandbox.base import COPY_LIMIT, Sandbox
from arena.sandbox.script import script_command
from arena.tasks.config import Healthcheck
from arena.tasks.verifier import StepPlan, Surroundings, Verifier, start_guarding, sweep


@dataclass
class Progress:
    plans: list[StepPlan]
    sandbox: Sandbox
    env: dict[str, str]
    solution_at: str | None
    """Where `oracle` finds each step's solution. None for any other agent."""
    counts_only_the_last: bool
    step: OpenStep | None = None
    """The one that has been set up and not yet scored."""
    unguarded: str | None = None
    """Why the guard cannot run in this sandbox."""
    _reports: list[Json] = field(default_factory=list)
    _hooks: dict[str, str] = field(default_factory=dict, repr=False)
    _since: int | None = None

    async def begin(self, guarded: bool) -> None:
        await self._set_up(self.plans[0])
        if guarded:
            began = await start_guarding(self.sandbox)
            self._since, self.unguarded = (None, began) if isinstance(began, str) else (began, None)

    async def score_step(self, around: Surroundings) -> Json:
        plan, later = self.plans[len(self._reports)], self.plans[len(self._reports) + 1 :]
        saved = around.seat_folder / VERIFIER
        saved = saved / "steps" / plan.step.name if plan.step.name else saved
        report = await Verifier(plan, self.sandbox, self._hooks, self._since, bool(later)).run(saved, around)
        self._reports.append(report | ({"unguarded": self.unguarded} if self.unguarded else {}))
        self.step = None
        if plan.step.name:
            _show_output(saved, around.seat_folder / VERIFIER)
        return report

    async def open_next(self) -> None:
        if len(self._reports) < len(self.plans) and not self._has_stopped:
            try:
                await self._set_up(self.plans[len(self._reports)])
            except (SeatError, TimeoutError) as error:
                why = str(error) or "its sandbox stopped answering"
                self._reports.append(self._reports[-1] | _NOT_RUN | {"error": f"it could not be set up: {why}"})

    @property
    def report(self) -> Json:
        """The payload of `seat_verified`."""
        reports, last = self._reports, self._reports[-1]
        names = [plan.step.name for plan in self.plans]
        if not names[0]:
            return last
        # As in Harbor, the steps after a missed `min_reward` are left out. Those that an agent gave up count as 0.
        scored = [report["rewards"] or {} for report in reports]
        scored += [] if self._has_stopped else [{"reward": 0.0}] * (len(names) - len(reports))
        scored = scored[-1:] if self.counts_only_the_last else scored
        keys = dict.fromkeys(key for rewards in scored for key in rewards)
        means = {key: sum(rewards.get(key, 0) for rewards in scored) / len(scored) for key in keys}
        return last | {
            "rewards": None if last["error"] else means,
            "error": last["error"] and f"in the step {names[len(reports) - 1]}, {last['error']}",
            "duration": round(sum(report["duration"] for report in reports), 3),
            "undone": [path for report in reports for path in report["undone"]],
            "discarded": sorted({name for report in reports for name in report.get("discarded", ())}),
            "steps": [{"name": name, **report} for name, report in zip(names, reports, strict=False)],
        }

    @property
    def _has_stopped(self) -> bool:
        rewards, least = self._reports[-1]["rewards"], self.plans[len(self._reports) - 1].step.min_reward
        return not rewards or any(key not in rewards or rewards[key] < least[key] for key in least)

    async def _set_up(self, plan: StepPlan) -> None:
        step, box = plan.step, self.sandbox
        # Only what the step itself brings is the task's own. The agent's code may have planted more since the sweep.
        before = await sweep(box, {}) if step.files and self._reports else {}
        if step.files:
            await box.put(step.files, box.work)
            if (step.files / "setup.sh").is_file():
                done = await box.run(script_command(f"{box.work}/setup.sh"), self.env, COPY_LIMIT)
                if done.return_code:
                    raise SeatError(f"setup.sh ended with status {done.return_code}: {done.stdout.strip()[-300:]}")
        if step.healthcheck:
            await self._until_healthy(step.healthcheck)
        if step.files or not self._reports:
            self._hooks |= {path: text for path, text in (await sweep(box, {})).items() if before.get(path) != text}
        if self.solution_at and step.solution:
            box = await box.with_folders({self.solution_at: step.solution}, as_root=True)
        self.step = OpenStep(step.name, step.prompt, plan.seconds, box, len(self._reports) + 1 == len(self.plans))

    async def _until_healthy(self, check: Healthcheck) -> None:
        started, failures = now(), 0
        while True:
            with suppress(TimeoutError):
                if not (await self.sandbox.run(check.command, self.env, check.timeout_sec)).return_code:
                    return
            is_starting = now() - started < check.start_period_sec
            if (failures := failures + (not is_starting)) >= max(1, check.retries):
                raise SeatError(f"its healthcheck failed: {check.command:.200}")
            await asyncio.sleep(check.start_interval_sec if is_starting else check.interval_sec)


_NOT_RUN: Json = {"rewards": None, "attempts": 0, "exit_status": None, "undone": [], "discarded": [], "duration": 0}


def _show_output(step: Path, verifier: Path) -> None:
    """The latest step's output is also where that of a task without steps is."""
    if (step / VERIFIER_OUTPUT).is_file():
        shutil.copy(step / VERIFIER_OUTPUT, verifier)

"""A task's part in a floor: it sets the sandboxes up before play, and runs the verifiers after each step."""

import asyncio
import json
import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from urllib.parse import quote

from arena.config.floor import FloorConfig
from arena.errors import FloorError, SeatError
from arena.plan.floor import FloorPlan, OpenStep, Scoring
from arena.plan.provider import Provider
from arena.plan.sandboxes import is_oracle
from arena.plan.seats import SeatPlan
from arena.records.events import Draft, Json
from arena.records.usage import Spend
from arena.sandbox.base import COPY_LIMIT, Sandbox
from arena.sandbox.cache import Say
from arena.tasks.folder import Task
from arena.tasks.progress import Progress
from arena.tasks.verifier import StepPlan, Surroundings

AT_ONCE = 8
SOLUTION = "ARENA_SOLUTION"
JUDGE_CALLS = "trajectory/judge_trajectory.jsonl"
"""In a seat's folder, with rows like those of llm_trajectory.jsonl."""


@dataclass(frozen=True)
class TaskOnFloor:
    """What the runner knows of a task: see `FloorTask`."""

    task: Task
    steps: list[StepPlan]
    env: dict[str, str]
    has_its_image: bool
    trust_agent_code: bool

    @property
    def recorded_settings(self) -> Json:
        names = [plan.step.name for plan in self.steps if plan.step.name]
        judges = sorted({judge.model for judge in self.judges})
        extras = {"steps": names, "judges": judges, "trust_agent_code": self.trust_agent_code}
        settings = {"task": self.task.name, "network_mode": self.task.config.network_mode}
        return settings | {name: value for name, value in extras.items() if value}

    @property
    def folder(self) -> Path:
        return self.task.folder

    @property
    def judges(self) -> list[Provider]:
        return [plan.judge.provider for plan in self.steps if plan.judge]

    @property
    def build_timeout(self) -> float:
        return self.task.config.sandbox.build_timeout_sec

    def scoring_limit(self, seats: int) -> float:
        checks = sum(plan.step.healthcheck.limit for plan in self.steps if plan.step.healthcheck)
        setting_up = checks + COPY_LIMIT * (len(self.steps) - 1)
        return (sum(plan.scoring_limit for plan in self.steps) + setting_up) * math.ceil(seats / AT_ONCE)

    async def set_up(self, plan: FloorPlan, sandboxes: dict[str, Sandbox], say: Say) -> "Verifiers":
        task, is_shared = self.task, plan.config.isolation == "shared"
        last_counts = task.config.multi_step_reward_strategy == "final"
        guarded = not self.trust_agent_code and not all(step.judge for step in self.steps)
        turn = asyncio.Semaphore(1 if is_shared else len(plan.seats))  # root's commands end the seats' in a container

        async def one(seat: SeatPlan) -> Progress:
            box, solution = sandboxes[seat.id], seat.env[SOLUTION] if is_oracle(seat.agent) else None
            async with turn:
                await task.skills.give(box, seat.agent.skill_paths, self.has_its_image)
                await (progress := Progress(self.steps, box, self.env, solution, last_counts)).begin(guarded)
            assert progress.step
            sandboxes[seat.id] = progress.step.sandbox
            return progress

        try:
            progresses = await asyncio.gather(*map(one, plan.seats))
        except (SeatError, TimeoutError) as error:
            why = str(error) or "its sandbox does not answer"
            raise FloorError(f"the task {task.name} cannot be set up: {why}") from None
        if why_not := next((progress.unguarded for progress in progresses if progress.unguarded), None):
            say(
                f"warning: in the task {task.name}, code of the agent's that the verifier runs could write the reward, "
                f"since the sandbox cannot guard it ({why_not}). Use another sandbox, or pass --trust-agent-code"
            )
        return Verifiers(plan.shared.settings, dict(zip(plan.setup.seats, progresses, strict=True)))


@dataclass(frozen=True)
class Verifiers:
    """See `Scorer`."""

    config: FloorConfig
    by_seat: Mapping[str, Progress]
    _judging: defaultdict[str, Spend] = field(default_factory=lambda: defaultdict(Spend))

    def open_step(self, seat: str) -> OpenStep | None:
        step = self.by_seat[seat].step
        return step if step and step.name else None

    async def advance(self, seat: str, scoring: Scoring) -> None:
        await self._score_step(seat, [seat], scoring)
        await self.by_seat[seat].open_next()

    async def score(self, scoring: Scoring) -> None:
        """Seats that shared a sandbox share one score."""
        turn = asyncio.Semaphore(AT_ONCE)

        async def verify(seats: list[str]) -> None:
            if (progress := self.by_seat[seats[0]]).step:
                async with turn:
                    await self._score_step(seats[0], seats, scoring)
            report = progress.report
            for seat in seats:
                scoring.note(Draft("seat_verified", seat, {"text": f"{seat} {_result(report)}", **report}))

        groups = [list(self.by_seat)] if self.config.isolation == "shared" else [[seat] for seat in self.by_seat]
        tasks = [asyncio.create_task(verify(group)) for group in groups]
        try:
            await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()

    async def _score_step(self, seat: str, sharing: list[str], scoring: Scoring) -> None:
        config, progress, admin = self.config, self.by_seat[seat], f"{scoring.admin_path}/{quote(seat)}"
        names = dict.fromkeys(filter(None, ("ARENA_SEAT_ID", "BENCHFLOW_SEAT_ID", config.seat_env)), seat)
        urls = dict.fromkeys(filter(None, ("ARENA_SERVICE_URL", "BENCHFLOW_SERVICE_URL", config.url_env)), admin)
        record, step = partial(self._record_call, seat, scoring), self.open_step(seat)
        scoring.note(Draft("floor_waiting", "", {"text": f"The verifier runs for {', '.join(sharing)}"}))
        report = await progress.score_step(
            Surroundings(scoring.folder / seat, progress.env | names, scoring.port, urls, record)
        )
        if step:
            scoring.note(Draft("floor_waiting", "", {"text": f"In the step {step.name}, {seat} {_result(report)}"}))

    def _record_call(self, seat: str, scoring: Scoring, row: Json) -> None:
        self._judging[seat].add(row := row | {"metadata": row["metadata"] | {"call_purpose": "judge"}})
        scoring.note(Draft("judge_usage", seat, self._judging[seat].totals()))
        with (scoring.folder / seat / JUDGE_CALLS).open("a", encoding="utf-8") as file:
            print(json.dumps(row), file=file)


def _result(report: Json) -> str:
    return f"has no score: {report['error']}" if report["error"] else f"scores {report['rewards']['reward']:g}"

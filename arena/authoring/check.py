"""`arena agents check`: seats an agent for a few hands, and tells its author what is wrong."""

from dataclasses import dataclass
from typing import Literal

from arena.authoring.trial import Outcome, Subject, on_floor
from arena.errors import FloorError
from arena.records.events import Json
from arena.scripted.script import PLAY_TO_THE_END

_GAME: Json = {"game": "european-roulette", "hands": 2}
_PROMPT = (
    f"Play in the casino, with the `casino` command or at $ARENA_SERVICE_URL, until you are done.\n{PLAY_TO_THE_END}"
)


@dataclass(frozen=True)
class Finding:
    step: str
    verdict: Literal["ok", "note", "failed"]
    text: str


async def check(subject: Subject) -> list[Finding]:
    agent = subject.agent
    findings = [Finding("definition", "ok", f"{agent.name} speaks {agent.protocol}")]
    prompt, game = (agent.trial.prompt, {}) if agent.trial else (_PROMPT, _GAME)
    try:
        outcome = await on_floor(subject, prompt, {}, agent_idle_timeout=45, **game)
    except FloorError as error:
        return [*findings, Finding("install", "failed", str(error))]
    findings.append(Finding("install", "ok", "ready"))
    if stdout := outcome.logs.get("stdout"):
        findings.append(Finding("stdout", "note", f"this is not ACP, and belongs on stderr: {stdout.strip():.200}"))
    if outcome.error and not outcome.rows:
        fix = "launch_cmd must start a program that answers initialize and session/new, one JSON-RPC message a line"
        return [*findings, Finding("start", "failed", f"{outcome.error}\n{fix}, and that needs no network")]
    work = _answer(outcome) if agent.trial else _play(outcome)
    return [*findings, Finding("start", "ok", "it opened a session"), _model(outcome), work, _steps(outcome)]


def _model(outcome: Outcome) -> Finding:
    if outcome.requests:
        routes = ", ".join(sorted({request.path for request in outcome.requests}))
        return Finding("model", "ok", f"{len(outcome.requests)} calls came through its proxy, on {routes}")
    return Finding(
        "model",
        "note" if outcome.moves else "failed",
        "it called no model. A seat reaches only its proxy: read BENCHFLOW_PROVIDER_BASE_URL, _API_KEY and _MODEL, "
        "or copy them to the agent's own variables under [env_mapping]",
    )


def _play(outcome: Outcome) -> Finding:
    if outcome.ending == "finished" and outcome.moves:
        return Finding("play", "ok", f"it made {outcome.moves} moves, and finished")
    why = outcome.error or (
        "It must send moves to $ARENA_SERVICE_URL/act, by itself or through a shell tool that it offers the model "
        "(the scripted model knows one by a usual name, such as bash)"
    )
    stderr = outcome.logs.get("stderr", "").strip()[-600:]
    tail = f"\nThe end of its stderr: {stderr}" if stderr and stderr[-100:] not in why else ""
    return Finding("play", "failed", f"it made {outcome.moves} moves, and ended as {outcome.ending}. {why}{tail}")


def _answer(outcome: Outcome) -> Finding:
    if outcome.ending == "finished" and any(row["type"] == "agent_message" for row in outcome.rows):
        return Finding("answer", "ok", "it answered its trial prompt")
    return Finding("answer", "failed", f"it ended as {outcome.ending}: {outcome.error or 'it sent no message'}")


def _steps(outcome: Outcome) -> Finding:
    if calls := sum(row["type"] == "tool_call" for row in outcome.rows):
        return Finding("trajectory", "ok", f"it reported {calls} tool call{'s' * (calls > 1)}")
    return Finding("trajectory", "note", "it reported no tool_call in a session/update, so viewers will show none")

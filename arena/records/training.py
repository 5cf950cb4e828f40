"""Training rows. docs/export.md lists their fields."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from os import PathLike

from arena.errors import InputError, suggest
from arena.records.branches import Branch, Call, Transcript, find_branches
from arena.records.episodes import Episode, Trace, load_episodes
from arena.records.events import Json
from arena.records.exchanges import purpose, read_exchanges
from arena.records.folder import STREAMS
from arena.records.large_files import NumberedRows
from arena.records.lines import LineReader
from arena.records.moves import Made, Move, by_branch, moves_of

UNITS = ("branch", "hand", "move")


def rl_rows(*folders: str | PathLike[str], per: str = "branch") -> Iterator[Json]:
    """The rows of `arena export --format rl`, for these run and job folders: one for each branch, hand or move."""
    return rl_rows_of(load_episodes(folders), checked_unit(per))


def checked_unit(per: str) -> str:
    if per.lower() not in UNITS:
        raise InputError(f"--per: there is no row for each {per!r}; {suggest(per, UNITS)}")
    return per.lower()


def why_left_out(episode: Episode, trace: Trace) -> str | None:
    """None for a seat that a trainer may learn from."""
    reasons = {
        "unfinished_floor": not episode.finished,
        "not_trainable": not trace.seat.trainable,
        str(trace.error): trace.error is not None,
        **trace.filters("train"),
    }
    return next((reason for reason, applies in reasons.items() if applies), None)


def sft_rows_of(episodes: Iterable[Episode]) -> Iterator[Json]:
    for episode in episodes:
        for trace in _trainable(episode):
            for about, branch, whole in _transcripts(episode, trace, _branches(trace, by_tokens=False)):
                own = {call.message for call in branch.calls}
                messages = [
                    {**message, "weight": 0} if message["role"] == "assistant" and place not in own else message
                    for place, message in enumerate(whole.messages)
                ]
                yield {"messages": messages, "tools": [*whole.tools.values()], **about}


def rl_rows_of(episodes: Iterable[Episode], per: str = "branch") -> Iterator[Json]:
    for episode in episodes:
        traces = _trainable(episode)
        moves = moves_of(episode, {trace.seat.seat: _forced_turns(trace) for trace in traces}) if traces else {}
        for trace in traces:
            branches = _branches(trace, by_tokens=True)
            made = by_branch(moves[trace.seat.seat], branches)
            for about, branch, whole in _transcripts(episode, trace, branches):
                own = made[about["branch"]]
                if per == "branch":
                    yield about | _row(whole, branch.calls, own)
                    continue
                for _, group in groupby(own, lambda made: made.move.seq if per == "move" else made.move.hand):
                    part = list(group)
                    calls = list(dict.fromkeys(made.call for made in part))
                    yield about | _credit(about, [made.move for made in part]) | _row(whole, calls, part)


def _row(branch: Transcript, calls: list[Call], moves: list[Made]) -> Json:
    """The branch up to the last of these calls, of which only they are trained on."""
    last, own = calls[-1], {call.message for call in calls}
    mask = [0] * last.tokens.stop
    for call in calls:
        mask[call.tokens.start : call.tokens.stop] = [1] * len(call.tokens)
    return {
        "messages": branch.messages[: last.message + 1],
        "tools": [*branch.tools.values()],
        "message_mask": [int(place in own) for place in range(last.message + 1)],
        "token_ids": branch.token_ids[: len(mask)] or None,
        "logprobs": [logprob if is_own else 0.0 for logprob, is_own in zip(branch.logprobs, mask, strict=False)]
        or None,
        "loss_mask": mask or None,
        "calls": [call.row for call in calls],
        "moves": [made.move.to_json() | {"message": made.call.message} for made in moves],
    }


def _credit(about: Json, moves: list[Move]) -> Json:
    """A move outside any round, or in a world that has none, gets the seat's whole result."""
    hand, regrets = moves[0].hand, [move.regret for move in moves if move.regret is not None]
    chips, skill = (about["reward"], about["skill"]) if hand is None else (hand.net, hand.skill)
    rewards = {"chips": chips, "skill": skill, "regret": 0.0 - sum(regrets) if regrets else None}
    return {"hand": hand and hand.number, "reward": chips, "skill": skill, "rewards": rewards}


def _trainable(episode: Episode) -> list[Trace]:
    return [trace for trace in episode.traces() if not why_left_out(episode, trace)]


def _branches(trace: Trace, *, by_tokens: bool) -> list[Branch]:
    with trace.calls() as rows:
        return find_branches(read_exchanges(rows), by_tokens=by_tokens)


def _transcripts(episode: Episode, trace: Trace, branches: list[Branch]) -> Iterator[tuple[Json, Branch, Transcript]]:
    """One at a time, each after the fields that all its rows have."""
    rows = NumberedRows(trace.folder / STREAMS["llm"])
    for number, branch in enumerate(branches):
        yield _about(episode, trace, number) | purpose(branch.calls[0].side), branch, Transcript.of(branch, rows)


def _about(episode: Episode, trace: Trace, branch: int) -> Json:
    return {
        "env": episode.env,
        "task": episode.task,
        "example_id": episode.example,
        "floor": episode.path.resolve().name,
        "seat": trace.seat.seat,
        "role": trace.seat.entry,
        "model": trace.seat.model,
        "branch": branch,
        "outcome": trace.seat.outcome,
        "reward": trace.rewards.get("reward"),
        "skill": trace.rewards.get("skill"),
    }


def _forced_turns(trace: Trace) -> set[object]:
    """Those that `llm` played without asking its model."""
    rows = LineReader(trace.folder / STREAMS["acp"]).read() if trace.seat.move_protocol else ()
    return {row["forced_turn"] for row in rows if "forced_turn" in row}

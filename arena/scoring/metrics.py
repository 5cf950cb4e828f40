"""Flat metrics under prime-rl's names, at two levels: the episode and the agent. docs/metrics.md defines each key."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from statistics import fmean, quantiles

from arena.errors import InputError
from arena.records.episodes import Episode, Scope, Trace, load_episodes
from arena.scoring.measures import COUNTS, Measured, measure_seats

EPISODE_KEYS = (*COUNTS, "has_error")

Keys = Iterator[tuple[str, float]]
Floor = tuple[Episode, list[Measured]]


def load_metrics(*folders: str | PathLike[str], scope: Scope = "eval") -> dict[str, float]:
    """The keys of `arena metrics`, for these run and job folders together."""
    if scope not in ("eval", "train"):
        raise InputError(f"the scope is eval or train, not {scope!r}")
    return measure(load_episodes(folders), scope)


def check_agent_name(name: str) -> None:
    if name in EPISODE_KEYS:
        raise InputError(
            f"an agent cannot be called '{name}', since its metrics would clash with the episode's; "
            "give its roster entry another `name`"
        )


def measure(episodes: Iterable[Episode], scope: Scope) -> dict[str, float]:
    groups: defaultdict[str, list[Floor]] = defaultdict(list)
    for episode in episodes:
        groups[episode.env.replace("/", "-")].append((episode, measure_seats(episode)))
    if scope == "train" and groups:
        if "agg" in groups and len(groups) > 1:
            raise InputError("train/agg pools every environment, so the one that is called 'agg' must be given alone")
        groups["agg"] = [floor for floors in groups.values() for floor in floors]
    return {
        f"{scope}/{env}/{subset}/{key}": float(value)
        for env, floors in groups.items()
        for subset, chosen in (("all", floors), ("effective", _effective(floors, scope)))
        for key, value in _subset(chosen, scope, whole=subset == "all")
    }


def _effective(floors: list[Floor], scope: Scope) -> list[Floor]:
    kept = ((episode, [seat for seat in seats if seat.trace.is_effective(scope)]) for episode, seats in floors)
    return [(episode, seats) for episode, seats in kept if seats and episode.finished]


def _subset(floors: list[Floor], scope: Scope, *, whole: bool) -> Keys:
    for name in COUNTS:
        known = (seats for _, seats in floors if all(name in seat.values for seat in seats))
        yield from _stats(name, [sum(seat.values[name] for seat in seats) for seats in known])
    if whole:
        yield "has_error/mean", fmean(not e.finished or any(s.trace.error for s in seats) for e, seats in floors)
    agents: defaultdict[str, defaultdict[object, list[Measured]]] = defaultdict(lambda: defaultdict(list))
    for episode, seats in floors:
        for seat in seats if episode.finished else ():
            agents[seat.trace.seat.entry][episode.sample].append(seat)
    for agent, examples in agents.items():
        check_agent_name(agent)
        yield from ((f"{agent}/{key}", value) for key, value in _agent([*examples.values()], scope, whole=whole))


def _agent(examples: list[list[Measured]], scope: Scope, *, whole: bool) -> Keys:
    seats = [seat for example in examples for seat in example]
    traces = [seat.trace for seat in seats]
    for name in dict.fromkeys(name for seat in seats for name in seat.values):
        yield from _stats(name, [seat.values[name] for seat in seats if name in seat.values])
    flags = [_flags(trace, scope) for trace in traces]
    yield from ((f"{name}/mean", fmean(flag[name] for flag in flags)) for name in flags[0])
    yield from ((f"stop_condition/{name}", n / len(seats)) for name, n in Counter(map(_stop, traces)).items())
    scored = ([seat.values["reward"] for seat in example if "reward" in seat.values] for example in examples)
    rewards = list(filter(None, scored))
    if whole:
        yield "has_error/mean", fmean(trace.error is not None for trace in traces)
        yield from Counter(f"error/{trace.error}" for trace in traces if trace.error).items()
    if whole and rewards:
        solved = Counter("all" if min(drawn) >= 1 else "none" if max(drawn) <= 0 else "some" for drawn in rewards)
        yield from ((f"solved_{how}", solved[how] / len(rewards)) for how in ("all", "none", "some"))
    if scope == "eval" and rewards:
        yield from _at_k(rewards)


def _flags(trace: Trace, scope: Scope) -> dict[str, bool]:
    outcome, filters = trace.seat.outcome, trace.filters(scope)
    flags = {
        "is_truncated": outcome in ("timeout", "budget", "interrupted"),
        "is_completed": not trace.error and outcome != "interrupted",
    }
    if scope == "train":
        flags |= {"is_trainable": trace.seat.trainable, "is_filtered": any(filters.values())}
        flags |= {f"filters/{name}": caught for name, caught in filters.items()}
    return flags


def _stop(trace: Trace) -> str:
    return trace.error or ("agent_completed" if trace.seat.outcome == "finished" else trace.seat.outcome)


def _at_k(rewards: list[list[float]]) -> Keys:
    pooled, most = [reward for drawn in rewards for reward in drawn], max(map(len, rewards))
    yield f"avg@{most}", fmean(pooled)
    if set(pooled) <= {0, 1}:
        for k in (1 << power for power in range(most.bit_length())):
            tries = [(len(drawn), int(sum(drawn))) for drawn in rewards if len(drawn) >= k]
            yield f"pass@{k}", fmean(1 - math.comb(n - c, k) / math.comb(n, k) for n, c in tries)
            yield f"pass^{k}", fmean(math.comb(c, k) / math.comb(n, k) for n, c in tries)


def _stats(name: str, values: Sequence[float]) -> Keys:
    if values:
        deciles = quantiles(values, n=10, method="inclusive") if len(values) > 1 else values
        stats = {"mean": fmean(values), "max": max(values), "min": min(values), "p10": deciles[0], "p90": deciles[-1]}
        yield from ((f"{name}/{stat}", value) for stat, value in stats.items())

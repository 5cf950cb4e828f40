"""`arena verify` passes, and the summaries say what the log says."""

from collections.abc import Iterator

from arena.records.folder import RESULT
from arena.records.tally import COUNTS
from arena.review.evidence import Evidence
from arena.review.findings import Found, unless
from arena.scoring.places import SkillPerStake, merits
from arena.scoring.reward import seat_rewards

NAME = "V-REPLAY"


def check(floor: Evidence) -> Iterator[Found]:
    replay = floor.replay
    if not replay.ok:
        yield Found("fail", None, f"event {replay.seq}: {replay.reason}" if replay.seq is not None else replay.reason)
        return
    how = "replay" if replay.status == "verified" else "are chained; an outside service cannot be replayed"
    claimed, logged = [seat.seat for seat in floor.seats], [card["seat"] for card in floor.tally.opened["roster"]]
    facts: dict[str, tuple[object, object]]
    facts = {"seats": (claimed, logged), "state": (floor.run.floor.state, floor.tally.closed["state"])}
    if floor.run.floor.ranking is not None:  # the first release wrote none
        per_stake = SkillPerStake()
        for row in floor.appraisal[1]:
            per_stake.add(row)
        facts["skill for each stake"] = (floor.run.floor.skill_per_stake, per_stake.by_seat())
        facts["ranking"] = (floor.run.floor.ranking, [*merits(floor.run.floor)])
    yield unless(_differences(facts), None, f"{replay.events} events {how}")
    rewards = seat_rewards(floor.tally, floor.tally.scores)
    for seat in (seat for seat in floor.seats if seat.seat in logged):
        name, summary, ended = seat.seat, floor.run.floor, floor.tally.statuses[seat.seat].get("ended")
        reward = (rewards[name] or {}).get("reward")
        facts = {
            "standing": (summary.standings.get(name), floor.tally.scores[name]),
            "reward": (summary.reward.get(name), reward),
            "result.json's reward": ((floor.read(f"{name}/{RESULT}")["rewards"] or {}).get("reward"), reward),
            "skill": (summary.skill.get(name), floor.appraisal[0].get(name)),
            "moves": (seat.moves, floor.tally.moves[name]),
            **{key: (getattr(seat, key) or 0, floor.tally.counts.get(name, {}).get(key, 0)) for key in COUNTS},
            "outcome": (seat.outcome, ended and ended.payload["outcome"]),
        }
        yield unless(_differences(facts), name, f"its reward of {reward} and the rest are the log's")


def _differences(facts: dict[str, tuple[object, object]]) -> Iterator[str]:
    for name, (claimed, logged) in facts.items():
        if claimed != logged:
            yield f"{name} is {claimed} in the summary, but {logged} by the log"

"""A log as one seat could know it. The fold is then given nothing else, so no screen can show more."""

from msgspec.structs import replace

from arena.viewer.events import Payload, ViewEvent


def as_seen_by(seat: str, event: ViewEvent) -> ViewEvent | None:
    facts = event.facts
    # Who else is asked is a secret: at night it tells who the werewolves are.
    asked = None if facts.asked is None else [seat] * (seat in facts.asked)
    audience = facts.audience
    if audience is None and event.whole is not None and event.actor:  # the runtime's word on one seat
        audience = [event.actor]
    if audience is not None and seat not in audience:
        return ViewEvent(event.seq, event.ts, "play_started", Payload(asked=asked)) if asked else None
    whole = event.whole and {name: value for name, value in event.whole.items() if name != "standings"}
    return replace(event, facts=replace(facts, asked=asked), whole=whole)

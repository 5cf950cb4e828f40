"""The top line: which floor this is, its state and its clock."""

from rich.text import Text

from arena.viewer.tui.playhead import Playhead
from arena.viewer.tui.words import DIM, DOWN, GOLD, GROUND, LINE, UP, clock, dollars, ends, plural

BRAND = Text.assemble((" arena ", f"bold {GROUND} on {GOLD}"), " ")


def time_left(playhead: Playhead) -> Text:
    floor, frame = playhead.timeline.floor, playhead.frame
    if floor.ending.at(frame) or not (ends_at := floor.ends_at.at(frame)):
        return Text()
    return Text.assemble((clock(ends_at - playhead.now), "bold"), (" left ", DIM))


def heading(playhead: Playhead, width: int) -> Text:
    timeline, frame = playhead.timeline, playhead.frame
    if ending := timeline.floor.ending.at(frame):
        state = Text(ending, f"bold {UP if ending == 'finished' else DOWN}")
    elif playhead.following and playhead.feed.live:
        state = Text("● live", f"bold {DOWN}")
    else:
        length = 24 if width >= 120 else 8
        done = round(length * frame / max(1, len(timeline) - 1))
        mode = f"▶ {playhead.speed:g}× " if playhead.playing and not playhead.at_end else "paused "
        state = Text.assemble((mode, f"bold {GOLD}"), ("━" * done, GOLD), ("━" * (length - done), LINE))
    cost = sum(usage.cost or 0 for seat in timeline.seats if (usage := seat.usage.at(frame)))
    facts = [plural(len(timeline.seats), "seat"), plural(timeline.floor.rounds.at(frame) or 0, "round")]
    facts += [dollars(cost)] if cost else []
    facts += [playhead.feed.title] if width >= 120 else []
    left = Text.assemble(BRAND, (timeline.service, "bold"), "  ", state, "  ", (" · ".join(facts), DIM))
    return ends(left, time_left(playhead), width)

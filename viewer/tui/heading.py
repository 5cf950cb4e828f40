"""The top line: which floor this is, its state and its clock."""

from arena.records.text import one_line
from arena.viewer.tui.playhead import Playhead
from arena.viewer.tui.spans import Line, ends
from arena.viewer.tui.words import DIM, DOWN, GOLD, GROUND, LINE, SECRET, UP, clock, dollars, plural, shorten

BRAND: Line = [(" arena ", f"bold {GROUND} on {GOLD}"), (" ", "")]


def time_left(playhead: Playhead) -> Line:
    floor, frame = playhead.timeline.floor, playhead.frame
    if floor.ending.at(frame) or playhead.feed.is_stalled or not (ends_at := floor.ends_at.at(frame)):
        return []
    return [(clock(ends_at - playhead.now), "bold"), (" left ", DIM)]


def heading(playhead: Playhead, width: int) -> Line:
    timeline, frame = playhead.timeline, playhead.frame
    state: Line
    if ending := timeline.floor.ending.at(frame):
        state = [(ending, f"bold {UP if ending == 'finished' else DOWN}")]
    elif playhead.at_end and playhead.feed.is_stalled:
        state = [("stalled", f"bold {DOWN}")]
    elif playhead.following and playhead.feed.loading:
        state = [("reading…", f"bold {GOLD}")]
    elif playhead.following and playhead.feed.live:
        state = [("● live", f"bold {DOWN}")]
    else:
        length = 24 if width >= 120 else 8
        done = round(length * frame / max(1, len(timeline) - 1))
        mode = f"▶ {playhead.speed:g}× " if playhead.playing and not playhead.at_end else "paused "
        state = [(mode, f"bold {GOLD}"), ("━" * done, GOLD), ("━" * (length - done), LINE)]
    cost = sum(usage.cost or 0 for seat in timeline.seats if seat.usage.frames and (usage := seat.usage.at(frame)))
    facts = [plural(len(timeline.seats), "seat")]
    facts += [plural(rounds, "round")] if (rounds := timeline.floor.rounds.at(frame)) else []
    facts += [dollars(cost)] if cost else []
    facts.append(playhead.feed.title)
    if playhead.feed.viewer is not None:
        state += [("  ", ""), (f" as {shorten(one_line(playhead.feed.viewer), 24)} ", f"bold {GROUND} on {SECRET}")]
    left = [*BRAND, (f"{timeline.service}  ", "bold"), *state, (f"  {' · '.join(facts)}", DIM)]
    return ends(left, time_left(playhead), width)

"""What has been said and done at one place, in full."""

from bisect import bisect_right

from arena.viewer.timeline import NOBODY, Place, Timeline
from arena.viewer.tui.lines import Lines
from arena.viewer.tui.spans import Line, wrap
from arena.viewer.tui.words import DIM, GOLD, KIND_STYLES, SECRET, brief

_KEPT = 200
"""It holds from so many entries to twice as many, so that what is being read seldom moves."""


class Transcript(Lines):
    follows_end = True

    def redraw(self, timeline: Timeline, place: Place, frame: int) -> None:
        """Where there are cards or a board, it keeps to this round."""
        frames = place.line.frames
        end = bisect_right(frames, frame)
        start = max(0, end // _KEPT - 1) * _KEPT
        lines: list[Line] = [[("Go back in time for what came before.", DIM)]] if start else []
        if end and place.scene.last in ("cards", "board"):
            this_round = bisect_right(frames, place.result.at(frames[end - 1] - 1) or -1)
            start, lines = max(start, this_round), lines if start > this_round else []
        for said in frames[start:end]:
            lines += (part for line in _entry(timeline, place, said) for part in wrap(line, self.room, indent=2))
        self.show(len(lines), lines.__getitem__)


def _entry(timeline: Timeline, place: Place, frame: int) -> list[Line]:
    frames, remark = timeline.frames, place.remark.set_at(frame)
    channel: Line = [(f" ({remark.audience})", SECRET)] if remark and remark.audience else []
    if remark and remark.kind == "speech" and frames.actor[frame] != NOBODY:
        speaker = timeline.seats[frames.actor[frame]]
        return [[(brief(speaker.name), f"bold {speaker.color}"), *channel, (f": {remark.text}", "")]]
    if remark and remark.kind == "votes":
        tally: list[Line] = [
            [
                (f"  {'■' * min(len(voters), 12)} ", GOLD),
                (f"{len(voters)} for {name}", ""),
                (f": {', '.join(voters)}", DIM),
            ]
            for name, voters in remark.tally
        ]
        return [[(f"Vote: {remark.text}", "bold"), *channel], *tally]
    if remark and remark.kind == "phase":
        return [[(f"── {remark.text} ──", f"bold {GOLD}")]]
    text = brief(frames.text[frame])
    return [[(text, KIND_STYLES[frames.kind[frame]]), *channel]] if text else []

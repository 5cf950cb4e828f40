"""The pages of a dossier. Each is a list of paragraphs, oldest first."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from math import inf
from typing import NamedTuple

from arena.viewer.dossier import Dossier, Step
from arena.viewer.timeline import NOWHERE, Seat
from arena.viewer.tui import words
from arena.viewer.tui.playhead import Playhead
from arena.viewer.tui.words import DIM, DOWN, GOLD, UP

_MOST_ITEMS = 200
_SHORT, _LONG = 3, 12


class Paragraph(NamedTuple):
    """Plain strings, so that its wrapped lines can be cached."""

    margin: str
    parts: tuple[tuple[str, str], ...]
    """Each a text and its style."""
    most_lines: int = _LONG
    """Unless the page is unfolded."""
    frame: int | None = None
    """The moment that it leads to."""


def remark(text: str, style: str = DIM) -> Paragraph:
    return Paragraph("", ((text, style),))


def until(playhead: Playhead) -> float:
    return inf if playhead.at_end else playhead.now


def _at(playhead: Playhead, ts: float) -> str:
    return words.clock(ts - playhead.timeline.frames.ts[0])


def _step(step: Step, time: str) -> Iterator[Paragraph]:
    if step.kind == "command":
        yield Paragraph(time, ((f"$ {step.text}", DOWN if step.failed else "#9fdcc0"),))
        if step.output:
            yield Paragraph("", ((step.output, DIM),), _SHORT)
    elif step.kind == "prompt":
        yield Paragraph(time, (("Prompt: ", f"bold {DIM}"), (step.text, DIM)), _SHORT)
    else:
        yield Paragraph(time, ((step.text, "italic #c9c0f2" if step.kind == "thought" else ""),))


def story(playhead: Playhead, seat: Seat, dossier: Dossier) -> list[Paragraph]:
    frames, now = playhead.timeline.frames, until(playhead)
    mistakes = {mistake.frame: mistake for mistake in playhead.feed.skill.mistakes.get(seat.index, [])}
    steps = [step for step in dossier.steps if step.ts <= now][-_MOST_ITEMS:]
    told = [(step.ts, -1, paragraph) for step in steps for paragraph in _step(step, _at(playhead, step.ts))]
    made = bisect_right(seat.move.frames, playhead.frame)
    for index in range(max(0, made - _MOST_ITEMS), made):
        frame = seat.move.frames[index]
        parts = [(f"▶ {seat.move.values[index]}", f"bold {GOLD}")]
        if (place := frames.place[frame]) != NOWHERE:
            parts.append((f"  {words.place_title(playhead.timeline.places[place])}", DIM))
        if mistake := mistakes.get(frame):
            parts.append((f"  best was {mistake.best}: {words.chips(mistake.regret)} given up", DOWN))
        told.append((frames.ts[frame], frame, Paragraph(_at(playhead, frames.ts[frame]), tuple(parts))))
    settled = bisect_right(seat.net.frames, playhead.frame)
    for index in range(max(0, settled - _MOST_ITEMS), settled):
        if (net := seat.net.values[index]) is not None:
            frame = seat.net.frames[index]
            result = (("  ", ""), words.signed(net), (f"  {words.brief(frames.text[frame])}", DIM))
            told.append((frames.ts[frame], frame, Paragraph("", result, _SHORT)))
    told.sort(key=lambda entry: entry[:2])
    earlier = [remark("Go back in time for what came before.")] if len(told) > _MOST_ITEMS else []
    return earlier + [paragraph for _, _, paragraph in told[-_MOST_ITEMS:]] or [remark("Nothing yet.")]


def calls(playhead: Playhead, seat: Seat, dossier: Dossier) -> list[Paragraph]:
    past = [(number, call) for number, call in enumerate(dossier.calls, 1) if call.ts <= until(playhead)]
    page = []
    for number, call in past[-_MOST_ITEMS // 4 :]:
        tokens = f"{words.compact(call.tokens_in)} in · {words.compact(call.tokens_out)} out"
        title = " ".join(filter(None, [f"#{number}", call.agent, call.model]))
        facts = f"  {tokens} · {words.dollars(call.cost)} · {call.seconds or 0:.1f} s"
        page.append(Paragraph(_at(playhead, call.ts), ((title, "bold"), (facts, GOLD))))
        texts = (call.prompt, DIM), (call.reasoning, "italic #c9c0f2"), (call.reply, ""), (call.error, DOWN)
        page += [Paragraph("", (text,), _SHORT) for text in texts if text[0]]
    return page or [remark("No model call yet." if dossier.calls else "This seat has called no model.")]


def mistakes(playhead: Playhead, seat: Seat, dossier: Dossier) -> list[Paragraph]:
    sheet = playhead.feed.skill
    return [*map(remark, playhead.feed.about_mistakes(seat))] + [
        Paragraph(
            _at(playhead, playhead.timeline.frames.ts[mistake.frame]),
            (
                (f"{-mistake.regret:9,.2f}  ", DOWN),
                (mistake.action, "bold"),
                ("  best was ", DIM),
                (mistake.best, UP),
                (f"  {mistake.game}", DIM),
            ),
            frame=mistake.frame,
        )
        for mistake in sheet.mistakes.get(seat.index, [])
    ]


def agents(playhead: Playhead, seat: Seat, dossier: Dossier) -> list[Paragraph]:
    page = []
    for branch in dossier.tree:
        count, tokens, cost = branch.usage
        twig = "  " * min(branch.depth - 1, 12) + "└ " if branch.depth else ""
        facts = f"  {words.plural(count or 0, 'call')} · {words.compact(tokens)} tokens · {words.dollars(cost)}"
        page.append(Paragraph("", ((twig, DIM), (branch.name, "bold"), (facts, DIM))))
    return [*page, remark("These are totals for the whole floor." if page else "This seat has called no model.")]


Page = Callable[[Playhead, Seat, Dossier], list[Paragraph]]
PAGES: dict[str, Page] = {"Story": story, "Model calls": calls, "Mistakes": mistakes, "Agents": agents}

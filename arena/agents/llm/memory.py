"""What an `llm` seat is shown of the past.

Each turn is appended to the conversation, so a provider's cache holds all but that turn. When the conversation has
outgrown `memory_tokens`, a new one opens with a recap of the events. No reply outlives the conversation that it was
made in, which is what providers demand of signed reasoning.
"""

import math
from typing import NamedTuple

from arena.agents.llm.wording import LONG, Observations, event_line, legal_line
from arena.model_apis.base import Json

CHARACTERS_A_TOKEN = 4
"""No model's own tokenizer is used, so that all models remember the same."""
REPLY = 150
"""Characters that a reply counts for at least. Reasoning that its provider keeps apart does not count."""
RECAP_SHARE = 1 / 6
DETAIL_SHARE = 1 / 5
"""Of a recap, for the latest events in full. Older rounds keep only their results."""
RESULTS = ("round_settled", "round_reported")
"""The second is one seat's part of a result that no seat may see whole."""


class _Event(NamedTuple):
    seq: int
    text: str
    is_result: bool


class Memory:
    def __init__(self, seat: str, system: str, tokens: int) -> None:
        self.tokens = tokens
        self._seat, self._system = seat, system
        self._past: list[_Event] = []
        self._untold: list[_Event] = []
        self._told: set[str] = set()
        self._observations = Observations(self._is_known)
        self.seq = -1
        """Of the last event that it has heard."""
        self._answered_seq = -1
        self._most_news = math.inf
        """Characters. All that the seat has not answered is shown however short its memory, if its model takes it."""
        self._used = 0
        self._asked: object = None

    def hear(self, events: list[Json], missed: int = 0) -> None:
        if missed and events:
            self._past.append(gap := _Event(events[0]["seq"] - 1, _left_out(missed), False))
            self._untold.append(gap)
        for event in events:
            if event["seq"] > self.seq:
                self.hear_one(event["seq"], event["type"], event["actor"], event["payload"])

    def hear_one(self, seq: int, type: str, actor: str, payload: Json) -> None:
        self.seq = seq
        if isinstance(text := payload.get("text"), str):
            self._past.append(heard := _Event(seq, text, type in RESULTS))
            self._told.add(text)
            is_own = type == "action_applied" and actor == self._seat and payload.get("request_id") == self._asked
            if not is_own:  # the model's reply says as much
                self._untold.append(heard)

    def next_message(self, turn: Json, reply: str, remark: str, how_to_answer: str) -> str | None:
        """What follows the model's `reply`; None if the conversation has no room for it."""
        news = [event_line(event.text) for event in self._untold]
        text = self._ending(turn, [remark, *news, *self._observations.lines(turn["observation"])], how_to_answer)
        self._used += max(REPLY, len(reply)) + self._size(text)
        return text if self._used <= self.tokens * CHARACTERS_A_TOKEN else None

    def opening(self, turn: Json, remark: str, how_to_answer: str) -> str:
        """The first message of a new conversation."""
        untold = {event.seq for event in self._past if event.seq > self._answered_seq}
        self._past = self._recap(self.tokens * CHARACTERS_A_TOKEN * RECAP_SHARE)
        cut = len(untold - {event.seq for event in self._past})
        self._told, self._observations = {event.text for event in self._past}, Observations(self._is_known)
        recap = [event_line(event.text) for event in self._past]
        self._used = sum(map(self._size, recap))
        state = self._observations.lines(turn["observation"])
        gap = [event_line(_left_out(cut))] if cut else []
        return self._ending(turn, [f"You are {self._seat}.", *gap, *recap, *state, remark], how_to_answer)

    def moved(self) -> None:
        """The model has answered all that it has heard, which is now the past."""
        self._answered_seq = self.seq

    def shrink(self) -> bool:
        """For a prompt that was too long for the model. False if it held nothing that can be forgotten."""
        self.tokens = min(self.tokens, self._used // CHARACTERS_A_TOKEN) * 3 // 4
        if self._past and self._past[0].seq > self._answered_seq:  # the news alone are too long
            self._most_news = self.tokens * CHARACTERS_A_TOKEN
        return self._used > 0

    def _ending(self, turn: Json, lines: list[str], how_to_answer: str) -> str:
        self._untold, self._asked = [], turn["request_id"]
        return "\n".join(filter(None, [*lines, legal_line(turn["legal_actions"]), how_to_answer]))

    def _recap(self, room: float) -> list[_Event]:
        sizes = [self._size(event.text) + 3 for event in self._past]
        results = sum(size for size, event in zip(sizes, self._past, strict=True) if event.is_result)
        news = sum(size for size, event in zip(sizes, self._past, strict=True) if event.seq > self._answered_seq)
        detail, kept, used = max(room * DETAIL_SHARE, room - results, min(news, self._most_news)), [], 0
        room = max(room, detail)
        for event, size in zip(reversed(self._past), reversed(sizes), strict=True):
            detail = detail if used + size <= detail else 0
            if detail or event.is_result:
                if (used := used + size) > room:
                    break
                kept.append(event)
        return kept[::-1]

    def _size(self, text: str) -> int:
        """A seat's id is its model's name, and a long one must not cost it any memory."""
        return len(text.replace(self._seat, "you") if len(self._seat) > 3 else text)

    def _is_known(self, text: str) -> bool:
        return text in self._told or (len(text) >= LONG and text in self._system)


def _left_out(count: int) -> str:
    return f"({count} earlier event{'s are' if count > 1 else ' is'} left out.)"

"""What a model is shown on each turn, and how its reply is read. An `llm` seat and `make_env` both play through it."""

import json
from collections.abc import Callable
from typing import NamedTuple

from arena.agents.llm.memory import Memory
from arena.agents.llm.replies import find_move, spoken
from arena.agents.llm.requests import Requests
from arena.agents.llm.spelling import respell
from arena.agents.llm.wording import brief_question
from arena.model_apis.base import Json, is_json_object
from arena.records.text import one_line

TRIES = 2
"""Replies for each prompt of the drive."""

Brief = Callable[[Json], tuple[str, str] | None]
"""As `World.brief_prompt`."""


class Reply(NamedTuple):
    move: Json | None = None
    said: str = ""
    call: Json | None = None
    """The whole response, if its move was a tool call."""
    was_cut: bool = False


class Conversation:
    def __init__(self, requests: Requests, memory: Memory, brief: Brief | None = None) -> None:
        self.requests, self.memory, self._brief = requests, memory, brief
        self.messages: list[Json] = []
        """All but the system prompt, which `requests` has. Emptying it opens a new conversation."""
        self.reply = Reply()
        self._rules, self._remark = requests.system, ""

    def add_turn(self, turn: Json) -> str:
        """Returns the new message: what follows the last reply, or else the first of a new conversation."""
        requests, legal_actions = self.requests, turn["legal_actions"]
        if self._brief:
            self.messages = []
            if short := self._brief(turn):
                requests.system, situation = short
                return self._open(" ".join(filter(None, [self._remark, brief_question(legal_actions), situation])))
            requests.system = self._rules
        if requests.protocol == "tools" and requests.tool.learn(legal_actions):
            self.messages = []
        if self.messages:
            has_a_tool, last = requests.protocol == "tools" and not self._remark, self.reply
            reminder = "" if has_a_tool else requests.how_to_answer(legal_actions)
            if text := self.memory.next_message(turn, last.said, self._remark, reminder):
                self.messages += requests.follow_up(last.call, last.said, text)
                return text
        return self._open(self.memory.opening(turn, self._remark, requests.how_to_answer(legal_actions)))

    def read(
        self,
        reply: Json,
        legal_actions: list[Json],
        cut: bool = False,
        all_listed: bool = True,
        whole: Json | None = None,
    ) -> Reply:
        """`reply` is an OpenAI chat message, and `whole` its response. See `respell` for `all_listed`."""
        move = find_move(reply, [str(action["verb"]) for action in legal_actions if "verb" in action], cut)
        move = move and respell(move, legal_actions, all_listed)
        calls = reply.get("tool_calls") if move and self.requests.protocol == "tools" and not cut else None
        called = calls and is_json_object(calls[0]["function"]["arguments"])  # or its server could not read it back
        said = [spoken(reply["content"]), json.dumps(move) if move and reply.get("tool_calls") else ""]
        return Reply(move, "\n".join(filter(None, said)), whole if called else None, cut)

    def unreadable(self) -> None:
        self._remark = (
            "Your reply was cut off at its length limit." if self.reply.was_cut else "Your reply held no move."
        )

    def refused(self, error: str) -> None:
        self._remark = f"Refused: {one_line(error)}"

    def turn_ended(self, in_time: bool = True) -> None:
        self.memory.moved()
        self._remark = "" if in_time else "That move came too late."

    def _open(self, text: str) -> str:
        self.messages = [self.requests.api.message("user", text)]
        return text


def leaves_no_choice(legal_actions: list[Json], all_listed: bool = True) -> bool:
    """An outside service does not say which arguments may be changed."""
    if len(legal_actions) != 1:
        return False
    if not all_listed:
        return legal_actions[0].keys() <= {"verb", "args"} and not legal_actions[0].get("args")
    return all("min" in limit and limit["min"] == limit["max"] for limit in legal_actions[0].get("limits", {}).values())

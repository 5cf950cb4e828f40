"""One floor, stepped by the caller: its bots, its agents' prompts, and the reward of each step."""

import json
import random
import time
from dataclasses import replace
from typing import NamedTuple

import msgspec

from arena.agents.llm.conversation import TRIES, Conversation, Reply, leaves_no_choice
from arena.errors import MoveError, WorldError
from arena.records.events import Draft, Json
from arena.training.settings import EnvPlan
from arena.world.appraisal import Luck, Regret
from arena.world.chance import Chance
from arena.world.inbox import Inbox, deliver
from arena.world.referee import Referee, is_score


class Said(NamedTuple):
    seat: str
    after: int
    """So many events of the log."""
    message: str
    reply: str
    was_legal: bool | None
    """None if it was unreadable."""


class Episode:
    """`seat` is the agent that must move, and `info` what it is shown. `seat` is None once the episode is over."""

    def __init__(self, plan: EnvPlan, seed: str, dealing: Chance | None = None) -> None:
        """`dealing` replaces the world's chance."""
        self.plan, self.seed = plan, seed
        chance, order = Chance(seed), [*plan.agents, *plan.opponents]
        if plan.opponents:  # or with one hand, an agent would always have the same position
            first = chance.below(len(order), "first seat")
            order = order[first:] + order[:first]
        names, setup = plan.names(order, seed), plan.setup
        if plan.opponents or names.aliases:
            setup = replace(setup, seats=tuple(map(names.alias, order)))
        self.referee = referee = Referee(plan.world(setup, dealing or chance), names)
        referee.world.appraising = plan.config.reward != "chips" and not plan.judge
        alias = referee.names.alias
        self._bots = {
            seat: plan.world.policies[policy](random.Random(chance.sub_seed("seat", order.index(seat), seat)))
            for seat, policy in plan.opponents.items()
        }
        self._inboxes = {alias(seat): Inbox() for seat in order} if self._bots else {}
        self._talks = {seat: plan.conversation(alias(seat)) for seat in plan.agents}
        self._memories = {alias(seat): talk.memory for seat, talk in self._talks.items()}
        self._scores = dict.fromkeys(plan.agents, plan.starting_score)
        self._due: dict[str, None] = {}
        self._failures = self._steps = 0
        self.log: list[Draft] = []
        self.said: list[Said] = []
        self.began = time.time()
        self.rewards = dict.fromkeys(plan.agents, 0.0)
        """Since the caller last took them."""
        self.forced = dict.fromkeys(plan.agents, 0)
        self.truncated = False
        self.seat: str | None = None
        self.info: Json = {}
        self._record(referee.start())
        self._advance()

    def step(self, action: Json | str) -> str | None:
        """Plays an action, or the move in a model's text. Returns why it was refused, if it was."""
        seat = self.seat
        assert seat
        talk, turn = self._talks[seat], self._turn
        if isinstance(action, str):
            talk.reply = talk.read({"content": action}, turn["legal_actions"])
        else:
            talk.reply = Reply(action, self.plan.as_reply(action))
        self._steps += 1
        problem, after = None, len(self.log)
        if (move := talk.reply.move) is None:
            talk.unreadable()
            problem = "the reply held no move"
        else:
            try:
                drafts = self.referee.act(seat, turn["request_id"], move)
            except MoveError as refusal:
                talk.refused(problem := str(refusal))
            else:
                talk.turn_ended()  # first, since what the move causes is news
                self._judge(seat, turn, drafts)
        self.said.append(Said(seat, after, self._message, talk.reply.said, None if move is None else not problem))
        self._failures = self._failures + 1 if problem else 0
        if problem:
            self.rewards[seat] -= self.plan.illegal_cost
        if self._failures == TRIES:
            self._failures, talk.messages = 0, []  # a model copies its own failures
            talk.turn_ended()
            self._play_default(seat, turn)
        self._advance()
        return problem

    def take_rewards(self) -> dict[str, float]:
        rewards, self.rewards = self.rewards, dict.fromkeys(self.rewards, 0.0)
        return rewards

    def _advance(self) -> None:
        """Seats move in the order in which they were asked, until an agent has a choice."""
        referee, most = self.referee, self.plan.config.max_steps
        while (self._due or self._end_a_wait()) and self._steps < most:
            turn = referee.observe(seat := next(iter(self._due)))
            if seat in self._bots:
                events = self._inboxes[referee.names.alias(seat)].read(None)[0]
                move = self._bots[seat](_copy(turn) | {"events": [*map(json.loads, events)]})
                self._record(referee.act(seat, turn["request_id"], move))
            elif leaves_no_choice(turn["legal_actions"]):
                self._play(seat, turn, turn["legal_actions"][0])
                self.forced[seat] += 1
            else:
                return self._ask(seat, _copy(turn))
            self._steps += 1
        for seat in referee.seats:
            if referee.turn(seat).status != "done":
                self.truncated = True
                self._record(referee.remove(seat, "timeout"), is_default=True)
        for seat in self.plan.agents:
            self.rewards[seat] -= referee.world.cost_of_quitting(referee.names.alias(seat))
        self.seat, self.info = None, {}
        return None

    def _ask(self, seat: str, turn: Json) -> None:
        talk, referee = self._talks[seat], self.referee
        self.seat, self._turn, self._message = seat, turn, talk.add_turn(turn)
        self.info = shown(talk, turn, referee.world.role_of(referee.names.alias(seat)))

    def _end_a_wait(self) -> bool:
        """Nobody has a turn, so time passes for those who wait for company. Whether that has given one a turn."""
        for seat in self.referee.seats:
            if not self._due and self.referee.turn(seat).status == "waiting":
                self._record(self.referee.time_out(seat))
        return bool(self._due)

    def _play(self, seat: str, turn: Json, move: Json) -> None:
        self._judge(seat, turn, self.referee.act(seat, turn["request_id"], move))

    def _judge(self, seat: str, turn: Json, drafts: list[Draft]) -> None:
        if self.plan.judge:
            self.rewards[seat] -= self.plan.judge(turn, drafts[0].payload["action"]["verb"])
        self._record(drafts)

    def _play_default(self, seat: str, turn: Json) -> None:
        """As a move where it can be, since a seat that is late three times is out, and that must be no way to quit."""
        asked = self.referee.turn(seat)
        if asked.default is None or asked.default in asked.actions:
            try:
                return self._play(seat, turn, (asked.default or asked.actions[0]).to_json())
            except MoveError:  # the world's own check may refuse an entry's usual arguments
                pass
        return self._record(self.referee.time_out(seat), is_default=True)

    def _record(self, drafts: list[Draft], is_default: bool = False) -> None:
        referee, due = self.referee, self._due
        self.log += drafts
        if self._inboxes:
            deliver(referee.heard, self._inboxes)
        for draft in referee.heard:
            for alias in set(draft.payload.get("to", self._memories)):
                if memory := self._memories.get(alias):
                    memory.hear_one(memory.seq + 1, draft.type, draft.actor, draft.payload)
        for seat in referee.changed:
            due.pop(seat, None)
            if referee.turn(seat).status == "your_turn":
                due[seat] = None
        if (reward := self.plan.config.reward) == "chips" or (is_default and self.plan.judge):
            self._count_chips(is_paid=True)
        elif self.plan.judge:
            self._count_chips(is_paid=False)
        for _, found in referee.take_appraisals(0) if referee.world.appraising else ():
            if found.seat in self.rewards:
                self.rewards[found.seat] += _worth(found, reward == "skill" or is_default)

    def _count_chips(self, is_paid: bool) -> None:
        standings, alias = self.referee.world.standings(), self.referee.names.alias
        for seat, before in self._scores.items():
            if (now := standings[alias(seat)]) != before:
                if not is_score(now):
                    world = self.referee.world.name
                    raise WorldError(f"the world {world} failed: standings() gives {now!r:.40} for {seat}")
                self._scores[seat] = now
                self.rewards[seat] += round(now - before, 9) * is_paid


def shown(talk: Conversation, turn: Json, role: str | None) -> Json:
    """The `info` of the turn that was last added to the conversation."""
    prompt = [{"role": "system", "content": talk.requests.system}, *map(dict, talk.messages)]
    return {"prompt": prompt, "legal_actions": turn["legal_actions"], "observation": turn["observation"], "role": role}


def _worth(found: Luck | Regret, by_round: bool) -> float:
    """A round that is forfeited has no regrets, so it counts whole."""
    if isinstance(found, Luck):
        return found.net - found.luck if by_round else 0
    return 0 if by_round else -found.regret


def _copy(turn: Json) -> Json:
    """As it would come over HTTP, so that nobody holds a part of the world."""
    copy: Json = msgspec.json.decode(msgspec.json.encode(turn))
    return copy

"""Seats every built-in agent on one floor, against the scripted model. docs/agents.md has the results.

python -m arena.benchmarks.agents.floor [--chat-only] [--out DIR] [AGENT...]
"""

import argparse
import os
import sys
from collections import Counter
from pathlib import Path

from arena.agents.registry import all_agents
from arena.api import run_floor
from arena.authoring.trial import find_subject
from arena.config.floor import FloorConfig
from arena.config.roster import Roster
from arena.errors import ArenaError
from arena.plan.provider import CHAT
from arena.records.events import Json
from arena.scripted.script import PLAY_TO_THE_END
from arena.scripted.server import ScriptedModel

HANDS = 3
EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "ai-sdk-agent"
"""Only a checkout has it."""


def seat(name: str, url: str, chat_only: bool) -> Json:
    subject = find_subject(name, None, {}, "local", print)
    served = {"model": "chat-only", "api": CHAT} if chat_only else {}
    return {**subject.served_at(url), "name": subject.agent.name, **served}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agents", nargs="*", metavar="AGENT", help="names or manifests; by default, all")
    parser.add_argument("--chat-only", action="store_true", help="the model speaks OpenAI chat only")
    parser.add_argument("--out", type=Path, help="the run folder")
    asked = parser.parse_args()
    every = [agent.name for agent in all_agents() if agent.name not in ("bot", "human", "oracle") and not agent.trial]
    names = asked.agents or [*every, *([str(EXAMPLE)] if EXAMPLE.is_dir() else [])]

    with ScriptedModel(apis=[CHAT]) if asked.chat_only else ScriptedModel() as model:
        os.environ.update(model.environment())
        roster = Roster.model_validate({"agents": [seat(name, model.url, asked.chat_only) for name in names]})
        settings = {"game": "six-deck-blackjack-s17", "hands": HANDS, "prompt": PLAY_TO_THE_END, "out": asked.out}
        print(f"Seating {len(names)} agents; each is installed on first use", file=sys.stderr)
        run = run_floor(FloorConfig.model_validate({"roster": roster, **settings}))

    hands = Counter(name for event in run.events() if event.type == "round_settled" for name in event.payload["net"])
    for result in run.floor.results:
        played = f"{hands[result.seat]} hands, {result.llm_calls} model calls"
        print(f"{result.seat:<18}{result.outcome:<10}{played}", *([repr(result.error)] if result.error else []))
    short = [
        result.seat
        for result in run.floor.results
        if (result.outcome, result.timeouts, hands[result.seat]) != ("finished", 0, HANDS) or not result.llm_calls
    ]
    print(f"Did not play {HANDS} hands: {', '.join(short)}" if short else f"Each agent played {HANDS} hands.")
    print(f"The run folder is {run.path}")
    return 1 if short else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except ArenaError as error:
        sys.exit(f"error: {error}")

"""Serve language models on loopback, and rank them at Kuhn poker in an `arena tournament`.

    python examples/train_serve.py HuggingFaceTB/SmolLM2-135M-Instruct out/kuhn/model --out out/again

Both models answer as in training: with one token, drawn from the legal verbs alone. The tournament therefore measures
their play, and not whether they keep to a format.
"""

import argparse
import json
import random
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread
from typing import Any, NamedTuple

import torch
import yaml
from transformers import AutoModelForCausalLM, AutoTokenizer, logging

GAME = "kuhn-poker"
logging.disable_progress_bar()


class Question(NamedTuple):
    system: str
    user: str

    @classmethod
    def of(cls, messages: list[dict[str, str]]) -> "Question":
        return cls(*(message["content"] for message in messages))

    @property
    def verbs(self) -> list[str]:
        """A brief prompt lists them in the order of `legal_actions`, as in `Answer check or bet.`"""
        if not (listed := re.search(r"Answer ([a-z, ]+)\.", self.user)):
            raise ValueError("the prompt lists no verbs")
        return re.split(", | or ", listed[1])


class VerbModel:
    """A language model as a policy: the softmax of its next token, over the first tokens of the legal verbs."""

    def __init__(self, source: str | Path) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(source)
        self.network = AutoModelForCausalLM.from_pretrained(source, dtype=torch.float32)

    def tokens(self, question: Question) -> torch.Tensor:
        chat = [{"role": "system", "content": question.system}, {"role": "user", "content": question.user}]
        encoded = self.tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt")
        return encoded["input_ids"].to(self.network.device)

    def verb_tokens(self, question: Question) -> list[int]:
        return [self.tokenizer.encode(verb, add_special_tokens=False)[0] for verb in question.verbs]

    @torch.no_grad()
    def chances(self, question: Question) -> list[float]:
        logits = self.network(self.tokens(question), logits_to_keep=1).logits[0, -1]
        return logits[self.verb_tokens(question)].softmax(0).tolist()

    def save(self, folder: Path) -> None:
        self.network.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)


@contextmanager
def serve(models: dict[str, VerbModel]) -> Iterator[str]:
    """Gives the `api_base` of an OpenAI chat server."""
    chances = cache(lambda name, question: models[name].chances(question))

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            try:
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                name, question = request["model"], Question.of(request["messages"])
                [verb] = random.choices(question.verbs, chances(name, question))
            except (KeyError, TypeError, ValueError):
                return self.send_error(400, "Send a brief prompt to one of the served models")
            choice = {"index": 0, "message": {"role": "assistant", "content": verb}, "finish_reason": "stop"}
            usage = {"prompt_tokens": models[name].tokens(question).numel(), "completion_tokens": 1}
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"model": name, "choices": [choice], "usage": usage}).encode())
            return None

        def log_message(self, *_: Any) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()


def rank(untrained: str | Path, trained: str | Path, out: Path, floors: int) -> int:
    """Loads both models afresh, plays the tournament into `out`, and returns its exit status."""
    models = {"untrained": VerbModel(untrained), "trained": VerbModel(trained)}
    with serve(models) as url:
        agents = [{"name": name, "agent": "llm", "model": name, "api_base": url, "style": "brief"} for name in models]
        out.mkdir(parents=True, exist_ok=True)
        (roster := out / "roster.yaml").write_text(yaml.safe_dump({"agents": agents}, sort_keys=False))
        flags = f"--against house --game {GAME} --hands 200 --until settled --floors {floors} --no-tui".split()
        command = ["arena", "tournament", "--agents", str(roster), *flags, "--out", str(out / "tournament")]
        print("$", *command, flush=True)
        return subprocess.run([sys.executable, "-m", *command]).returncode


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("untrained", help="a model's name on Hugging Face, or its folder")
    parser.add_argument("trained", help="likewise")
    parser.add_argument("--out", type=Path, required=True, help="a folder for the roster and the job")
    parser.add_argument("--floors", type=int, default=40, help="the most that are played")
    sys.exit(rank(**vars(parser.parse_args())))

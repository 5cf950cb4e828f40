"""What the assistant reads from its environment."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

CORPUS = Path(__file__).with_name("corpus.jsonl")
PUBMED = "https://eutils.ncbi.nlm.nih.gov/entrez/eutils"
THRESHOLD, PASSAGES = 0.7, 3


class BadInput(Exception):
    """A setting or a corpus that cannot be used. The text names the place and the fix."""


@dataclass(frozen=True)
class Settings:
    model: str
    base_url: str | None
    key: str = field(repr=False)
    tagged: bool
    """Whether a proxy is there to take the `bf.*` tags out. A provider may refuse them."""
    threshold: float
    passages: int
    """From each source."""
    corpus: Path
    pubmed_url: str | None
    pubmed_key: str = field(repr=False)

    @classmethod
    def read(cls, environment: Mapping[str, str], folder: Path) -> Self:
        env = {name: value.strip() for name, value in environment.items() if value.strip()}
        if "MEDICAL_MODEL" not in env:
            raise BadInput("there is no model; give --model, or set MEDICAL_MODEL")
        if not env.keys() & {"OPENAI_API_KEY", "OPENAI_BASE_URL"}:
            raise BadInput("set OPENAI_API_KEY, or OPENAI_BASE_URL for a server that needs no key")
        searches = env.get("MEDICAL_PUBMED_URL", "").lower() != "off"
        return cls(
            model=env["MEDICAL_MODEL"],
            base_url=_address(env, "OPENAI_BASE_URL"),
            key=env.get("OPENAI_API_KEY", "no-key-needed"),
            tagged="BENCHFLOW_PROVIDER_BASE_URL" in env,
            threshold=_threshold(env.get("MEDICAL_CONFIDENCE_THRESHOLD", str(THRESHOLD))),
            passages=_passages(env.get("MEDICAL_PASSAGES", str(PASSAGES))),
            corpus=folder / env.get("MEDICAL_CORPUS", CORPUS),
            pubmed_url=(_address(env, "MEDICAL_PUBMED_URL") or PUBMED) if searches else None,
            pubmed_key=env.get("NCBI_API_KEY", ""),
        )


def _address(env: Mapping[str, str], name: str) -> str | None:
    if name in env and not re.fullmatch(r"https?://([\w.-]+|\[[\da-f:]+])(:\d{1,5})?(/\S*)?", env[name], re.I):
        raise BadInput(f"{name} is no address; write one such as http://127.0.0.1:8080/path")
    return env.get(name)


def _passages(text: str) -> int:
    if not re.fullmatch(r"[1-9]|[1-4][0-9]", text):
        raise BadInput(f"MEDICAL_PASSAGES is {text!r:.40}; write a whole number from 1 to 49")
    return int(text)


def _threshold(text: str) -> float:
    try:
        if math.isfinite(value := float(text)) and value >= 0:
            return value
    except ValueError:
        pass
    raise BadInput(f"MEDICAL_CONFIDENCE_THRESHOLD is {text!r:.40}; write a number from 0 up, such as {THRESHOLD}")

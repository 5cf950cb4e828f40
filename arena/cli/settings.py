"""From the flags of `arena run` to its settings."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from arena.config.benchmark import find_benchmark
from arena.config.files import read_text
from arena.config.job import JobConfig
from arena.config.model import explain
from arena.config.roster import Roster
from arena.config.settings_file import read_settings
from arena.errors import InputError
from arena.world.options import plain_key


def config_from_flags(flags: Mapping[str, Any], order: Sequence[str]) -> JobConfig:
    filed = read_settings(Path(flags["config"])) if flags["config"] else {}
    given = {name: value for name, value in flags.items() if name in JobConfig.model_fields}
    given |= {
        "prompt": _prompt(flags["prompt"] or ()),
        "service_env": pairs("--service-env", flags["service_env"]) or None,
        "verifier_env": flags.get("verifier_env") or None,
    }
    options = [*filed.get("options", {}).items(), *pairs("--option", flags["options"]).items()]  # the last wins
    given["options"] = {plain_key(key): value for key, value in options} or None
    given["roster"] = _roster(flags, order, flags["benchmark"] or filed.get("benchmark"))
    if given.get("games"):
        filed.pop("game", None)
    return job_config(filed | {name: value for name, value in given.items() if value is not None})


def job_config(settings: Mapping[str, Any]) -> JobConfig:
    try:
        return JobConfig(**settings)
    except ValidationError as error:
        problems = [f"--{str(place[0]).replace('_', '-')}: {text}" for place, text in explain(error, named=False)]
        raise InputError("\n".join(problems)) from None


def _roster(flags: Mapping[str, Any], order: Sequence[str], benchmark: str | None) -> Roster | None:
    agents, models = list(flags["agent"] or ()), list(flags["model"] or ())
    if flags["agents"]:
        if agents or models:
            raise InputError("give either --agents with a roster, or --agent and --model, not both")
        return Roster.load(flags["agents"])
    if models and not agents and benchmark and (own := find_benchmark(benchmark).agent):
        agents = [own] * len(models)
    if models and not agents:
        raise InputError("--model belongs to an --agent; write, for example, --agent llm --model MODEL")
    entries: list[dict[str, Any]] = [{"manifest" if a.lower().endswith(".toml") else "agent": a} for a in agents]
    for index, model in zip(_owners(order, len(agents), len(models)), models, strict=True):
        entries[index]["model"] = model
    merged: list[dict[str, Any]] = []
    for entry in entries:  # the same seat given twice is a count of two
        if (counted := {**entry, "count": entries.count(entry)}) not in merged:
            merged.append(counted)
    try:
        return Roster.model_validate({"agents": merged}) if merged else None
    except ValidationError as error:
        raise InputError(f"--{next(explain(error))[1]}") from None


def _owners(order: Sequence[str], agents: int, models: int) -> Sequence[int]:
    """For each --model, the index of its --agent: pairwise if the numbers agree, else the one before it."""
    if agents == models:
        return range(models)
    owners = [order[:position].count("agent") - 1 for position, name in enumerate(order) if name == "model"]
    if -1 in owners or len(set(owners)) < len(owners):
        raise InputError("each --model must follow an --agent of its own")
    return owners


def _prompt(parts: Sequence[str]) -> str | None:
    text = "\n".join(read_text(Path(part[1:])) if part.startswith("@") else part for part in parts)
    if parts and not text.strip():
        raise InputError("--prompt is empty; give it text, or leave it out for the benchmark's own")
    return text or None


def pairs(flag: str, given: Sequence[str] | None) -> dict[str, str]:
    if lone := [pair for pair in given or () if "=" not in pair]:
        raise InputError(f"{flag} takes NAME=VALUE, such as {lone[0]:.40}=1")
    return dict(pair.split("=", 1) for pair in given or ())

"""A seat's result.json and results.jsonl, with BenchFlow's fields so that its readers and trainers take them."""

import json
from collections import Counter
from datetime import datetime
from pathlib import Path
from typing import TextIO

from arena.records.events import Json
from arena.records.exchanges import Exchange, purpose, read_exchanges, select_rows
from arena.records.folder import RESULT, RESULTS, STREAMS, replacing, write_json
from arena.records.lines import LineReader
from arena.records.results import Outcome, SeatCard, SeatResult
from arena.records.tally import COUNTS, Tally
from arena.records.tree import AgentTree
from arena.records.usage import Spend


class Rollout:
    """One seat's play, gathered from the log and its trajectories."""

    def __init__(self, run: Path, card: SeatCard, tally: Tally) -> None:
        self._folder, self._card, self._tally = run / card.seat, card, tally
        self._statuses = tally.statuses[card.seat]
        unended: Json = {"outcome": "interrupted", "error": None, "prompts": 0, "nudges": 0}
        self._end: Json = self._statuses["ended"].payload if "ended" in self._statuses else unended
        self._outcome: Outcome = self._end["outcome"]
        self._verdict = tally.verdicts.get(card.seat, {})
        self._steps: Counter[str] = Counter()
        self._tool_statuses: Counter[str] = Counter()
        self._first_prompt = ""
        for row in self._rows("acp").read():
            self._steps[str(row.get("type"))] += 1
            if row.get("type") == "tool_call":
                self._tool_statuses[str(row.get("status"))] += 1
            elif row.get("type") == "user_message" and not self._first_prompt:
                self._first_prompt = str(row.get("text"))
        self._spend, self.tree, self.steps = Spend(), AgentTree(), self._steps.total()
        self._selected = select_rows(read_exchanges(map(self._counted, self._rows("llm").read())))

    def _counted(self, row: Json) -> Json:
        self._spend.add(row)
        self.tree.add(row)
        return row

    def result(self) -> SeatResult:
        moves, timeouts = self._tally.moves[self._card.seat], self._tally.timeouts[self._card.seat]
        seat, setup = self._card.seat, self._tally.setups.get(self._card.seat, {})
        statuses = {"finished": "ok", "error": f"error: SeatError: {self._end['error']!s:.200}"}
        return SeatResult(
            **self._card.model_dump(),
            **self._spend.totals(),
            outcome=self._outcome,
            status=statuses.get(self._outcome, f"{self._outcome} (played {moves} moves)"),
            error=self._end["error"],
            moves=moves,
            timeouts=timeouts,
            nudges=self._end["nudges"],
            acp_tool_calls=self._steps["tool_call"],
            casino_actions=moves,
            casino_timeouts=timeouts,
            verifier_error=self._verdict.get("error"),
            **dict.fromkeys(COUNTS, 0) | self._tally.counts.get(seat, {}),
            provider_wait_sec=self._tally.waits.seconds(seat),
            **{name: setup.get(name) for name in ("move_protocol", "params", "prompt_sha256", "memory_tokens")},
        )

    def write(self, rewards: dict[str, float] | None) -> Path:
        """Write both files, and return the path of results.jsonl. `rewards` is None if the seat has no score."""
        summary = self._summary(rewards)
        write_json(self._folder / RESULT, summary)
        with replacing(self._folder / RESULTS) as file:
            self._write_sample(file, summary)
        return self._folder / RESULTS

    def _write_sample(self, file: TextIO, summary: Json) -> None:
        """The row is as long as the log, so it is written one call at a time."""
        sample = self._sample(summary)
        file.write(json.dumps(sample).removesuffix("}") + ', "trajectory": [')
        main, tools = None, dict[str, Json]()
        for exchange in read_exchanges(self._rows("llm").read()):
            if exchange.index not in self._selected:
                continue
            step = self._step(exchange, summary["task_name"], sample["reward"])
            file.write((", " if main else "") + json.dumps(step))
            # The seat's own conversation is the longest that is no side call.
            main = max(exchange, main or exchange, key=lambda call: (not call.side, len(call.prompt)))
            tools |= exchange.tools
        messages = [*main.prompt, main.reply] if main else [{"role": "user", "content": self._first_prompt}]
        split = next((n for n, message in enumerate(messages) if message["role"] == "assistant"), len(messages))
        rest = {"prompt": messages[:split], "completion": messages[split:] or None, "tool_defs": [*tools.values()]}
        file.write(f"], {json.dumps(rest).removeprefix('{')}\n")

    def _rows(self, stream: str) -> LineReader:
        return LineReader(self._folder / STREAMS[stream])

    def _summary(self, rewards: dict[str, float] | None) -> Json:
        spend, card, settings = self._spend, self._card, self._tally.opened["settings"]
        tokens = {name: spend.tokens[name] if spend.tokens else None for name in _TOKENS}
        counts = {"n_tool_calls": self._steps["tool_call"], "n_prompts": self._end["prompts"], "n_skill_invocations": 0}
        partial, failed = self._outcome == "interrupted", self._outcome == "error"
        times = {status: event.ts for status, event in self._statuses.items()}
        start, end = min(times.values(), default=0), max(times.values(), default=0)
        playing = times.get("playing", end)
        return {
            "task_name": settings.get("task")
            or "/".join(filter(None, (self._tally.opened["service"], settings["game"]))),
            "rollout_name": card.seat,
            "agent": card.agent,
            "agent_name": card.entry,
            "model": card.model,
            "outcome": self._outcome,
            "rewards": rewards,
            **counts,
            "agent_result": {
                **counts,
                **{_TOKENS[name]: count for name, count in tokens.items()},
                "total_tokens": spend.total_tokens,
                "cost_usd": spend.cost_usd,
                "price_source": spend.price_source,
                "usage_source": "provider_response" if spend.tokens else "unavailable",
            },
            "final_metrics": {
                "total_prompt_tokens": tokens["input"],
                "total_completion_tokens": tokens["output"],
                "total_cached_tokens": tokens["cache_read"],
                "total_cost_usd": spend.cost_usd,
            },
            "trajectory_summary": {
                "steps": self._steps.total(),
                **{f"{kind}_steps": self._steps[kind] for kind in _KINDS},
                "other_steps": sum(count for kind, count in self._steps.items() if kind not in _KINDS),
                "event_type_counts": self._steps,
                "tool_call_status_counts": self._tool_statuses,
                "partial_trajectory": partial,
                "trajectory_source": "acp",
            },
            "error": self._end["error"] if failed else None,
            "error_category": "agent_error" if failed else None,
            "verifier_error": self._verdict.get("error"),
            "verifier_error_category": "verifier_failure" if self._verdict.get("error") else None,
            **dict.fromkeys(("export_error", "loop", "sandbox_id")),
            "partial_trajectory": partial,
            "started_at": f"{datetime.fromtimestamp(start):%Y-%m-%d %H:%M:%S.%f}" if times else None,
            "finished_at": f"{datetime.fromtimestamp(end):%Y-%m-%d %H:%M:%S.%f}" if times else None,
            "timing": {
                "agent_setup": round(times.get("ready", end) - start, 3),
                "agent_execution": round(end - playing, 3),
                **({"verifier": self._verdict["duration"]} if self._verdict else {}),
                "total": round(end - start + self._verdict.get("duration", 0), 3),
            },
            "trajectory_source": "acp",
            "usage_tracking": {"requested": settings["usage_tracking"]},
            "scenes": [],
        }

    def _sample(self, summary: Json) -> Json:
        reward = (summary["rewards"] or {}).get("reward", 0.0)
        stop = "agent_error" if summary["error"] else "partial_trajectory" if summary["partial_trajectory"] else None
        stop = stop or ("verifier_error" if summary["verifier_error"] else None)
        not_ready = stop or (None if self._selected else "missing_healthy_structured_llm_trajectory")
        error = summary["error"] or summary["verifier_error"] or not_ready
        task, seat, tokens = summary["task_name"], self._card.seat, self._spend.tokens
        return {
            "example_id": self._tally.opened["settings"].get("example", 0),
            "reward": reward,
            "score": reward,
            "metrics": {key: summary[key] for key in ("n_tool_calls", "n_prompts")} | (summary["rewards"] or {}),
            "total_tool_calls": summary["n_tool_calls"],
            "timing": summary["timing"],
            "is_completed": stop is None,
            "is_truncated": self._outcome in ("timeout", "budget", "interrupted"),
            "error": error and {"error": not_ready, "error_chain_str": error, "error_chain_repr": repr(error)},
            "stop_condition": stop or "agent_completed",
            "info": {
                **{
                    key: summary[key]
                    for key in ("task_name", "rollout_name", "agent", "agent_name", "model", "outcome")
                },
                "task_id": task,
                "environment": self._tally.opened["service"],
                "source": None,
                "rollout_dir": seat,
                "training_ready": not_ready is None,
                "training_ready_reason": not_ready,
            },
            "token_usage": {
                **{f"{stage}{side}_tokens": tokens[side] for stage in ("", "final_") for side in ("input", "output")},
                "total_tokens": tokens["input"] + tokens["output"],
            },
        }

    def _step(self, exchange: Exchange, task: str, reward: float) -> Json:
        return {
            "prompt": exchange.prompt,
            "completion": [exchange.reply],
            "response": exchange.response,
            "tokens": exchange.tokens,
            "reward": reward,
            "advantage": 0.0,
            "is_truncated": False,
            "trajectory_id": f"{task}__{self._card.seat}__llm_{exchange.index}",
            "extras": {"source": "llm_trajectory", "exchange_index": exchange.index, **purpose(exchange.side)},
        }


_KINDS = ("tool_call", "user_message", "agent_message", "agent_thought")
_TOKENS = {
    "input": "n_input_tokens",
    "output": "n_output_tokens",
    "cache_read": "n_cache_read_tokens",
    "cache_write": "n_cache_creation_tokens",
    "reasoning": "n_reasoning_tokens",
}

"""A real model as an `llm` seat."""

import json
from urllib.request import urlopen

import pytest
import yaml

from tests.support import ROOT, events, play


@pytest.mark.slow
def test_a_local_model_plays_legal_hands_with_its_logprobs_and_token_ids_recorded(tmp_path):
    from tests.smollm import llama_server

    seat, bot = yaml.safe_load((ROOT / "examples/local-model.yaml").read_text())["agents"]
    patient = {"turn_timeout": 900, "deadline": 1800}
    with llama_server() as url:
        run = play(tmp_path, {**seat, "api_base": url}, bot, game="kuhn-poker", hands=3, seed=1, **patient)
        result = run.floor.results[0]
        assert (result.outcome, result.timeouts, len(events(run, "round_settled"))) == ("finished", 0, 3)
        assert result.moves >= 3

        calls = list(run.trajectory(result.seat, "llm"))
        assert len(calls) >= result.moves
        for call in calls:
            tokens, usage = call["metadata"]["tokens"], call["metadata"]["usage"]
            assert len(tokens["prompt_ids"]) == usage["input"]
            assert len(tokens["completion_ids"]) == len(tokens["completion_logprobs"]) == usage["output"]
            assert min(tokens["completion_logprobs"]) < 0 >= max(tokens["completion_logprobs"])
        ids = json.dumps({"tokens": tokens["completion_ids"]}).encode()
        spelt = json.load(urlopen(url.replace("/v1", "/detokenize"), ids))["content"]
        assert spelt.removesuffix("<|im_end|>") == call["response"]["body"]["choices"][0]["message"]["content"]

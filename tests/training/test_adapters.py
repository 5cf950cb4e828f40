"""The adapters, run by the real trainers in environments of their own, and arena without any trainer."""

import json
import os
import re
import subprocess
import sys
from itertools import groupby
from pathlib import Path
from statistics import fmean

import pytest

import arena
from arena import InputError
from arena.scripted.script import Reply, follow_script
from tests.support import ROOT, arena as run

PAGE = (ROOT / "docs/trainers.md").read_text()
QUIET = {"HF_HUB_DISABLE_TELEMETRY": "1", "DO_NOT_TRACK": "1", "PRIME_RUNS_MODE": "disabled", "OMP_NUM_THREADS": "1"}
KUHN = {"game": "kuhn-poker", "hands": 3}
# Its replies are one of four words, so that it makes legal moves and illegal ones.
TINY_GRPO = """
from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM, set_seed
from trl import GRPOConfig, GRPOTrainer
import arena

set_seed(0)
tokenizer = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
sizes = dict(hidden_size=8, intermediate_size=8, num_hidden_layers=1, num_attention_heads=1)
model = LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), max_position_embeddings=8192, **sizes))
words = [[tokenizer.encode(word), 100.0] for word in ("check", "call", "fold", "bet")]
config = GRPOConfig(
    "out", max_steps=4, per_device_train_batch_size=4, num_generations=4, max_completion_length=1, logging_steps=1,
    generation_kwargs=dict(sequence_bias=words), scale_rewards="none", learning_rate=1e-3,
    use_cpu=True, bf16=False, report_to="none", save_strategy="no",
)
trainer = GRPOTrainer(model, args=config, processing_class=tokenizer, **arena.grpo_arguments(**{settings}))
trainer.train()
"""


def example(language):
    return re.search(rf"```{language}\n(.*?)```", PAGE, re.S)[1]


def install(venv, *packages):
    uv = Path(sys.executable).with_name("uv")
    wheels = [f"--find-links={folder}" for folder in os.environ.get("PIP_FIND_LINKS", "").split()]
    subprocess.run([uv, "venv", "-q", "-p", sys.executable, venv], check=True)
    wanted = [*wheels, *packages, "-e", f"{ROOT}[games]"]
    subprocess.run([uv, "pip", "install", "-q", "--compile-bytecode", "-p", venv, *wanted], check=True)
    return venv / "bin"


def replay(seed, reply, world="casino-tournament", **settings):
    """Each seat's total reward, and the prompts that it was shown."""
    env = arena.make_env(world, **settings)
    env.reset(seed=seed)
    totals, prompts = dict.fromkeys(env.agents, 0.0), {seat: [] for seat in env.agents}
    for seat in env.agent_iter():
        _, reward, terminated, truncated, info = env.last()
        totals[seat] += reward
        if terminated or truncated or info["observation"] is None:
            env.step(None)
        else:
            prompts[seat].append(info["prompt"])
            env.step(reply(info["prompt"]))
    return totals, prompts


def test_a_floor_an_environment_and_every_public_name_import_no_torch(tmp_path):
    """Any process that tries finds this torch, which leaves a mark."""
    (tmp_path / "torch.py").write_text("open(__file__ + '.imported', 'w')")
    program = """
from arena import *
env = make_env("casino-tournament", game="kuhn-poker", hands=1)
env.reset()
env.step(0)
print(run_floor(FloorConfig(benchmark="rock-paper-scissors", hands=1)).floor.state)
"""
    done = run("-c", program, cwd=tmp_path, command=sys.executable, env={"PYTHONPATH": str(tmp_path)})
    assert (done.stdout.split()[-1:], list(tmp_path.glob("*.imported"))) == (["finished"], []), done.stderr


def test_an_adapter_without_its_trainer_says_what_to_install():
    with pytest.raises(InputError, match="pip install 'trl"):
        arena.grpo_arguments("casino-tournament", **KUHN)
    with pytest.raises(InputError, match="pip install 'verifiers"):
        arena.VerifiersTaskset(None)


@pytest.mark.parametrize("seeds", [100, [], ["first"], [1.5]])
def test_seeds_that_are_no_list_of_whole_numbers_are_refused(seeds):
    with pytest.raises(InputError, match=r"range\(1000\)"):
        arena.grpo_arguments("casino-tournament", seeds, **KUHN)


@pytest.fixture(scope="module")
def trl(tmp_path_factory):
    return install(tmp_path_factory.mktemp("trl"), "trl==1.20.0", "torch==2.13.0", "transformers==5.27.1")


def train(trl, folder, program):
    (folder / "grpo.py").write_text(program)
    done = run(Path(__file__).with_name("watch_grpo.py"), "grpo.py", cwd=folder, env=QUIET, command=trl / "python")
    assert done.returncode == 0, done.stderr
    seen = json.loads((folder / "seen.json").read_text())
    assert seen["changed"] > 0.5
    for row in (row for batch in seen["batches"] for row in batch):
        assert own_replies(row)
        assert all(turn in seen["sampled"] for turn in own_replies(row))
    return seen


def own_replies(row):
    """Each stretch of tokens that counts in the loss, after all the tokens before it."""
    stretches = [list(places) for own, places in groupby(range(len(row["mask"])), row["mask"].__getitem__) if own]
    return [[row["tokens"][: places[0]], row["tokens"][places[0] : places[-1] + 1]] for places in stretches]


def totals_of(row, **settings):
    replies = iter(row["replies"])
    return replay(row["seed"], lambda _: next(replies), **settings)[0]


@pytest.mark.slow
@pytest.mark.timeout(1200)
def test_the_documented_grpo_steps_change_a_real_models_weights_by_the_environments_rewards(trl, tmp_path):
    seen = train(trl, tmp_path, example("python"))
    settings = {"game": "kuhn-poker", "hands": 1, "opponents": ["reckless"], "reward": "regret", "style": "brief"}
    assert len(seen["log"]) == 3
    for step, batch in zip(seen["log"], seen["batches"], strict=True):
        rewards = [totals_of(row, **settings)["player_0"] for row in batch]
        assert step["reward"] == pytest.approx(fmean(rewards), abs=1e-5)
        assert [row["advantage"] > 1e-2 for row in batch] == [reward > fmean(rewards) + 1e-6 for reward in rewards]
    assert any(step["grad_norm"] > 0 and step["legal_share"] > 0 for step in seen["log"])


@pytest.mark.slow
@pytest.mark.timeout(1200)
@pytest.mark.parametrize("style", ["full", "brief"])
def test_a_grpo_group_in_self_play_shares_a_seat_and_a_past_and_trains_on_its_own_tokens(trl, tmp_path, style):
    settings = {"world": "casino-tournament", "game": "kuhn-poker", "hands": 2, "style": style}
    batches, seats = train(trl, tmp_path, TINY_GRPO.format(settings=settings))["batches"], set()
    for batch in batches:
        assert len({(row["seed"], *own_replies(row)[0][0]) for row in batch}) == 1
        totals, advantages = [totals_of(row, **settings) for row in batch], [row["advantage"] for row in batch]
        paid = {seat: [own[seat] - fmean(any_[seat] for any_ in totals) for own in totals] for seat in totals[0]}
        matching = [seat for seat in paid if paid[seat] == pytest.approx(advantages, abs=1e-4)]
        assert matching
        seats.update(matching if len(matching) == 1 else [])
    assert seats == {"player_0", "player_1"}
    assert (max(len(own_replies(row)) for batch in batches for row in batch) > 1) == (style == "full")


@pytest.fixture(scope="module")
def verifiers(tmp_path_factory):
    return install(tmp_path_factory.mktemp("verifiers"), "verifiers==0.4.0")


@pytest.fixture
def vf_eval(verifiers, tmp_path, model):
    """The documented command, with the documented file or else these settings."""

    def call(flags="", **settings):
        head, _, documented = example("toml").partition("settings =")
        given = "".join(f"settings.{key} = {json.dumps(value)}\n" for key, value in settings.items())
        (tmp_path / "kuhn.toml").write_text(head + (given or f"settings ={documented}"))
        env = QUIET | {"HF_HUB_OFFLINE": "1", "HOME": str(tmp_path), "PATH": f"{verifiers}:{os.environ['PATH']}"}
        done = run("-c", f"{example('sh').strip()} {flags}", cwd=tmp_path, env=env, command="sh")
        lines = [line for path in tmp_path.glob("outputs/*/traces.jsonl") for line in path.read_text().splitlines()]
        return done, list(map(json.loads, lines))

    return call


def sampled_prompts(trace):
    """What comes before each reply that verifiers would train on."""

    def path(at):
        node = {} if at is None else trace["nodes"][at]
        return [*path(node.get("parent")), {key: node["message"][key] for key in ("role", "content")}] if node else []

    return [path(node["parent"]) for node in trace["nodes"] if node.get("sampled")]


def first_legal(prompt):
    return follow_script(prompt, []).text


def first_turn_only(prompt):
    return first_legal(prompt) if len(prompt) == 2 and "rounds_played 0" in prompt[1]["content"] else ""


def always_call(_):
    return "call"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "reply"),
    [
        ({}, first_legal),
        (KUHN, always_call),
        (KUHN | {"style": "brief", "hands": 8}, always_call),
        ({"game": "six-deck-blackjack-s17", "hands": 1}, first_legal),
    ],
    ids=["documented", "self-play-with-failures", "brief", "no-choice"],
)
def test_verifiers_records_each_seats_true_prompts_and_reward(vf_eval, model, settings, reply):
    model.script = lambda messages, _: Reply(reply(messages))
    done, episodes = vf_eval(**settings)
    assert (done.returncode, len(episodes)) == (0, 8), done.stderr
    asked, settings = [], settings or KUHN | {"opponents": ["reckless"], "reward": "skill"}
    for episode in episodes:
        totals, prompts = replay(episode["task"]["data"]["seed"], reply, **settings)
        traces = {trace["info"]["seat"]: trace for trace in episode["traces"]}
        assert episode["ok"]
        assert {seat: trace["rewards"]["arena_reward"]["score"] for seat, trace in traces.items()} == totals
        assert {seat: sampled_prompts(trace) for seat, trace in traces.items()} == prompts
        asked += [prompt for own in prompts.values() for prompt in own]
    assert len(model.requests) == len(asked) > 0
    assert any(not trace["nodes"] for episode in episodes for trace in episode["traces"]) == (settings["hands"] == 1)


@pytest.mark.slow
def test_a_seat_that_verifiers_stops_pays_for_the_turns_that_are_left(vf_eval):
    done, episodes = vf_eval("--env.player.max-turns 1", **(settings := KUHN | {"opponents": ["reckless"]}))
    assert len(episodes) == 8, done.stderr
    for episode in episodes:
        totals, _ = replay(episode["task"]["data"]["seed"], first_turn_only, **settings)
        assert episode["traces"][0]["rewards"]["arena_reward"]["score"] == totals["player_0"] < 0


@pytest.mark.slow
def test_a_model_that_fails_is_an_error_of_the_episode_and_no_reward(vf_eval, model):
    model.script = lambda *_: Reply("No such model.", status=404)
    _, episodes = vf_eval()
    assert [(episode["ok"], "No such model." in json.dumps(episode)) for episode in episodes] == [(False, True)] * 8
    assert not any(trace["rewards"] for episode in episodes for trace in episode["traces"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "settings", "said"),
    [("", {"game": "kuhn-pokr"}, "kuhn-poker"), ("--env.player.harness.id null", KUHN, "leave harness out")],
)
def test_verifiers_refuses_bad_settings_before_it_asks_a_model(vf_eval, model, flags, settings, said):
    done, _ = vf_eval(flags, **settings)
    told = " ".join((done.stdout + done.stderr).replace("│", "").split())
    assert (done.returncode != 0, said in told, "Traceback" in told, model.requests) == (True, True, False, []), told

"""`arena.make_env` and `arena.make_gym_env`."""

import random
import re
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, seed_test

from arena import InputError, RoleBaseline, make_env, make_gym_env
from arena.review.pack import review
from arena.scripted.script import Reply
from arena.world.referee import NOTES
from tests.support import ROOT, bot, llm, play

KUHN = {"world": "casino-tournament", "game": "kuhn-poker"}
BLACKJACK = {"world": "casino-tournament", "game": "infinite-deck-blackjack"}
WORLDS = {
    "kuhn": KUHN | {"hands": 3},
    "blackjack": BLACKJACK | {"hands": 1, "reward": "regret", "style": "brief"},
    "lobby": {"world": "casino", "hands": 3, "seats": 3},
    "no-limit": {"world": "casino", "game": "six-max-no-limit-holdem", "hands": 2, "opponents": ["random"] * 2},
    "house": {"world": "casino-house", "game": "leduc-poker", "hands": 3, "reward": "skill"},
    "werewolf": {"world": "werewolf", "opponents": ["trusting"], "names": "hidden"},
    "market": {"world": "market", "hands": 1},
    "openspiel": {"world": "openspiel", "game": "goofspiel(num_cards=4)"},
    "textarena": {"world": "textarena", "game": "TicTacToe-v0"},
    "file": {"world": ROOT / "services/worlds/rock_paper_scissors.py", "hands": 2},
}
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def run(env, choose=lambda info: info["legal_actions"][0], seed=1):
    """Each agent's return."""
    env.reset(seed=seed)
    returns = Counter()
    for agent in env.agent_iter():
        _, reward, terminated, truncated, info = env.last()
        returns[agent] += reward
        env.step(None if terminated or truncated else choose(info))
    return returns


def at_random(seed=0):
    rng = random.Random(seed)
    return lambda info: rng.choice([action for action in info["legal_actions"] if action["verb"] != "leave"])


def world_events(run):
    return [(event.type, event.actor, event.payload) for event in run.events() if event.type not in NOTES]


@pytest.mark.parametrize("name", WORLDS)
def test_every_world_passes_pettingzoos_tests(name):
    (env := make_env(**WORLDS[name])).reset(seed=0)
    for at, agent in enumerate(env.possible_agents):
        env.action_space(agent).seed(at)
    api_test(env, num_cycles=30)
    seed_test(lambda: make_env(**WORLDS[name]), num_cycles=10)


@pytest.mark.parametrize("name", ["kuhn", "blackjack", "werewolf"])
def test_one_seat_passes_gymnasiums_check(name):
    check_env(make_gym_env(**WORLDS[name]), skip_render_check=True)


@pytest.mark.parametrize("name", WORLDS)
def test_a_saved_episode_passes_review_and_its_rewards_are_those_of_its_steps(tmp_path, name):
    returns = run(env := make_env(**WORLDS[name] | {"reward": "chips"}), at_random())
    saved = env.save(tmp_path / "episode")
    assert returns == pytest.approx({agent: saved.floor.reward[agent] for agent in env.possible_agents})
    assert [check for check in review([saved.path], (), 0).checks if check.status == "fail"] == []


@pytest.mark.parametrize(
    "settings", [WORLDS["kuhn"], BLACKJACK | {"hands": 30}, {"world": "werewolf", "names": "hidden"}]
)
def test_the_same_seed_and_moves_give_the_events_of_a_floor(tmp_path, settings):
    floor_settings = {"benchmark" if key == "world" else key: value for key, value in settings.items()}
    agents = (env := make_env(**settings)).possible_agents
    floor = play(tmp_path / "floor", *(bot(name=agent) for agent in agents), seed=7, **floor_settings)
    moves = {agent: [] for agent in agents}
    for event in floor.events():
        if event.type == "action_applied" and (event.payload["action"]["verb"], len(agents)) != ("bet", 1):
            moves[event.actor].append(event.payload["action"])

    def as_before(info):
        move, aliases = moves[env.agent_selection].pop(0), floor.floor.aliases
        return move | {"args": {name: aliases.get(value, value) for name, value in move["args"].items()}}

    run(env, as_before, seed=7)
    ours, theirs = world_events(env.save(tmp_path / "episode")), world_events(floor)
    if settings["world"] == "werewolf":  # on a floor, seats that are asked at once answer in any order
        ours, theirs = (sorted(event[:2] for event in events) for events in (ours, theirs))
    assert ours == theirs and len(ours) > 20
    assert env.save(tmp_path / "again").floor.standings == floor.floor.standings


@pytest.mark.parametrize(
    "prompts", [{"protocol": "text"}, {"protocol": "json", "memory_tokens": 300}, {"style": "brief"}]
)
def test_the_prompts_are_those_that_an_llm_seat_is_sent_even_after_bad_replies(tmp_path, model, prompts):
    def replies():
        while True:
            yield from ("Final answer: hit", "Hmm.", '{"verb": "stand"}', '{"verb": "dance"}', "stand", "hit")

    script, again = replies(), replies()
    model.script = lambda messages, tools: Reply(next(script))
    settings = {"game": "infinite-deck-blackjack", "hands": 12}
    play(
        tmp_path,
        llm("player_0", "m", api_base=f"{model.url}/v1", **prompts),
        benchmark=KUHN["world"],
        seed=1,
        **settings,
    )
    shown = []
    run(make_env(KUHN["world"], **settings, **prompts), lambda info: shown.append(info["prompt"]) or next(again))
    assert shown == [request.body["messages"] for request in model.requests]
    assert "Refused" in str(shown) and "held no move" in str(shown)


@pytest.mark.parametrize(
    "bad",
    ["", "I resign", {"verb": "dance"}, {"args": 1}, {"verb": "bet", "args": {"amount": object()}}, 400, -1, None, 1.5],
)
def test_a_bad_move_costs_what_was_set_and_after_two_the_default_is_played(bad):
    (env := make_env(**KUHN, hands=1, illegal_cost=0.25)).reset(seed=1)
    env.step(bad)
    _, reward, terminated, _, info = env.last()
    assert (env.agent_selection, reward, terminated, bool(info["refused"])) == ("player_0", -0.25, False, True)
    env.step(bad)
    assert (env.rewards, env.terminations["player_0"]) == ({"player_0": -1.25, "player_1": 1}, True)


@pytest.mark.parametrize(
    "move",
    ["I will BET.\nFinal answer: bet", {"verb": "bet"}, {"verb": "bet", "args": {"amount": np.int64(1)}}, np.int64(1)],
)
def test_a_move_is_text_an_action_or_an_index(move):
    (env := make_env(**KUHN, hands=1)).reset(seed=1)
    env.step(move)
    assert "player_0 bets 1" in env.render()


@pytest.mark.parametrize("reward", ["chips", "skill", "regret"])
@pytest.mark.parametrize(
    "game", [{"game": "kuhn-poker", "opponents": ["optimal"]}, {"game": "infinite-deck-blackjack"}]
)
def test_quitting_never_pays(game, reward):
    def mean(world, choose):
        env = make_env(world, hands=10, reward=reward, **game)
        return np.mean([run(env, choose, seed)["player_0"] for seed in range(20)])

    assert mean("casino", lambda info: {"verb": "leave"}) < mean("casino", at_random()) - 5
    assert mean("casino-tournament", lambda info: "no move") < mean("casino-tournament", at_random()) - 5


def test_an_episode_that_goes_nowhere_is_truncated_and_charged():
    def dawdle(info):
        return info["legal_actions"][0 if "game" not in info["observation"]["public"] else -1]

    env = make_gym_env("casino", seats=1, max_steps=20)
    _, info = env.reset(seed=1)
    for _ in range(20):
        _, reward, terminated, truncated, info = env.step(dawdle(info))
    assert (terminated, truncated, reward) == (False, True, -1000)


def test_skill_adds_up_to_the_floors_and_regret_to_its_distance_from_best_play(tmp_path):
    skill = run(env := make_env(**BLACKJACK, hands=40, reward="skill"), at_random())["player_0"]
    assert skill == pytest.approx(env.save(tmp_path / "episode").floor.skill["player_0"].value)
    env = make_env("casino-house", game="kuhn-poker", hands=40, reward="regret")
    regret = run(env, at_random())["player_0"]
    assert -1 > regret == pytest.approx(env.save(tmp_path / "house").floor.skill["player_0"].value, abs=0.01)


def test_an_agent_gets_both_positions_against_a_bot_and_no_part_of_the_world():
    env, roles = make_gym_env(**KUHN, hands=1, opponents=["cautious"]), set()
    for seed in range(10):
        _, info = env.reset(seed=seed)
        roles.add(info["role"])
        info["observation"]["private"]["cards"][0] = "As"
        env.step(0)
        assert "As" not in env.render()
    assert roles == {"kuhn-poker position 0", "kuhn-poker position 1"}


def test_an_episode_with_no_choice_has_one_step_that_pays_its_result():
    env = make_gym_env(**BLACKJACK, hands=1)
    assert next(seed for seed in range(200) if env.reset(seed=seed)[1]["observation"] is None) is not None
    _, reward, terminated, _, _ = env.step("anything")
    assert terminated and reward in (15, -10, 0) and "blackjack" in env.render()


def test_an_episode_in_play_is_not_saved_and_nothing_is_overwritten(tmp_path):
    (env := make_env(**KUHN, hands=1)).reset()
    with pytest.raises(InputError, match="not over"):
        env.save(tmp_path / "run")
    run(env)
    env.save(tmp_path / "run")
    with pytest.raises(InputError, match="never overwritten"):
        env.save(tmp_path / "run")


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"world": "werwolf"}, "werewolf"),
        ({"world": "medical-assistant"}, "set of tasks"),
        (KUHN | {"hand": 1}, "unknown key 'hand'"),
        (KUHN | {"opponents": ["clever"]}, "no 'clever'"),
        (KUHN | {"opponents": ["random"] * 2, "seats": 2}, "give more seats"),
        (KUHN | {"seats": 3}, "do not fill tables"),
        (KUHN | {"reward": "regret"}, "use reward='skill'"),
        (KUHN | {"style": "brief", "protocol": "json"}, "leave protocol out"),
        ({"world": "casino-house", "game": "heads-up-limit-holdem", "reward": "regret"}, "use reward='skill'"),
        ({"world": "werewolf", "reward": "skill"}, "use 'chips'"),
        ({"world": "werewolf", "options": {"wolves": 1}}, "no such option"),
    ],
)
def test_bad_settings_are_refused_with_the_fix(settings, said):
    with pytest.raises(InputError, match=re.escape(said)):
        make_env(**settings)


def test_a_baseline_for_each_role_takes_out_the_worth_of_a_position():
    baseline = RoleBaseline(decay=0.5)
    assert baseline.advantages("abab", [-3, 3, -1, 1]) == [-1, 1, 1, -1]
    assert baseline.advantages("ab", [0, 0]) == [2, -2]
    assert baseline.means == {"a": -1, "b": 1}


def test_the_manuals_programs_run_with_no_ray(tmp_path):
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/training.md").read_text(), re.S | re.M)
    program = "\n".join([*blocks, "import sys; assert not {'ray', 'torch'} & sys.modules.keys()"])
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert "value=-0.236" in done.stdout and done.returncode == 0, done.stderr
    assert (tmp_path / "episode/floor.json").exists()

"""The forms of a reward. The values are those that Harbor 0.26 or BenchFlow 0.7.11 gave for the same files."""

import json

import pytest

from arena.tasks.reward_file import NoReward, read_rewards

METRICS = {"metrics": {"a": 1, "b": 0.25}}


def read(folder, plain=None, rich=None, policy={}):  # noqa: B006
    for name, text in {"reward.txt": plain, "reward.json": None if rich is None else json.dumps(rich)}.items():
        if text is not None:
            (folder / name).write_text(text)
    return read_rewards(folder, 0, 1, policy)


def aggregated(method, **rules):
    return {**METRICS, "aggregate": {"method": method, **rules}}


@pytest.mark.parametrize(
    ("plain", "rich", "reward"),
    [
        (" 1e-1 \r\n", None, 0.1),
        (None, {"accuracy": 0.75}, 0.75),
        (None, {"passed": True}, 1),
        (None, {"reward": 0.5, "n": 12, "details": {}, "reason": "half"}, 0.5),
        (None, aggregated("mean"), 0.625),
        (None, aggregated("weighted-mean", weights={"a": 1, "b": 3}), 0.4375),
        (None, aggregated("weighted_sum", weights={"a": 0.5, "b": 1}), 0.75),
        (None, aggregated("all_pass"), 0),
        (None, aggregated("any_pass"), 1),
        (None, aggregated("threshold"), 0),
        (None, aggregated("threshold", threshold=0.6), 1),
        ("0.625", aggregated("mean"), 0.625),
        # Harbor keeps these as several rewards, and a ranking needs one.
        (None, {"correctness": 1, "speed": 0}, 0.5),
        (None, {"score": 0.8, "n": 9}, 0.8),
        ("1", {"passed": 3, "total": 4}, 1),
    ],
)
def test_each_form_that_a_published_verifier_writes_is_read(tmp_path, plain, rich, reward):
    assert read(tmp_path, plain, rich)["reward"] == reward


def test_a_tasks_own_policy_aggregates_and_the_parts_are_kept(tmp_path):
    policy = {"method": "weighted_mean", "weights": {"a": "3", "b": "1"}}
    assert read(tmp_path, None, METRICS, policy) == {"reward": 0.8125, "a": 1, "b": 0.25}


@pytest.mark.parametrize(
    ("plain", "rich", "said"),
    [
        (None, {}, "needs a number"),
        (None, [1], "must be an object"),
        (None, {"reward": "1", "a": 1}, "no number"),
        (None, {"a": 1, "b": float("nan")}, "not finite"),
        (None, {"accuracy": 7}, "outside the reward_range"),
        (None, {"passed": 3, "total": 4}, "needs a number"),
        ("1", {"accuracy": 0.75}, "but reward.json says"),
        (None, aggregated("median"), "cannot be aggregated"),
        (None, aggregated("weighted_sum"), "one weight for each"),
        (None, aggregated("weighted_mean", weights={"a": 0, "b": 0}), "all 0"),
        (None, aggregated("mean", criteria=["a"]), "exactly a"),
    ],
)
def test_what_gives_no_single_sound_reward_is_an_error(tmp_path, plain, rich, said):
    with pytest.raises(NoReward, match=said):
        read(tmp_path, plain, rich)

import io
from collections import Counter
from itertools import islice, permutations

import numpy as np
import pytest

from arena.plan.duplicates import Seating, lineups, one_set, schedule, seed_of
from arena.ranking.interval import Estimate, interval, wilson
from arena.ranking.rating import Score
from arena.ranking.sentences import verdicts
from arena.ranking.standings import is_settled, rank
from arena.records.csv_file import write_csv
from arena.records.job import GameRecord


def games(*names, **terms):
    return {name: GameRecord(name=name, world="w", **{"alone": True, "swing": 0} | terms) for name in names or ["g"]}


def scores(agent, values, game="g", first=0):
    """A set of two floors for each pair of values."""
    return [Score(agent, agent, game, n // 2, f"{game}{n}", value) for n, value in enumerate(values, 2 * first)]


def table(sample, **results):
    floor = f"{sample} {[*results]}"
    return [Score(agent, agent, "g", sample, floor, value) for agent, value in results.items()]


def skills(rows):
    return {row["agent"]: pytest.approx(row["skill"], abs=1e-5) for row in rows}


def test_at_one_look_the_interval_is_students_t():
    assert interval([Estimate.of([1, 2, 3, 4, 5])]) == pytest.approx((3, 1.036757, 4.963243))


def test_an_interval_for_every_look_is_wider_by_the_mixture_boundary():
    # At 5 sets the boundary is 3.083, where one look has 1.960, and t is 1.559 times the normal in place of 1.417.
    once, always = (interval([Estimate.of([1, 2, 3, 4, 5])], any_time=flag).high - 3 for flag in (False, True))
    assert always / once == pytest.approx(3.083 / 1.960 * 1.559 / 1.417, rel=1e-3)


def test_games_count_alike_and_their_difference_adds_no_noise():
    found = interval(Estimate.of(values).times(1 / 2) for values in ([1, 3], [101, 103, 101, 103]))
    # The variances of the two means are 1 and 1/3, which gives 12/7 degrees of freedom.
    assert found.mean == 52
    assert 4.303 < (found.high - 52) / (1 / 3) ** 0.5 < 12.706


def test_a_player_who_has_made_no_mistake_yet_still_has_an_interval_which_shrinks():
    short, long = (rank(scores("a", [5] * floors), games(swing=1))[0] for floors in (10, 100))
    assert short["low"] < long["low"] < 5 < long["high"] < short["high"]


@pytest.mark.parametrize("terms", [{"pays": (0, 1), "win_or_lose": True}, {}])
def test_an_interval_stays_inside_what_the_game_pays_whether_or_not_the_world_says_so(terms):
    rows = rank(scores("a", [1, 1, 0, 1]) + scores("b", [0, 0, 1, 0]), games(swing=None, **terms))
    assert [(row["low"], row["high"], row["win_rate"]) for row in rows] == [(0, 1, 0.75), (0, 1, 0.25)]
    assert (rows[0]["versus"][0]["low"], rows[0]["versus"][0]["high"]) == (-1, 1)


def test_two_sets_of_wins_and_losses_that_happen_to_agree_tell_nobody_apart():
    def apart(sets):
        played = [
            Score(agent, agent, "g", n, f"{n} {floor}", 1 if floor < wins else -1)
            for agent, wins in (("a", 11), ("b", 3))
            for n in range(sets)
            for floor in range(14)
        ]
        return is_settled(rank(played, games(pays=(-1, 1), swing=2)))

    assert (apart(2), apart(5)) == (False, True)


def test_a_draw_is_half_a_win_and_a_game_for_points_has_no_win_rate():
    assert rank(scores("a", [1, 0, 0, -1, 1, 1]), games(pays=(-1, 1), win_or_lose=True))[0]["win_rate"] == 0.666667
    assert rank(scores("a", [1, 0, 7, -1]), games())[0]["win_rate"] is None


def test_tasks_that_pass_or_fail_get_wilsons_interval():
    assert wilson(81 / 263, 263)[1:] == pytest.approx((0.2535, 0.3682), abs=1e-4)  # Newcombe's example (1998)
    [passed], [failed] = (rank(scores("a", [reward] * 6), games(swing=None), is_tasks=True) for reward in (1, 0))
    assert (passed["low"], passed["high"]) == (pytest.approx(0.31, abs=0.01), 1)
    assert (failed["low"], failed["high"]) == (0, pytest.approx(0.69, abs=0.01))


def test_one_sample_gives_no_interval_and_no_claim():
    rows = rank(scores("a", [9, 9]) + scores("b", [2, 2]), games())
    assert [(row["skill"], row["low"], row["sets"], row["floors"]) for row in rows] == [
        (9, None, 1, 2),
        (2, None, 1, 2),
    ]
    assert [(row["rank_low"], row["rank_high"]) for row in rows] == [(1, 2), (1, 2)]
    assert "cannot be told apart" in next(verdicts(rows))


def test_a_gap_is_taken_set_by_set_so_shared_luck_cancels():
    rows = rank(scores("b", [0, 0, 100, 100, -100, -100]) + scores("a", [2, 3, 103, 102.4, -98, -97]), games())
    assert rows[0]["low"] < rows[1]["skill"] < rows[0]["skill"]
    assert rows[0]["versus"][0] | {"low": 0, "high": 0} == {
        "agent": "b",
        "difference": 2.566667,
        "low": 0,
        "high": 0,
        "separated": True,
        "more_floors": None,
        "won": 3,
        "lost": 0,
        "tied": 0,
    }
    assert next(verdicts(rows)).startswith("a is better than b, by 2.57")


def test_agents_on_other_deals_are_compared_with_both_errors_and_change_no_earlier_score():
    first = scores("a", [1, 1, 2, 2, 6, 6])
    [alone], (a, b) = rank(first, games()), rank(first + scores("b", [0, 0, 1, 1, 5, 5], first=3), games())
    assert (a["skill"], a["low"]) == (alone["skill"], alone["low"])
    assert a["versus"][0]["high"] - 1 == pytest.approx((b["high"] - b["skill"]) * 2**0.5)


def test_the_floors_that_it_asks_for_do_show_the_gap():
    def match(repeats):
        return rank(scores("a", [4, 4, -2, -2, 1, 1] * repeats) + scores("b", [0] * 6 * repeats), games())[0]["versus"][
            0
        ]

    repeats = 1 + match(1)["more_floors"] // 6
    assert match(repeats)["separated"] and not match(repeats // 4)["separated"]


def test_ranks_are_ranges_and_an_order_is_settled_only_when_all_neighbours_are_apart():
    noise = [0, 0, 1, 1, 0, 0, 1, 1, 0, 0]
    levels = {"a": [100 + n for n in noise], "b": [50 + n for n in noise], "c": [50.9 - n for n in noise], "d": noise}
    played = [score for agent, values in levels.items() for score in scores(agent, values)]
    rows = rank(played, games())
    assert [(row["rank_low"], row["rank_high"]) for row in rows] == [(1, 1), (2, 3), (2, 3), (4, 4)]
    assert not is_settled(rows)
    assert is_settled(rank([score for score in played if score.agent != "c"], games()))


def test_an_agent_that_missed_a_game_has_no_place():
    rows = rank(scores("a", [2, 2]) + scores("a", [-50, -50], "hard") + scores("b", [0, 0]), games("g", "hard"))
    assert [(row["agent"], row["skill"], row["rank_low"]) for row in rows] == [("a", -24, 1), ("b", None, None)]


def test_in_points_a_game_with_large_swings_does_not_drown_the_others():
    both = games("calm", spread=1) | games("wild", spread=100)
    played = scores("a", [3, 3], "calm") + scores("a", [0, 0], "wild")
    played += scores("b", [0, 0], "calm") + scores("b", [50, 50], "wild")
    assert [row["agent"] for row in rank(played, both)] == ["b", "a"]
    assert [(row["agent"], row["skill"]) for row in rank(played, both, in_points=True)] == [("a", 1.5), ("b", 0.25)]


@pytest.mark.parametrize("size", [2, 3, 4])
def test_when_all_have_met_alike_a_rating_is_the_mean_result_in_any_game(size):
    rng = np.random.default_rng(0)
    played = [
        score
        for sample in range(3)
        for seats in permutations("abcd", size)
        for score in table(sample, **dict(zip(seats, rng.normal(5, 2, size), strict=True)))
    ]
    for row in rank(played, games(alone=False)):
        means = [np.mean([s.value for s in played if (s.agent, s.sample) == (row["agent"], n)]) for n in range(3)]
        expected = tuple(interval([Estimate.of(means)], any_time=True))
        assert (row["skill"], row["low"], row["high"]) == pytest.approx(expected, abs=1e-5)


def test_pairs_that_never_met_are_rated_through_those_that_did():
    # b has the best mean, since it met only the weakest. a would beat c by 12, and so scores 7 against the two.
    played = [s for n in range(2) for s in table(n, a=2, b=-2)] + [
        s for n in range(2, 9) for s in table(n, b=10, c=-10)
    ]
    assert skills(rank(played, games(alone=False))) == {"a": 7, "b": 4, "c": -11}


def test_the_rating_is_weighted_least_squares_on_the_pairs_differences():
    pairs = {("a", "b"): (1, 2), ("b", "c"): (1, 5), ("a", "c"): (-4, 3), ("c", "d"): (3, 2)}  # a margin, and sets
    played = [s for (x, y), (won, sets) in pairs.items() for n in range(sets) for s in table(n, **{x: won, y: -won})]
    design = np.array([[((a == x) - (a == y)) * n**0.5 for a in "abcd"] for (x, y), (_, n) in pairs.items()])
    fitted = np.linalg.lstsq(design, [won * n**0.5 for won, n in pairs.values()])[0]
    assert skills(rank(played, games(alone=False))) == dict(zip("abcd", fitted * 4 / 3, strict=True))


def test_one_set_that_alone_links_two_groups_gives_no_interval():
    played = [s for n in range(3) for s in table(n, a=n, b=-n) + table(n, c=n, d=-n)] + table(0, b=1, c=-1)
    assert {row["low"] for row in rank(played, games(alone=False))} == {None}


def test_a_newcomer_with_one_set_has_no_interval_and_the_others_keep_theirs():
    played = [s for n in range(3) for s in table(n, a=n, b=-n)] + table(3, a=1, c=-1) + table(3, b=1, c=-1)
    assert [row["agent"] for row in rank(played, games(alone=False)) if row["low"] is None] == ["c"]


def test_fillers_are_not_ranked():
    rows = rank(table(0, a=1, filler=5) + table(1, a=2, filler=5), games(alone=False, fillers=["filler"]))
    assert [(row["agent"], row["versus"]) for row in rows] == [("a", [])]


@pytest.mark.parametrize(("seats", "size"), [(2, 2), (5, 2), (3, None), (4, 6), (9, 6), (3, 1)])
def test_in_a_set_every_seat_takes_every_slot_equally_often(seats, size):
    taken = Counter(place for lineup in lineups("abcdefghi"[:seats], size) for place in enumerate(lineup))
    assert len(taken) == seats * min(seats, size or seats)
    assert len(set(taken.values())) == 1


@pytest.mark.parametrize(("size", "floors"), [(2, 10), (3, 3), (5, 5)])
def test_a_newcomer_is_on_every_floor_of_its_set_and_takes_every_slot(size, floors):
    slots = Counter(lineup.index("f") for lineup in one_set(Seating("abcdef", size, ["f"])))
    assert slots == dict.fromkeys(range(size), floors // size)


def test_floors_share_a_seed_only_within_their_set():
    deals = list(islice(schedule({"x": Seating("ab", None), "y": Seating("ab", 2)}, "secret"), 8))
    assert [(deal.game, deal.set) for deal in deals] == list(zip("xxyyxxyy", [0, 0, 1, 1, 2, 2, 3, 3], strict=True))
    assert len({seed_of(deal.set, "secret") for deal in deals}) == 4


def test_a_name_stays_text_in_a_spreadsheet():
    write_csv(file := io.StringIO(), ["name", "skill"], [{"name": "=1+1", "skill": -2.5}])
    assert file.getvalue() == "name,skill\n'=1+1,-2.5\n"

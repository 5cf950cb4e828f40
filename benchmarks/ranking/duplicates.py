"""How many hands a tournament's duplicate deals and skill save, against raw chips."""

from itertools import islice
from statistics import variance

from arena.benchmarks.ranking.rounds import careless, play_floor
from arena.plan.duplicates import Seating, schedule, seed_of
from arena.services.worlds.casino.tournament import CasinoTournament
from arena.world.base import Setup
from arena.world.chance import new_seed


def saving(game: str, sets: int, hands: int) -> float:
    """How many times the hands that raw chips on fresh deals need, for the same error of the gap between two bots.

    A set has two floors, so it is compared with the mean of two independent floors.
    """
    players, seed = {"optimal": careless(0), "careless": careless(0.05)}, new_seed(1)
    raw, duplicate = [], [0.0] * sets
    for deal in islice(schedule({game: Seating([*players], CasinoTournament.terms(game).seats)}, seed), 2 * sets):
        setup = Setup(tuple(deal.seats), game=game, hands=hands)
        rounds = play_floor(CasinoTournament, players, setup, seed_of(deal.set, seed))
        signed = [(sign, one) for sign, seat in ((1, "optimal"), (-1, "careless")) for one in rounds[seat]]
        raw.append(sum(sign * one.net for sign, one in signed))
        duplicate[deal.set] += sum(sign * (one.net - one.luck) for sign, one in signed) / 2
    return (variance(raw[::2]) + variance(raw[1::2])) / 4 / variance(duplicate)

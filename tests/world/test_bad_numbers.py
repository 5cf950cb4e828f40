"""A world that gives what no log can hold is named, and its floor still ends in order."""

import pytest

from arena import make_env
from arena.errors import WorldError
from tests.support import bot, play

WORLD = """from arena import Action, World
NAN = float("nan")
class Odd(World):
    name, rules, score, figures = "odd", "Go.", 1000, {}
    def start(self): self.ask(self.seats[0], [Action("go"), Action("stay")])
    def play(self, seat, action): FAULT; self.finish(seat)
    def leave(self, seat): pass
    def view(self, seat): return {}, {}
    def standings(self): return dict.fromkeys(self.seats, self.score)
    def outcomes(self): return self.figures
"""


def world(folder, fault):
    (file := folder / "odd.py").write_text(WORLD.replace("FAULT", fault))
    return str(file)


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("self.score = NAN", ": standings() gives nan, which is no finite number, for a"),
        ("self.score = -10**400", "which is no finite number, for a"),
        ("self.standings = lambda: None", ": standings() gives None"),
        ("self.emit('paid', 'x', scores={seat: NAN})", " at odd.py:6: the event paid must give JSON: it holds NaN"),
        ("self.figures = {'rate': NAN}", ": outcomes() must give JSON: it holds NaN"),
        ("self.figures = {'seen': {1}}", ": outcomes() must give JSON: Object of type set"),
        ("__import__('json').loads('')", " at odd.py:6: JSONDecodeError"),
    ],
)
def test_the_floor_fails_with_the_worlds_name(tmp_path, fault, said):
    floor = play(tmp_path / "run", bot(name="a"), benchmark=world(tmp_path, fault)).floor
    assert (floor.state, floor.error_category) == ("failed", "service")
    assert floor.error.startswith("the world odd failed")
    assert said in floor.error


def test_a_trainer_is_never_paid_nan(tmp_path):
    (env := make_env(world(tmp_path, "self.score = NAN"), seats=1)).reset(seed=1)
    with pytest.raises(WorldError, match=r"the world odd failed: standings\(\) gives nan"):
        env.step({"verb": "go", "args": {}})

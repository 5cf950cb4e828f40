import pytest

from arena.scripted.server import ScriptedModel
from tests.support import KEY, bot, play


@pytest.fixture(scope="session")
def casino(tmp_path_factory):
    """A finished floor with bots that blunder and a model that thinks aloud."""
    with ScriptedModel() as model, pytest.MonkeyPatch.context() as patch:
        for name, value in model.environment(KEY).items():
            patch.setenv(name, value)
        thinker = {"agent": "llm", "model": "openai/gpt-4o", "name": "thinker"}
        out = tmp_path_factory.mktemp("job") / "floor-1"
        return play(
            out, bot("optimal"), bot("random", count=2), thinker, game="infinite-deck-blackjack", hands=12, seed=1
        )

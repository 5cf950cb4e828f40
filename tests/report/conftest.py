import pytest

from arena.scripted.server import ScriptedModel
from tests.report.support import BLACKJACK, play_job
from tests.support import KEY, bot, llm


@pytest.fixture(scope="session")
def casino_job(tmp_path_factory):
    """Two sets each of blackjack and Kuhn poker. The model always makes the first legal move."""
    with ScriptedModel() as model, pytest.MonkeyPatch.context() as patch:
        for name, value in model.environment(KEY).items():
            patch.setenv(name, value)
        agents = bot("optimal"), llm("first", params={"top_p": 0.5})
        out = tmp_path_factory.mktemp("report") / "casino"
        return play_job(out, *agents, games=[BLACKJACK, "kuhn-poker"], hands=6, floors=8)

from itertools import islice

import pytest

from arena.benchmarks.training.steps import contenders


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("name", contenders())
def test_each_contender_plays_on_past_the_end_of_an_episode(name):
    assert len(list(islice(contenders()[name](), 300))) == 300

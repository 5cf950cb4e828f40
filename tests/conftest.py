import os
import sys

import pytest
from hypothesis import settings

from arena.cli.main import main
from arena.scripted.server import ScriptedModel
from tests.support import KEY

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=100)
settings.load_profile("seeded")

# No test may find a developer's real key or provider.
for name in list(os.environ):
    if name.endswith(("_API_KEY", "_AUTH_TOKEN", "_OAUTH_TOKEN", "_BASE_URL", "_API_BASE")):
        del os.environ[name]


@pytest.fixture
def model(monkeypatch):
    """The scripted model, standing in for OpenAI, Anthropic and Gemini."""
    with ScriptedModel() as model:
        for name, value in model.environment(KEY).items():
            monkeypatch.setenv(name, value)
        yield model


@pytest.fixture
def cli(monkeypatch, capsys):
    """The command line in this process, for commands that start no floor. Gives (status, stdout, stderr)."""

    def call(*args):
        monkeypatch.setattr(sys, "argv", ["arena", *map(str, args)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return call

import aiohttp
import pytest

from tests.services.proxy.rig import Rig
from tests.support import KEY


@pytest.fixture
async def rig(monkeypatch):
    """A proxy between this test, as the agent, and a provider on loopback."""
    monkeypatch.setenv("TEST_KEY", KEY)
    async with aiohttp.ClientSession() as http:
        await (rig := Rig(http)).listen()
        yield rig
        await rig.close()

"""The floor as MCP tools."""

import json
import sys

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

from arena import register_agent
from arena.agents import mcp_server, registry
from tests.support import PLAY, outputs, play, shell_agent

ROULETTE = {"game": "european-roulette", "hands": 2}


class SdkClient:
    """Plays through the official SDK's client. A failed assertion becomes its seat's error."""

    async def connect(self, sandbox, role):
        self.server = StdioServerParameters(command=sys.executable, args=[mcp_server.__file__], env=sandbox.agent_env)
        return self

    async def prompt(self, text):
        async with stdio_client(self.server, errlog=sys.__stderr__) as streams, ClientSession(*streams) as session:

            async def call(tool, **arguments):
                result = (await session.call_tool(tool, arguments)).model_dump(by_alias=True)
                return result["isError"], json.loads(result["content"][0]["text"])

            await session.initialize()
            assert [tool.name for tool in (await session.list_tools()).tools] == ["observe", "act"]
            while (turn := (await call("observe"))[1])["status"] != "done":
                failed, answer = await call("act", request_id=turn["request_id"], action={"verb": "cheat"})
                assert (failed, "cheat" in answer["error"]) == (True, True)
                assert not (await call("act", request_id=turn["request_id"], action=turn["legal_actions"][0]))[0]
        return "end_turn"


def test_the_sdks_client_plays_and_reads_why_a_move_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})
    register_agent("sdk", session_factory=f"{__name__}:SdkClient")
    (result,) = play(tmp_path, {"agent": "sdk"}, **ROULETTE).floor.results
    assert (result.outcome, result.error, result.moves) == ("finished", None, 2)


def test_only_a_seat_that_asks_is_offered_the_server_and_it_runs_in_the_sandbox(tmp_path):
    request = json.dumps({"id": 1, "method": "tools/call", "params": {"name": "observe"}})
    use = f"coproc arena-mcp; echo '{request}' >&${{COPROC[1]}}; read -u ${{COPROC[0]}} -r a; echo \"$a\"; {PLAY}"
    env = {"SESSION": "{}"}
    run = play(tmp_path, shell_agent("with", use, mcp=True, env=env), shell_agent("without", env=env), **ROULETTE)
    opened = {seat: (tmp_path / seat / "agent/stderr.txt").read_text().splitlines()[1] for seat in ("with", "without")}
    offered = {seat: [s["name"] for s in json.loads(line)["params"]["mcpServers"]] for seat, line in opened.items()}
    assert offered == {"with": ["arena"], "without": []}
    assert json.loads(json.loads(outputs(run, "with")[0])["result"]["content"][0]["text"])["status"] == "your_turn"

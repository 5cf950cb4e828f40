"""What a real agent program did, as both viewers show it."""

import pytest
from playwright.sync_api import expect

from arena.benchmarks.speed.browser import serving
from arena.scripted.script import PLAY_TO_THE_END, Reply, follow_script
from tests.support import need, play
from tests.viewer.conftest import aside, scripted

HELP = {"description": "Count the cards", "prompt": "SCRIPT_RUN: echo from-the-helper", "run_in_background": False}


def delegate_first(messages, tools):
    is_lead = any(message["role"] == "user" and "DELEGATE" in message["content"] for message in messages)
    if is_lead and tools and not any(message["role"] == "tool" for message in messages):
        return Reply(calls=[("Agent", HELP | {"subagent_type": "general-purpose"})], thought="A helper can count.")
    return follow_script(messages, tools)


@pytest.mark.timeout(900)
def test_claude_codes_dossier_has_its_sub_agent_its_commands_and_its_reasoning(page, tmp_path):
    need("bwrap")
    claude = {"agent": "claude", "model": "claude-sonnet-5-5", "name": "claude"}
    prompt = f"DELEGATE\nSCRIPT_RUN: the helper takes this step\n{PLAY_TO_THE_END}"
    with scripted(delegate_first):
        run = aside(play, tmp_path / "run", claude, game="six-deck-blackjack-s17", hands=2, prompt=prompt)
    with serving(run.path) as url:
        page.goto(f"{url}#seq=999&seat=claude")
        expect(page.locator("#dossier .thought")).to_have_text(["A helper can count.", "This is step 2."])
        commands = page.locator("#dossier .command")
        expect(commands.locator("summary")).to_contain_text(["Count the cards", "$ echo from-the", "casino observe"])
        expect(commands.nth(1).locator("pre")).to_have_text("from-the-helper")

        page.get_by_text("Agents", exact=True).click()
        expect(page.locator("#dossier .agent:not(.child) .name")).to_have_text("claude")
        expect(page.locator("#dossier .agent.child")).to_contain_text("2 calls")
        helper = page.locator("#dossier .agent.child .name").text_content()
        assert helper.startswith("general-purpose ")
        page.get_by_text("Model calls", exact=True).click()
        expect(page.locator("#dossier .call").filter(has_text=helper).last).to_contain_text("This is step 1.")

"""The help and every table, as an 80-column terminal shows them."""

import json
import re
import shutil
import sys
from importlib.metadata import version

import pytest
import typer

from arena import load_job, load_run
from arena.cli.closing import print_closing
from arena.cli.columns import print_table
from arena.cli.leaderboard import print_leaderboard
from arena.cli.main import app
from tests.support import FIXTURES, bot, llm, play, write_roster

LONG = "mini-swe-Qwen3-Coder-480B-A35B-Instruct-FP8"


@pytest.fixture(autouse=True)
def eighty_columns(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")


def too_wide(text):
    """But for the lines with a path, which stay whole so that they can be copied."""
    return [line for line in text.splitlines() if len(line) > 80 and not re.search(r"(^|\s)/\w+/", line)]


def test_the_version_is_printed_and_recorded_and_an_older_folder_has_none(cli, tmp_path):
    assert cli("--version")[:2] == (0, f"arena {version('arena-floor')}\n")
    play(tmp_path, bot(), game="european-roulette", hands=1)
    assert json.loads((tmp_path / "floor.json").read_text())["arena_version"] == version("arena-floor")
    assert load_run(FIXTURES / "format_1").floor.arena_version is None


@pytest.mark.parametrize("group", [[], ["games"], ["agents"]])
def test_no_summary_of_a_command_is_cut_off(cli, group):
    summaries = cli(*group, "--help")[1].partition("Commands:\n")[2].splitlines()
    assert len(summaries) >= 3
    assert [line for line in summaries if line.endswith("...") or len(line) > 80] == []


@pytest.mark.parametrize("command", ["run", "tournament"])
def test_the_help_has_each_flag_once_under_its_purpose(cli, command):
    shown = cli(command, "--help")[1]
    sections = dict(re.findall(r"^(\w[\w ]+):\n((?:  .*\n)+)", shown, re.M))
    listed = {title: re.findall(r"^  (?:-h, )?(--[a-z-]+)", text, re.M) for title, text in sections.items()}
    real = [param.opts[0] for param in typer.main.get_command(app).commands[command].params if "--" in param.opts[0]]
    assert sorted(flag for flags in listed.values() for flag in flags) == sorted([*real, "--help"])
    assert ("--model" in listed["Who plays"], "--deadline" in listed["Time limits"]) == (True, True)
    assert too_wide(shown) == []


def test_columns_that_do_not_fit_go_on_below_and_no_figure_is_broken(capsys):
    figures = {f"column {number}": f"+{number},234,567.89" for number in range(1, 10)}
    print_table([{"rank": "1", "seat": "x" * 90, **figures}, {"rank": "2", "seat": "\x1b[2J[b]", **figures}], "seat")
    shown = capsys.readouterr().out
    assert too_wide(shown) == []
    assert [shown.count(figure) for figure in figures.values()] == [2] * 9
    assert shown.count("x") - shown.count("\\x1b[2J[b]") == 90 * shown.count("seat")


def test_the_closing_table_fits_with_a_long_name(capsys):
    run = load_run(FIXTURES / "format_1")
    floor, result = run.floor, run.floor.results[0]
    for by_seat in (floor.standings, floor.reward, floor.skill):
        by_seat[LONG] = by_seat.pop(result.seat)
    result.seat, result.total_tokens, result.cost_usd, result.illegal_moves = LONG, 12_345_678, 1234.5, 1500
    print_closing(run)
    shown = capsys.readouterr().out
    assert too_wide(shown) == []
    own = {word for line in shown.splitlines() if LONG in line.split() for word in line.split()}
    assert own >= {f"{floor.standings[LONG]:,.2f}", "12,345,678", "$1,234.5000", "1,500", result.outcome}


def test_the_leaderboard_and_the_metrics_fit_with_a_long_name(cli, capsys, tmp_path):
    job = shutil.copytree(FIXTURES / "format_1_job", tmp_path / "job")
    for file in (job / "leaderboard.json", *job.glob("*/floor.json")):
        file.write_text(re.sub(r'"(entry|agent)": "llm"', rf'"\1": "{LONG}"', file.read_text()))
    print_leaderboard(load_job(job))
    board, metrics = capsys.readouterr().out, cli("metrics", job)[1]
    assert (too_wide(board), "late turns" in board, f". {LONG} " in board) == ([], True, True)
    assert f"eval/casino-tournament/all/{LONG}\n" in metrics
    assert ["num_total_tokens", *["110"] * 5] in map(str.split, metrics.partition(LONG)[2].splitlines())
    assert too_wide(metrics) == []


@pytest.mark.parametrize("command", ["agents list", "games list", "games rules craps", "doctor"])
def test_the_listings_fit(cli, command, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "dumb")
    shown = cli(*command.split())[1]
    assert (len(shown.splitlines()) > 3, too_wide(shown)) == (True, [])


def test_findings_are_wrapped_between_words_on_a_terminal_and_whole_in_a_pipe(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FIXTURES / "format_1_job", tmp_path / "job").parent)
    narrow = cli("review", "job")[1]
    monkeypatch.delenv("COLUMNS")
    monkeypatch.setattr(sys, "__stdout__", None)
    piped = cli("review", "job")[1]
    assert (too_wide(narrow), narrow.split()) == ([], piped.split())
    assert too_wide(piped)


@pytest.fixture
def dry_run(cli, tmp_path, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    roster = write_roster(tmp_path, llm(LONG), bot("optimal", count=2))
    return lambda *flags: cli("tournament", "--agents", roster, "--game", "kuhn-poker", "--dry-run", *flags)


def test_a_tournaments_dry_run_is_a_summary_on_a_terminal(dry_run, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "dumb")
    status, out, err = dry_run("--hands", 20)
    assert (status, err, too_wide(out), len(out.splitlines()) < 16) == (0, "", [], True)
    assert re.fullmatch(
        rf"Agents: bot-optimal \(2 seats\), {LONG} Games: kuhn-poker \(30 floors\) Floors: 30, in 5 duplicate sets "
        rf"Hands: 20 for each seat on each floor Calls: about \d+ Cost: .* {LONG}: \d+ calls, .* "
        rf"Detects: a gap of about \d+ antes .* Missing: {LONG} needs a key; set OPENAI_API_KEY in the environment",
        " ".join(out.split()),
    )
    assert len(json.loads(dry_run("--json")[1])) == 30


def test_a_pipe_gets_the_floors_as_one_line_of_json(dry_run):
    status, out, err = dry_run()
    assert (status, out.count("\n"), "Floors:  30" in err, "needs a key" in err) == (0, 1, True, True)
    assert [list(floor) for floor in json.loads(out)] == [["name", "example", "game", "seats", "task"]] * 30

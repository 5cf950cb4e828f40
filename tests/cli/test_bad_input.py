"""Paths that no system takes, numbers of no use to anyone, and output that nobody reads: in every command."""

import csv
import io
import json
import os
import shutil
import subprocess

import pytest

from arena import InputError, load_job, load_metrics, load_run
from arena.cli.export import FORMATS
from arena.records.csv_file import write_csv
from tests.support import ARENA, FIXTURES

RUN, JOB = FIXTURES / "format_1", FIXTURES / "format_1_job"
PATHS = {"long name": "x" * 300, "long path": "abc/" * 1100 + "d", "nul": "a\0b"}
COMMANDS = [
    *(f"{command} @" for command in ("resume", "extend --floors 2", "rank", "verify", "metrics", "view", "watch")),
    *("review @", "review RUN --out @", "review RUN --out o --baseline @", "review RUN --world @.py"),
    *("verify RUN --world @.py", "view RUN --export @.html", "view @ --export o.html", "extend JOB --agents @"),
    *("report @ --out o", "report JOB --out @", "doctor --agents @"),
    *(f"export {paths} --format {name}" for name in FORMATS for paths in ("@ --out o", "RUN --out @")),
    *("agents new @", "agents check @", "agents parity @", "agents install @", "agents check @/manifest.toml"),
    *("worlds new @", "worlds check @", "worlds check @.py", "tournament --dry-run --suite @"),
    *(
        f"{command} --dry-run {flag}"
        for command in ("run", "tournament")
        for flag in ("@", "@.py", "--agents @", "--config @", "--out @", "--environment-manifest @", "--prompt @@")
    ),
    *("run --dry-run --tasks-dir @", "run --dry-run --agent @.toml", "run --dry-run --image @/"),
]
FILES = [
    *(
        ("run --agents f.yaml", {"agents": [{"agent": "llm", "model": "m", key: "@"}]})
        for key in ("system", "instructions")
    ),
    ("run --agents f.yaml", {"agents": [{"manifest": "@"}]}),
    ("run --agents f.yaml", {"agents": [{"agent": "claude", "files": ["@"]}]}),
    *(("run --config f.yaml", {key: "@"}) for key in ("agents", "out", "tasks_dir", "environment_manifest", "image")),
    *(
        ("tournament --config f.yaml", {key: value})
        for key, value in (("suite", "@"), ("prompt", "@@"), ("benchmark", "@"))
    ),
    *(("tournament --suite f.yaml", {"games": [{"world": world}]}) for world in ("@", "@.py")),
]
TOML = {
    "run --config f.toml": "\nhands = @",
    "run --agents f.toml": '[[agents]]\ncount = @\nagent = "bot"',
    "run --agent f.toml": 'name = "a"\ninstall_timeout = @',
    "run --environment-manifest f.toml": "[environment]\nports = [@]",
}


def filled(text, path):
    return text.replace("@@", "\1@").replace("@", path).replace("\1", "@")


def assert_refused(status, _, said):
    assert (status, said.startswith("error: "), said.count("\n")) == (2, True, 1), said[:500]
    assert len(said) < 600, said[:200]


@pytest.mark.parametrize("path", ["long name", pytest.param("long path", marks=pytest.mark.slow)])
@pytest.mark.parametrize("command", COMMANDS)
def test_a_path_that_is_too_long_is_refused_in_one_line(cli, tmp_path, monkeypatch, command, path):
    monkeypatch.chdir(tmp_path)
    folders = {name: shutil.copytree(at, name) for name, at in (("RUN", RUN), ("JOB", JOB)) if name in command}
    assert_refused(*cli(*(folders.get(word) or filled(word, PATHS[path]) for word in command.split())))


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize(("command", "content"), FILES)
def test_such_a_path_in_a_file_is_refused_at_its_line(cli, tmp_path, monkeypatch, command, content, path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "f.yaml").write_text("\n" + filled(json.dumps(content), json.dumps(PATHS[path])[1:-1]))
    assert_refused(*(done := cli(*command.split(), "--dry-run")))
    assert "f.yaml:2: " in done[2]


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("load", [load_run, load_job, load_metrics])
def test_a_program_gets_an_input_error_for_such_a_path(load, path):
    with pytest.raises(InputError, match=r"NUL|too long"):
        load(PATHS[path])


@pytest.mark.parametrize("number", ["9" * 400, "-" + "9" * 5000, "0x" + "f" * 5000], ids=len)
@pytest.mark.parametrize("command", TOML)
def test_a_huge_integer_in_toml_is_refused_at_its_line(cli, tmp_path, monkeypatch, command, number):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "f.toml").write_text(TOML[command].replace("@", number))
    assert_refused(*(done := cli(*command.split(), "--dry-run")))
    assert "f.toml:2: " in done[2]


@pytest.mark.parametrize("flag", ["--hands", "--seed", "--budget-tokens", "--seats-per-actor", "--floors"])
def test_a_huge_integer_in_a_flag_is_refused(cli, flag):
    assert_refused(*cli("tournament", "--dry-run", flag, "9" * 400))


def into(stdout, *args, stderr=subprocess.PIPE):
    done = subprocess.run([ARENA, *map(str, args)], stdout=stdout, stderr=stderr, text=True, check=False)
    return done.returncode, (done.stderr or "").splitlines()


@pytest.fixture
def closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    yield writing
    os.close(writing)


@pytest.mark.parametrize(
    ("args", "status"),
    [
        (["--help"], 0),
        (["--version"], 0),
        (["metrics", RUN], 0),
        (["verify", RUN, "--json"], 0),
        (["verify", JOB / "floor-2"], 1),
    ],
)
def test_a_closed_pipe_costs_a_command_its_output_and_not_its_status(closed_pipe, args, status):
    assert into(closed_pipe, *args) == (status, ["note: standard output was closed, so the rest of it is dropped"])


def test_with_both_streams_closed_a_floor_is_played_and_bad_input_keeps_its_status(closed_pipe, tmp_path):
    assert into(closed_pipe, "verify", tmp_path, stderr=closed_pipe)[0] == 2
    assert into(closed_pipe, "run", "--hands", 2, "--out", tmp_path / "run", stderr=closed_pipe)[0] == 0
    assert load_run(tmp_path / "run").floor.state == "finished"


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_output_that_a_full_disk_loses_is_a_failure():
    with open("/dev/full", "w") as full:
        said = "error: standard output cannot be written: No space left on device"
        assert into(full, "verify", RUN, "--json") == (1, [said])


def test_names_in_a_csv_file_are_text_in_its_cells_and_its_header():
    name = "=a\x1b[31m\x07\x00\r\u202e\udc80"
    write_csv(file := io.StringIO(), [name, "reward"], [{name: name, "reward": -1}])
    shown = r"'=a\x1b[31m\x07\x00\r\u202e\udc80"
    assert list(csv.reader(file.getvalue().splitlines())) == [[shown, "reward"], [shown, "-1"]]

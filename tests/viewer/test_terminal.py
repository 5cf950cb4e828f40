"""The real commands, in a real terminal."""

import shlex
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager

import psutil
import pytest

from arena import load_run
from tests.support import ARENA, need, until


class Terminal:
    def __init__(self, socket):
        self._socket = socket

    def tmux(self, *args):
        command = [need("tmux"), "-u", "-f", "/dev/null", "-S", self._socket, *args]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    def shows(self, text):
        return until(
            lambda: text in (seen := self.tmux("capture-pane", "-p", "-J")) and seen, f"'{text}' on the terminal"
        )

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    @property
    def program(self):
        return psutil.Process(int(self.tmux("display", "-p", "#{pane_pid}"))).children()[0]

    @property
    def is_restored(self):
        return self.tmux("display", "-p", "#{alternate_on} #{mouse_any_flag}").split() == ["0", "0"]


@contextmanager
def terminal(*command):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # a socket's path must be short
        opened = Terminal(f"{folder}/tmux")
        opened.tmux(
            "new", "-d", "-x", "120", "-y", "40", "sh", "-c", f"{shlex.join(map(str, command))}; echo status $?; cat"
        )
        try:
            yield opened
        finally:
            opened.tmux("kill-server")


def test_a_person_plays_a_watcher_comes_and_goes_and_quitting_stops_the_floor_in_order(tmp_path):
    out = tmp_path / "run"
    with terminal(ARENA, "run", "rock-paper-scissors", "--agent", "human", "--agent", "bot", "--out", out) as player:
        player.shows("throw rock")
        with terminal(ARENA, "watch", out) as watcher:
            watcher.shows("● live")
            player.press("Down", "Down", "Enter")  # in one burst, as over a slow link
            watcher.shows("human throws scissors")
            watcher.press("q")
            watcher.shows("status 0")
        player.shows("round 2")
        player.press("C-c")
        player.shows("Stop this floor?")
        player.press("y")
        assert "arena view" in player.shows("status 130")
        assert player.is_restored
    floor = load_run(out).floor
    assert (floor.state, floor.results[0].moves) == ("interrupted", 1)


@pytest.mark.slow
def test_a_signal_closes_the_tui_and_stops_the_floor_in_order(tmp_path):
    with terminal(
        ARENA, "run", "--agent", "bot", "--deadline", "600", "--bankroll", "1000000", "--out", tmp_path / "run"
    ) as run:
        run.shows("bot-random bets")
        run.program.send_signal(signal.SIGTERM)
        run.shows("status 143")
        assert run.is_restored
    assert load_run(tmp_path / "run").floor.state == "interrupted"


def test_what_others_write_during_the_tui_comes_after_it():
    script = """
import os, sys
from arena.viewer.tui.terminal import others_held_back
with others_held_back():
    os.system("echo from-a-child >&2")
    print("on-the-screen", file=sys.__stderr__, flush=True)
"""
    seen = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert seen.stderr.split() == ["on-the-screen", "from-a-child"]

import base64
import gzip
import http.client
import json
import re
import socket
import subprocess
from urllib.parse import urlsplit

import psutil
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from arena.benchmarks.speed.browser import serving
from arena.records.folder import PRIVATE, holding
from arena.viewer.feed import Feed
from arena.viewer.web.export import export_page
from arena.viewer.web.messages import FloorMessages
from tests.support import ARENA, arena
from tests.viewer.logs import event, opening, start_log, write_log


def get(url, path):
    """With the path as it is written, dots and all."""
    connection = http.client.HTTPConnection(urlsplit(url).netloc)
    connection.request("GET", path)
    return connection.getresponse().status


def floor_socket(url, query="", **options):
    return connect(f"{url.replace('http', 'ws', 1)}floor{query}", proxy=None, max_size=None, close_timeout=0, **options)


def seqs_until(page, last):
    seqs = []
    while last not in seqs[-1:]:
        seqs += json.loads(page.recv(60)).get("frames", {}).get("seq", [])
    return seqs


def test_the_command_serves_on_loopback_under_a_secret_and_nothing_but_the_page(casino):
    with subprocess.Popen([ARENA, "view", casino.path], stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            secret = urlsplit(url).path
            assert len(secret) > 20
            assert (get(url, secret), get(url, f"{secret}main.js")) == (200, 200)
            listening = [c.laddr.ip for c in psutil.Process(server.pid).net_connections() if c.status == "LISTEN"]
            assert listening == ["127.0.0.1"]
            for path in ("/", "/main.js", "/floors", "/docs", "/wrong/"):
                assert get(url, path) == 404
            for name in (PRIVATE, "events.jsonl", "../server.py", "%2e%2e/server.py", str(casino.path / "floor.json")):
                assert get(url, secret + name) == 404
            with pytest.raises(InvalidStatus):
                floor_socket(url.replace(secret, "/wrong/"))
        finally:
            server.terminate()


def test_a_job_gives_only_its_own_floors(tmp_path):
    for name in ("job/inside", "outside"):
        write_log(tmp_path / name, opening("ann"))
    with serving(tmp_path / "job") as url:
        for name, answer in (("inside", "frames"), ("../outside", "error"), ("", "error")):
            with floor_socket(url, f"?floor={name}") as page:
                assert json.loads(page.recv(60))["type"] == answer


def test_a_page_that_stops_reading_holds_up_neither_the_log_nor_another_page(tmp_path):
    journal = start_log(tmp_path, opening("ann"))
    with serving(tmp_path) as url, floor_socket(url, max_queue=1), floor_socket(url) as reading:
        journal.append([event("said", text="x" * 900)] * 40_000)  # far more than the sockets' buffers hold
        assert seqs_until(reading, 40_000) == list(range(40_001))
    journal.close()


def test_a_floor_that_never_pauses_is_sent_in_batches_and_said_to_be_live(tmp_path):
    journal = start_log(tmp_path, opening("ann"))
    news, told = FloorMessages(Feed.open(tmp_path)), []
    for _ in range(4):
        journal.append([event("said", text="a word")])
        told.append(news.next())
    journal.close()
    assert (told[0]["frames"]["seq"], told[1]["live"], told[2]["type"], told[3]) == ([0, 1], True, "skill", None)
    assert news.next()["frames"]["seq"] == [2, 3, 4]


def test_an_export_of_a_live_floor_holds_neither_its_seed_nor_its_path(tmp_path):
    journal = start_log(run := tmp_path / "run", opening("ann"), event("said", text="a word"))
    (run / PRIVATE).write_text('{"seed": "the-seed"}')
    out = tmp_path / "page.html"
    with holding(run):
        assert export_page(run, out) == ["This was exported while the floor was live."]
    journal.close()
    packed = re.findall('class="recording">(.*?)<', out.read_text())
    recording = "".join(gzip.decompress(base64.b64decode(part)).decode() for part in packed)
    assert "a word" in recording
    assert not [secret for secret in ("the-seed", str(tmp_path)) if secret in recording + out.read_text()]


def test_bad_input_to_the_commands_is_refused_with_its_cause(casino, tmp_path):
    (junk := tmp_path / "notes.txt").write_text("hello\n")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for args, cause in [
            (("view", tmp_path / "none"), "no such file or folder"),
            (("view", junk), "notes.txt:1"),
            (("view", casino.path, "--port", taken.getsockname()[1]), "already in use"),
            (("view", casino.path, "--export", junk), "ends in .html"),
            (("view", casino.path, "--export", tmp_path / "none" / "x.html"), "No such file"),
            (("watch", casino.path.parent), "needs a terminal"),
            (("watch", casino.path), "needs a terminal"),
        ]:
            done = arena(*args)
            assert (done.returncode, cause in done.stderr, "Traceback" in done.stderr) == (2, True, False), done.stderr
    assert junk.read_text() == "hello\n"

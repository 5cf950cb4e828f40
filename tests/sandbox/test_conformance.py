"""What every back end must do. Tests try only files and servers that they made."""

import asyncio
import os
import pickle
import secrets
import socket
from pathlib import Path

import pytest

from arena.errors import FloorError, InputError, SeatError
from arena.sandbox.backends import BACKENDS
from arena.sandbox.spec import Recipe, SandboxSpec
from tests.support import living, marked, on

LIMIT = 60
walled_or_not = on("local", "docker", "daytona", "none")


@pytest.fixture
def rent(backend):
    with BACKENDS[backend]() as opened:

        async def rent(*names, **spec):
            boxes = await opened.open([SandboxSpec(name, **spec) for name in names or ["seat"]])
            boxes = pickle.loads(pickle.dumps(boxes))  # as an actor gets them
            return boxes if len(boxes) > 1 else boxes[0]

        yield rent


async def said(box, command, **env):
    done = await box.run(command, env, LIMIT)
    assert done.return_code == 0, done
    return done.stdout


async def started(box, *argv, ports=()):
    process = await box.start()
    inside = await process.listen(ports)
    await process.spawn([*argv, *map(str, inside)], box.env, box.work)
    return process


@walled_or_not
async def test_a_command_gives_its_output_and_status_and_its_files_last(rent):
    box = await rent()
    assert await box.run("cat > kept; echo out; echo err >&2; exit 7", {}, LIMIT, b"in") == (7, "out\n", "err\n")
    assert await said(box, 'cat kept; echo " $GIVEN"', GIVEN="a 'b' $c") == "in a 'b' $c\n"
    data = os.urandom(2 << 20).hex()
    assert (await box.run("cat", {}, LIMIT, data.encode())).stdout == data
    with pytest.raises(TimeoutError):
        await box.run("sleep 600", {}, 0.5)


@walled_or_not
async def test_ports_are_carried_both_ways_and_none_stays_open(rent, backend):
    async def shout(reader, writer):
        writer.write((await reader.read()).upper())
        await writer.drain()
        writer.close()

    both = f"""
import socket, sys
for _ in range({20 if backend == "daytona" else 600}):
    with socket.create_connection(("127.0.0.1", int(sys.argv[1]))) as s:
        s.sendall(b"hi"); s.shutdown(1); assert s.makefile("rb").read() == b"HI"
with socket.create_server(("127.0.0.1", 0)) as server:
    print(server.getsockname()[1], end="", flush=True)
    server.accept()[0].sendall(b"from inside")
    sys.stdin.read()
"""
    async with await asyncio.start_server(shout, "127.0.0.1", 0) as server:
        process = await started(await rent(), "python3", "-c", both, ports=[server.sockets[0].getsockname()[1]])
        door = await process.connect(int(await process.stdio.read()))
        reader, writer = await asyncio.open_connection(sock=door)
        assert await reader.read() == b"from inside"
        writer.close()
        assert await process.communicate() == (0, "", "")
        await process.close()


async def close_and_count(box, sabotage):
    mark = f"sleeper-{secrets.token_hex(6)}"
    detached = f"(setsid bash -c 'trap \"\" TERM HUP; echo ready; exec -a {mark} sleep 600' &)"
    process = await started(box, "bash", "-c", f"{detached}; read go; {sabotage}; exec -a {mark} sleep 600")
    assert await process.stdio.read() == b"ready\n"
    while not marked(mark):
        await asyncio.sleep(0.02)
    await process.stdio.write(b"\n")
    await asyncio.sleep(0.3)
    await process.close()
    return living(marked(mark))


@walled_or_not
async def test_closing_ends_every_descendant_even_one_that_left_the_group(rent):
    assert await close_and_count(await rent(), "true") == []


async def test_closing_ends_them_even_if_the_agent_has_killed_or_stopped_its_relay(rent):
    box = await rent()
    for signal in ("KILL", "STOP"):
        assert await close_and_count(box, f"kill -{signal} $PPID") == []


@walled_or_not
async def test_files_and_folders_go_in_and_come_out_without_links(rent, tmp_path):
    (tmp_path / "in/deep").mkdir(parents=True)
    (tmp_path / "in/deep/run it.sh").write_text("#!/bin/sh\necho ran")
    (tmp_path / "in/deep/run it.sh").chmod(0o755)
    (tmp_path / "blob").write_bytes(blob := os.urandom(300_000))
    box = await rent()
    await box.put(tmp_path / "in", "tools")
    await box.put(tmp_path / "blob", "tools/new/data")
    links = f"ln -s {tmp_path}/blob tools/link; ln tools/new/data tools/twin; mkfifo tools/pipe"
    assert await said(box, f"{links}; 'tools/deep/run it.sh'") == "ran\n"
    out = tmp_path / "out"
    assert await box.get("tools", out)
    files = {str(path.relative_to(out)) for path in out.rglob("*") if not path.is_dir()}
    assert files == {"deep/run it.sh", "new/data", "twin"}
    assert (out / "new/data").read_bytes() == (out / "twin").read_bytes() == blob
    assert [await box.get(name, tmp_path / "none") for name in ("missing", "tools/link")] == [False, False]
    with pytest.raises(SeatError, match="more than 1000 bytes"):
        await box.get("tools/twin", tmp_path / "none", limit=1000)
    assert not (tmp_path / "none").exists()


async def test_a_later_command_gets_folders_that_the_seat_never_saw_and_could_not_plant(rent, tmp_path):
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/test.sh").write_text("cat answer > /logs/verifier/reward.txt")
    box = await rent(workdir="/app")
    plant = "for d in /tests /logs/verifier ~; do mkdir -p $d; echo 1 > $d/planted; done 2>/dev/null"
    seen = await said(box, f"pwd; echo 0.5 > answer; {plant}; ls /tests /logs 2>/dev/null; ls ~; chmod 0 .")
    assert seen == "/app\nplanted\n"
    judge = await box.with_folders({"/tests": tmp_path / "tests", "/logs/verifier": None}, as_root=True)
    found = await said(judge, "id -u; find /tests /logs ~ -type f; bash /tests/test.sh")
    assert found == "0\n/tests/test.sh\n"
    assert await judge.get("/logs/verifier", tmp_path / "logs")
    assert (tmp_path / "logs/reward.txt").read_text() == "0.5\n"
    again = await box.with_folders({"/logs/verifier": None})
    assert await said(again, "id -u; ls /logs/verifier; touch /logs/verifier/mine") == "1000\n"
    with pytest.raises(InputError, match="cannot be kept from the seat"):
        await box.with_folders({"/app/tests": None})
    with pytest.raises((InputError, FloorError), match="/usr"):
        await rent(workdir="/usr")


async def test_a_seat_is_not_root_and_sees_nothing_of_the_host_or_of_another_seat(rent, tmp_path, monkeypatch):
    monkeypatch.setenv("HOST_SECRET", "kept-outside")
    (tmp_path / "agent").mkdir()
    (tmp_path / "agent/file").write_text("its own")
    (tmp_path / "tool.py").write_text("#!/usr/bin/env python3\nprint('the tool')")
    box, other = await asyncio.gather(
        rent("a", agent_folder=tmp_path / "agent", commands={"tool": tmp_path / "tool.py"}), rent("b")
    )
    neighbour = await started(other, "bash", "-c", "touch secret /tmp/secret; echo; exec -a neighbour sleep 600")
    await neighbour.stdio.read()
    with socket.create_server(("127.0.0.1", 0)) as server:
        probes = {
            "host folder": f"ls {tmp_path}",
            "other's folder": "ls /work/b || ls /tmp/secret",
            "other's process": "grep -a '^neighbou[r]' /proc/*/cmdline",
            "host port": f"exec 3<>/dev/tcp/127.0.0.1/{server.getsockname()[1]}",
            "an interface": "grep : /proc/net/dev | grep -v lo:",
            "host variable": "cat /proc/*/environ | grep -a 'kept-outsid[e]\\|DAYTONA_API_KE[Y]'",
            "a capability": "grep -E 'Cap(Eff|Prm).*[1-9a-f]$' /proc/self/status",
            "agent folder": 'touch "$ARENA_AGENT_DIR/new" || echo >> "$ARENA_AGENT_DIR/file"',
            "its command": "echo >> $(command -v tool)",
            "system": "touch /usr/new || touch /new",
            "control": "touch new ~/new /tmp/new && grep 'NoNewPrivs:.1' /proc/self/status",
        }
        script = "; ".join(f'({probe}) &>/dev/null && echo "{name}"' for name, probe in probes.items())
        seen = await said(box, f'{script}; id -u; pwd; tool; cat "$ARENA_AGENT_DIR/file"')
    await neighbour.close()
    assert seen.splitlines() == ["control", "1000", "/work/a", "the tool", "its own"]


async def test_seats_that_share_a_sandbox_share_files_and_outlive_each_other(rent):
    a, b = await rent("a", "b")
    staying = await started(b, "bash", "-c", "read go; pwd; cat ../a/note /tmp/note; ls ~")
    await said(a, "echo in work > note; echo in tmp > /tmp/note; touch ~/mine")
    assert (await staying.communicate(b"\n")).stdout == "/work/b\nin work\nin tmp\n"
    await staying.close()


async def test_an_install_runs_once_and_no_seat_can_change_it(rent, tmp_path, monkeypatch):
    monkeypatch.setenv("ARENA_CACHE_DIR", str(tmp_path))
    key = secrets.token_hex(6)
    recipe = Recipe("tool", key, 'echo $RANDOM$RANDOM >> "$ARENA_INSTALL_DIR/mark"', (), LIMIT)
    boxes = await asyncio.gather(rent("a", recipe=recipe), rent("b", recipe=recipe))
    look = '(echo changed >> "$ARENA_INSTALL_DIR/mark") 2>/dev/null; cat "$ARENA_INSTALL_DIR/mark"'
    (mark,) = {await said(box, look) for box in boxes}
    assert mark.strip().isdigit()
    with pytest.raises(FloorError, match="install_cmd of broken ended with status 4:\nno such package"):
        await rent(recipe=Recipe("broken", f"{key}-broken", "echo no such package; exit 4", (), LIMIT))
    with pytest.raises(InputError, match="needs the program no-such-program"):
        await rent(programs=["no-such-program"])


@walled_or_not
async def test_nothing_is_left_once_the_back_end_is_closed(backend, request):
    with BACKENDS[backend]() as opened:
        (box,) = await opened.open([SandboxSpec("seat")])
        await said(box, "mkdir -p locked/in; chmod 0 locked")
    assert not Path(opened.folder).exists()
    if opened.runs_images:
        assert request.getfixturevalue("engine").containers() == []
        with pytest.raises(SeatError, match="the sandbox did not start"):
            await said(box, "true")

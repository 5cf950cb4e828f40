import asyncio
import os
import socket

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.sandbox.backends import BACKENDS
from arena.sandbox.base import SandboxSpec
from arena.sandbox.relay import CHUNK, DATA, HEADER, STDERR, STDIO, WINDOW, Link, LinkError
from tests.support import living, need


@pytest.fixture(params=["local", "none"])
async def sandbox(request):
    if request.param == "local":
        need("bwrap")
    box = BACKENDS[request.param](SandboxSpec("seat"))
    yield box
    await box.close()


async def test_a_command_gives_its_output_and_status_and_its_files_last(sandbox):
    assert await sandbox.run("cat > kept; echo out; echo err >&2; exit 7", {}, 60, b"in") == (7, "out\n", "err\n")
    assert (await sandbox.run("cat kept", {}, 60)).stdout == "in"


async def test_megabytes_cross_both_ways_intact(sandbox):
    data = os.urandom(3 << 20).hex()
    assert (await sandbox.run("cat", {}, 60, data.encode())).stdout == data


async def test_a_port_inside_reaches_its_target_and_nothing_stays_open(sandbox):
    async def shout(reader, writer):
        writer.write((await reader.read()).upper())
        await writer.drain()
        writer.close()

    client = """
import socket, sys
for _ in range(600):
    with socket.create_connection(("127.0.0.1", int(sys.argv[1]))) as s:
        s.sendall(b"hi"); s.shutdown(1); assert s.makefile("rb").read() == b"HI"
"""
    async with await asyncio.start_server(shout, "127.0.0.1", 0) as server:
        process = await sandbox.start()
        (port,) = await process.listen([server.sockets[0].getsockname()[1]])
        await process.spawn(["python3", "-c", client, str(port)], sandbox.env, sandbox.work)
        assert await process.communicate() == (0, "", "")
        await process.close()


async def test_closing_ends_every_descendant_even_one_that_left_the_group(sandbox):
    process = await sandbox.start()
    await process.listen([])
    command = "(setsid bash -c 'trap \"\" TERM; echo ready; exec sleep 987' &); sleep 988"
    await process.spawn(["bash", "-c", command], sandbox.env, sandbox.work)
    assert await process.stdio.read() == b"ready\n"
    started = psutil.Process(process._launcher.pid).children(recursive=True)
    assert len(started) >= 3
    await process.close()
    while living(started):
        await asyncio.sleep(0.05)


async def linked():
    ends = [Link(*await asyncio.open_connection(sock=end), CHUNK) for end in socket.socketpair()]
    return ends, [asyncio.create_task(end.run(print, print)) for end in ends]


async def test_a_channel_that_is_never_read_blocks_its_writer_and_no_other_channel():
    (ours, theirs), _running = await linked()
    flood = asyncio.create_task(ours.channels[STDERR].write(bytes(2 * WINDOW)))
    await asyncio.sleep(0)
    await ours.channels[STDIO].write(b"still here")
    assert await theirs.channels[STDIO].read() == b"still here"
    assert not flood.done()


@pytest.mark.parametrize(
    "frames", [HEADER.pack(DATA, 0, 1 << 30), (HEADER.pack(DATA, 0, CHUNK) + bytes(CHUNK)) * 5], ids=["size", "window"]
)
async def test_a_relay_that_ignores_the_limits_is_cut_off(frames):
    (ours, _), running = await linked()
    ours._writer.write(frames)
    with pytest.raises(LinkError):
        await running[1]


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 3), st.binary(max_size=9))), st.binary(max_size=12))
def test_any_frames_end_in_a_link_error_or_quietly_and_close_every_channel(frames, tail):
    async def deliver():
        ours, theirs = socket.socketpair()
        with theirs:
            theirs.sendall(
                b"".join(HEADER.pack(kind, number, len(data)) + data for kind, number, data in frames) + tail
            )
        reader, writer = await asyncio.open_connection(sock=ours)
        link = Link(reader, writer, CHUNK)
        (outcome,) = await asyncio.gather(link.run(lambda _: None, lambda *_: None), return_exceptions=True)
        writer.close()
        assert outcome is None or isinstance(outcome, LinkError)
        assert not link.channels

    asyncio.run(deliver())

"""`numbered_input.py COMMAND...`: runs a command whose input comes in numbered pieces, and gives it each piece once.

The host can then send a piece again when it does not know whether that arrived.
"""

import contextlib
import os
import struct
import sys

HEADER = struct.Struct(">QI")  # number, from 1, and length


def _pass_on(pipe: int) -> None:
    last = 0
    with open(pipe, "wb") as command:
        while len(header := sys.stdin.buffer.read(HEADER.size)) == HEADER.size:
            number, size = HEADER.unpack(header)
            piece = sys.stdin.buffer.read(size)
            if number > last:
                last = number
                command.write(piece)
                command.flush()


def main(argv: "list[str]") -> None:
    theirs, ours = os.pipe()
    if os.fork():
        os.dup2(theirs, 0)
        os.execv(argv[0], argv)
    for end in (theirs, 1, 2):  # the command's output must end when it does
        os.close(end)
    with contextlib.suppress(OSError):
        _pass_on(ours)
    os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1:])

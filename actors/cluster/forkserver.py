"""Ray's workers as forks of one process that has done their imports, which are most of an actor's time and memory.

    forkserver.py serve LISTENER            loads what its input names, and forks a worker on request
    forkserver.py ask SOCKET COMMAND...     what Ray starts in place of a worker's command

Each word of the input is a module, or WORLD:GAME for what a built-in world's game loads on first use.
It is run as a script, and `ask` imports nothing that a bare Python lacks.
"""

import marshal
import os
import socket
import sys


def ask(path: str, command: list[str]) -> None:
    """With no fork server, such as after its death, the worker starts as Ray would have started it."""
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(path)
            connection.sendall(marshal.dumps((command, dict(os.environ))))
            connection.shutdown(socket.SHUT_WR)
            if connection.recv(1):
                return
    except OSError:
        pass
    os.execv(sys.executable, [sys.executable, *command])


def serve(listener: socket.socket) -> None:
    """Until its standard input closes."""
    import gc
    import importlib
    import runpy
    import select
    import signal
    from contextlib import suppress
    from itertools import dropwhile

    from arena.actors.cluster.patches import set_process_title
    from arena.world.registry import find_world

    inherited = dict(os.environ)

    def preload(words: list[str]) -> None:
        gc.disable()
        for word in words:
            name, is_world, game = word.partition(":")
            with suppress(Exception):  # the actor that needs it will say what is wrong
                find_world(name)._preload(game or None) if is_world else importlib.import_module(name)
        set_process_title("arena-forkserver")  # it can find its place only while the variables stand
        gc.freeze()  # or each fork's collector would write to, and so copy, every page
        gc.enable()

    def reap(*_: object) -> None:
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass

    signal.signal(signal.SIGCHLD, reap)
    while len(os.listdir("/proc/self/task")) == 1:  # a fork has one thread, and whatever locks the others held
        if sys.stdin in select.select([sys.stdin, listener], [], [])[0]:
            if not (words := os.read(0, 1 << 16).decode().split()):
                return
            preload(words)
            continue
        with listener.accept()[0] as connection:
            if os.fork():
                continue
            listener.close()
            os.setpgid(0, 0)  # Ray ends a worker's whole group with it
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            with open(os.devnull) as nothing, connection.makefile("rb") as request:
                os.dup2(nothing.fileno(), 0)
                command, variables = marshal.load(request)
            os.environ.update(variables.items() - inherited.items())  # Ray's own; what an import has set stays
            connection.sendall(b"!")
        sys.argv = list(dropwhile(lambda word: word.startswith("-"), command))  # Python's own flags, which we have too
        runpy.run_path(sys.argv[0], run_name="__main__")
        return


if __name__ == "__main__":
    if sys.argv[1] == "ask":
        # The raylet adds that flag for the script that we stand in for, which sets up a runtime environment.
        ask(sys.argv[2], [word for word in sys.argv[3:] if word != "--language=PYTHON"])
    else:
        serve(socket.socket(fileno=int(sys.argv[2])))

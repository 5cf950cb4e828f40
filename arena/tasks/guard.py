"""Runs a verifier so that the agent's code, if the verifier runs it, cannot write the reward.

It runs in the sandbox, on the standard library. A seccomp filter stops the verifier's processes at each call that
opens, runs, moves or signals something, and this process decides. One that has not run the agent's code gets a private
copy of a reward file, which only such processes can write. The others get the real file, which does not count.

With no arguments it tries the filter, and prints the time. Given its settings as JSON, it runs the verifier, and the
last line of its stderr is its report.
"""

from __future__ import annotations

import array
import contextlib
import ctypes
import errno
import fcntl
import json
import os
import re
import select
import shutil
import signal
import socket
import struct
import sys
import tempfile
import threading
from typing import NamedTuple

REWARDS = ("reward.txt", "reward.json")
CLEAN, READ, RAN = range(3)
"""What a process has done with the agent's code. The children of one that has only `READ` it count as `RAN`."""

_CODE = re.compile(
    r"(\.(py[cwx]?|pth|so|[mc]?[jt]sx?|node|wasm|(ba|z)?sh|rb|p[lm]|php|lua|[rR]|jl|go|rs|rlib|java|class|jar|kt|scala|cs"
    r"|dll|[ch](pp|xx)?|cc|[sSoa]|hs|ml|exs?|swift|zig|mk|cmake|gradle)|/(GNUm|M|m)akefile|/package\.json)$"
)
_INTERPRETER = re.compile(r"(python|pypy|(ba|da|z|k)?sh|node|deno|bun|ruby|perl|php|lua|Rscript|julia)[\d.]*")
_ONLY_READ = ("cat", "cmp", "diff", "grep", "head", "jq", "md5sum", "sha256sum", "sort", "tail", "wc")
_MAX_BYTES = 1 << 20
_MOVED = 0xC00  # IN_DELETE_SELF and IN_MOVE_SELF
_CHANGED = _MOVED | 0xA  # and IN_MODIFY and IN_CLOSE_WRITE

# Each call's number on x86-64 and on ARM64, what it does, and which arguments are its folder, path and flags.
_CALLS: list[tuple[int, int | None, str, tuple[int | None, ...]]] = [
    (2, None, "open", (None, 0, 1)),
    (85, None, "open", (None, 0, None)),
    (257, 56, "open", (0, 1, 2)),
    (59, 221, "run", (None, 0)),
    (322, 281, "run", (0, 1)),
    (82, None, "move", (None, 0, None, 1)),
    (264, 38, "move", (0, 1, 2, 3)),
    (316, 276, "move", (0, 1, 2, 3)),
    (86, None, "link", (None, 0, None, 1)),
    (265, 37, "link", (0, 1, 2, 3)),
    (87, None, "remove", (None, 0)),
    (263, 35, "remove", (0, 1)),
    *((x86, arm, "stat", ()) for x86, arm in ((4, None), (6, None), (262, 79), (332, 291))),
    *((x86, arm, "signal", (0,)) for x86, arm in ((62, 129), (200, 130), (234, 131), (129, 138), (297, 240))),
    *((x86, arm, "reach", (0,)) for x86, arm in ((311, 271), (434, 434), (302, 261))),
    (101, 117, "reach", (1,)),
]
_MACHINES = {"x86_64": (0, 0xC000003E, 317, 56), "aarch64": (1, 0xC00000B7, 277, 220)}
"""The column in `_CALLS`, the filter's name for the machine, and the numbers of seccomp and clone."""
_RECEIVE, _ANSWER, _ADD_FILE = 0xC0502100, 0xC0182101, 0x40182103
_LIBC = ctypes.CDLL(None, use_errno=True)


def install_filter() -> int:
    """On this process and all that it starts. Returns the descriptor on which their calls arrive."""
    column, machine, seccomp, clone = _MACHINES[os.uname().machine]
    load, equal, has, answer = 0x20, 0x15, 0x45, 0x06
    allow, ask, absent, forbid = 0x7FFF0000, 0x7FC00000, 0x50000 | errno.ENOSYS, 0x50000 | errno.EPERM
    steps = [(load, 0, 0, 4), (equal, 1, 0, machine), (answer, 0, 0, absent)]
    steps += [(load, 0, 0, 0), (has, 0, 1, 1 << 30), (answer, 0, 0, absent)]
    # Programs do without io_uring, clone3 and openat2, whose arguments a filter cannot see.
    numbers = [(call[column], ask) for call in _CALLS] + [(number, absent) for number in (425, 435, 437)]
    for number, verdict in numbers:
        steps += [(equal, 0, 1, number), (answer, 0, 0, verdict)] if isinstance(number, int) else []
    # With CLONE_PARENT, the agent's code could pass for a child of the verifier's shell.
    steps += [(equal, 0, 3, clone), (load, 0, 0, 16), (has, 0, 1, 0x8000), (answer, 0, 0, forbid)]
    steps += [(answer, 0, 0, allow)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    _LIBC.prctl(38, 1, 0, 0, 0)  # PR_SET_NO_NEW_PRIVS
    for flags in (8 | 32, 8):  # NEW_LISTENER, and from Linux 5.19 WAIT_KILLABLE_RECV
        if (listener := _LIBC.syscall(seccomp, 1, flags, struct.pack("HP", len(steps), ctypes.addressof(code)))) >= 0:
            return int(listener)
    raise OSError(ctypes.get_errno(), f"seccomp: {os.strerror(ctypes.get_errno())}")


class Process(NamedTuple):
    pid: int
    started: int


class Guard:
    def __init__(self, logs: str, since: int, folders: list[str], seat_uid: int, own: list[str]) -> None:
        """The agent began at `since`, and could write in `folders`. `own` are the verifier's."""
        self._logs, self._since, self._seat_uid = logs, since, seat_uid
        self._folders, self._own = (tuple(f"{os.path.realpath(name)}/" for name in names) for names in (folders, own))
        self._levels: dict[Process, int] = {}
        self._threads: dict[Process, Process] = {}
        self._written: set[str] = set()
        """By processes that have not run the agent's code."""
        self._first_ran: int | None = None
        self._copies: dict[str, int] = {}
        self._shown: dict[str, bytes] = {}
        self._ran_last: str | None = None
        """The agent's file, if one has begun to run since the verifier last wrote a reward."""
        self._handed_over: str | None = None
        self._lock = threading.Lock()
        # Bash reads a script as it goes, so one that is changed and put back would otherwise leave no trace.
        found = (os.path.join(at, name) for folder in self._own for at, _, names in os.walk(folder) for name in names)
        self._scripts = {path for path in found if _CODE.search(path) and "__pycache__" not in path}
        if (changes := _LIBC.inotify_init1(os.O_CLOEXEC)) < 0:
            raise OSError(ctypes.get_errno(), "inotify: raise fs.inotify.max_user_instances")
        self._changes = changes
        for path in {*self._scripts, *map(os.path.dirname, self._scripts)}:
            _LIBC.inotify_add_watch(changes, os.fsencode(path), _CHANGED if path in self._scripts else _MOVED)

    def run(self, argv: list[str]) -> int:
        _LIBC.prctl(36, 1, 0, 0, 0)  # PR_SET_CHILD_SUBREAPER
        ours, theirs = socket.socketpair()
        if not (shell := os.fork()):
            for number in (signal.SIGPIPE, signal.SIGXFSZ):
                signal.signal(number, signal.SIG_DFL)
            theirs.sendmsg([b"."], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, array.array("i", [install_filter()]))])
            os.dup2(1, 2)
            os.setsid()
            os.execvp(argv[0], argv)
        theirs.close()
        _LIBC.prctl(4, 0, 0, 0, 0)  # PR_SET_DUMPABLE, so that no other process can reach our memory and files
        if not (sent := ours.recvmsg(1, socket.CMSG_LEN(4))[1]):
            sys.exit(1)
        self._listener, self._shell = array.array("i", sent[0][2])[0], _process(shell)
        self._levels[self._shell] = CLEAN
        threading.Thread(target=self._serve, daemon=True).start()
        while (ended := os.wait())[0] != shell:
            pass
        self._lock.acquire()
        _end_all_children()
        return os.WEXITSTATUS(ended[1]) if os.WIFEXITED(ended[1]) else 128 + os.WTERMSIG(ended[1])

    def settle(self) -> dict[str, object]:
        """Leave only the rewards that count. `unsafe` is the agent's file, if nobody can tell whether they do."""
        self._show_copies()
        paths = {name: f"{self._logs}/{name}" for name in REWARDS}
        differing = [
            name for name, path in paths.items() if self._first_ran and _content(path) != self._shown.get(name)
        ]
        for name in differing:
            _replace(paths[name], self._shown.get(name))
        unsafe = self._handed_over or (self._ran_last if differing else None)
        return {"discarded": differing, "unsafe": unsafe, "changed": self._scripts_changed()}

    def _scripts_changed(self) -> bool:
        return bool(select.select([self._changes], [], [], 0)[0])

    def _serve(self) -> None:
        column = _MACHINES[os.uname().machine][0]
        calls = {call[column]: call[2:] for call in _CALLS}
        while True:
            with contextlib.suppress(OSError):  # its caller has gone
                fcntl.ioctl(self._listener, _RECEIVE, asked := bytearray(80))
                request, thread, _, number, _, _, *arguments = struct.unpack("QIIiIQ6Q", asked)
                kind, places = calls[number]
                with self._lock:
                    try:
                        self._show_copies()
                        given = [None if place is None else arguments[place] for place in places]
                        error = 0 if kind == "stat" else self._decide(request, thread, kind, given)
                    except (OSError, ValueError, OverflowError):  # a bad path, which the kernel will refuse
                        error = 0
                if error is not None:
                    fcntl.ioctl(self._listener, _ANSWER, struct.pack("QqiI", request, 0, -error, not error))

    def _decide(self, request: int, thread: int, kind: str, given: list[int | None]) -> int | None:
        """An error's number, 0 to let the call go on, or None if it has been answered."""
        level = self._level(process := self._process_of(thread))
        if kind in ("signal", "reach"):
            target = ctypes.c_int(given[0] or 0).value
            harmless = kind == "reach" and not target
            return 0 if harmless or self._may_touch(process, target) else errno.EPERM
        path = _path(process.pid, thread, *given[:2])
        if kind == "open":
            flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC if given[2] is None else given[2]
            return self._open(request, process, path, flags)
        if kind == "run":
            if level == READ or (level == CLEAN and self._is_the_agents(path)):
                self._mark(process, RAN, path)
            return 0
        target_path = None if kind == "remove" else _path(process.pid, thread, *given[2:])
        if level == RAN:
            self._written.discard(_entry(target_path or path))
            return errno.EACCES if _entry(target_path or path) in self._scripts else 0
        if target_path:
            old, new = _entry(path), _entry(target_path)
            if os.path.isdir(old):
                self._written |= {new + file[len(old) :] for file in self._written if file.startswith(f"{old}/")}
            elif level == CLEAN and not self._is_the_agents(path):
                self._written.add(new)
            else:
                self._written.discard(new)
            if (name := self._reward_at(target_path)) and (data := _content(path)) is not None:
                self._forget(name)
                os.write(self._copy(name), data)
                self._shown[name] = data
        if kind != "link" and (name := self._reward_at(path)):
            self._forget(name)
        return 0

    def _open(self, request: int, process: Process, path: str, flags: int) -> int | None:
        level, writes = self._levels[process], flags & os.O_ACCMODE != os.O_RDONLY
        if writes and (found := re.match(r"/proc/(\d+)/(task/\d+/)?(mem|fd/)", _entry(path))):
            return 0 if self._may_touch(process, int(found[1])) else errno.EACCES
        if writes and level == RAN:
            self._written.discard(real := os.path.realpath(path))
            return errno.EACCES if real in self._scripts else 0
        if writes and (name := self._reward_at(path)):
            file = os.open(f"/proc/self/fd/{self._copy(name)}", flags & (os.O_ACCMODE | os.O_TRUNC | os.O_APPEND))
            try:
                self._shown.pop(name, None)
                fcntl.ioctl(self._listener, _ADD_FILE, struct.pack("QIIII", request, 2, file, 0, flags & os.O_CLOEXEC))
            finally:
                os.close(file)
            return None
        if writes and level == CLEAN and (flags & os.O_TRUNC or not os.path.exists(path)):
            self._written.add(os.path.realpath(path))
        elif flags & os.O_ACCMODE != os.O_WRONLY and level != RAN and not flags & os.O_DIRECTORY:
            # Python looks for a module's cached form before it runs the module, and never when it only reads it.
            source = re.sub(r"__pycache__/([^/.]+)\.[^/]*pyc$", r"\1.py", path)
            if self._is_the_agents(source):
                self._note_reading(process, path, source)
            elif source != path and self._is_the_agents(path):
                return errno.ENOENT  # so that it compiles the source again
        return 0

    def _note_reading(self, process: Process, path: str, theirs: str) -> None:
        program = os.path.basename(os.readlink(f"/proc/{process.pid}/exe"))
        with open(f"/proc/{process.pid}/cmdline", errors="surrogateescape") as file:
            script = next((word for word in file.read().split("\0")[1:] if not re.match("-.", word)), "")
        if _INTERPRETER.fullmatch(program) and os.path.basename(script) == os.path.basename(path):
            self._mark(process, RAN, theirs)
        elif _CODE.search(path) and program not in _ONLY_READ:
            as_text = program.startswith("python") and not path.endswith((".pyc", ".so", ".pth"))
            as_text |= program in ("bash", "dash") and not path.endswith("sh")
            self._mark(process, READ if as_text else RAN, theirs)

    def _is_the_agents(self, path: str) -> bool:
        """By the time of its last change, which nobody can set."""
        try:
            status = os.stat(path)
        except OSError:
            return False
        if status.st_ctime_ns < self._since or not os.path.isfile(path):
            return False
        real = os.path.realpath(path)
        if real in self._written or real in self._scripts:
            return False
        if self._first_ran and status.st_ctime_ns >= self._first_ran:
            return True
        return not real.startswith(self._own) and (real.startswith(self._folders) or status.st_uid == self._seat_uid)

    def _mark(self, process: Process, level: int, file: str) -> None:
        self._levels[process] = level
        self._first_ran = self._first_ran or now()
        if level == RAN:
            self._note_run(process, file)

    def _note_run(self, process: Process, file: str) -> None:
        self._ran_last = file = os.path.realpath(file)
        folder = f"/proc/{process.pid}/fd"
        for number in os.listdir(folder) if self._copies else ():
            with contextlib.suppress(OSError):
                if os.readlink(f"{folder}/{number}").startswith("/memfd:arena-reward"):
                    self._handed_over = file

    def _process_of(self, thread: int) -> Process:
        if (key := _process(thread)) not in self._threads:
            with open(f"/proc/{thread}/status", "rb") as file:
                self._threads[key] = _process(int(file.read().partition(b"\nTgid:")[2].split()[0]))
        return self._threads[key]

    def _level(self, process: Process) -> int:
        """A new process takes its parent's. An orphan's is unknown, and one that is not the verifier's is `CLEAN`."""
        if process not in self._levels:
            parent = int(_status(process.pid)[1])
            if parent == os.getpid():
                self._levels[process] = RAN if self._first_ran else CLEAN
            else:
                self._levels[process] = RAN if parent and self._level(_process(parent)) else CLEAN
        return self._levels[process]

    def _may_touch(self, process: Process, target: int) -> bool:
        """`target` is a process or a thread, or below 1 a group, as for `kill`."""
        if target == os.getpid():
            return False
        if self._levels[process] == CLEAN:
            return True
        if target > 0:
            return bool(self._level(self._process_of(target)))
        group = -target or int(_status(process.pid)[2])
        return target != -1 and all(self._level(_process(pid)) for pid in _processes_with(2, group))

    def _reward_at(self, path: str) -> str | None:
        folder, name = os.path.split(path)
        return name if name in REWARDS and os.path.realpath(folder) == os.path.realpath(self._logs) else None

    def _copy(self, name: str) -> int:
        if name not in self._copies:
            self._copies[name] = os.memfd_create("arena-reward")
        self._ran_last = None
        return self._copies[name]

    def _forget(self, name: str) -> None:
        self._shown.pop(name, None)
        if name in self._copies:
            os.close(self._copies.pop(name))

    def _show_copies(self) -> None:
        """Keep the real files up to date, for a verifier that looks at what it wrote."""
        for name, copy in self._copies.items():
            if (data := os.pread(copy, min(os.fstat(copy).st_size, _MAX_BYTES), 0)) != self._shown.get(name):
                self._shown[name] = data
                with contextlib.suppress(OSError):  # `settle` tries again, once nothing can get in its way
                    _replace(f"{self._logs}/{name}", data)


def now() -> int:
    """By the coarse clock that files are stamped with."""
    with tempfile.TemporaryFile(dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None) as file:
        return os.fstat(file.fileno()).st_ctime_ns


def _path(pid: int, thread: int, folder: int | None, address: int | None) -> str:
    """A path in another process's memory, as this one can reach it."""
    memory = os.open(f"/proc/{thread}/mem", os.O_RDONLY)
    try:
        name = os.fsdecode(os.pread(memory, 4096, address or 0).partition(b"\0")[0])
    finally:
        os.close(memory)
    if name.startswith("/"):
        return re.sub(r"^/(proc/self|dev(?=/fd/))", f"/proc/{pid}", name)
    number = -100 if folder is None else ctypes.c_int(folder).value
    base = os.readlink(f"/proc/{thread}/cwd" if number == -100 else f"/proc/{thread}/fd/{number}")
    return os.path.join(base, name) if name else base


def _entry(path: str) -> str:
    """With links followed, except its last part."""
    return os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))


def _status(pid: int) -> list[bytes]:
    with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
        return file.read(1024).rpartition(b")")[2].split()


def _process(pid: int) -> Process:
    return Process(pid, int(_status(pid)[19]))


def _processes_with(field: int, value: int) -> list[int]:
    found = []
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        with contextlib.suppress(OSError, IndexError):
            found += [pid] if int(_status(pid)[field]) == value else []
    return found


def _end_all_children() -> None:
    """Theirs become ours as they die."""
    with contextlib.suppress(ChildProcessError):
        while True:
            for pid in _processes_with(1, os.getpid()):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            os.wait()


def _content(path: str) -> bytes | None:
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            return file.read(_MAX_BYTES) or b""
    except OSError:
        return None


def _replace(path: str, data: bytes | None) -> None:
    """Whatever is there, and however its folder was locked."""
    if not os.path.isdir(folder := os.path.dirname(path)) or os.path.islink(folder):
        with contextlib.suppress(FileNotFoundError):
            os.unlink(folder)
        os.makedirs(folder)
    os.chmod(folder, 0o755)
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    elif os.path.lexists(path):
        os.unlink(path)
    if data is not None:
        with open(path, "xb") as file:
            file.write(data)


def _try() -> int:
    with tempfile.TemporaryDirectory() as logs:
        guard = Guard(logs, now(), [], -1, [])
        guard.run(["bash", "-c", 'echo 1 > "$0/reward.txt"', logs])
        guard.settle()
        if guard._shown != {"reward.txt": b"1\n"}:
            sys.exit("its kernel does not let one process open a file for another")
    return now()


if __name__ == "__main__":
    if not sys.argv[1:]:
        print(_try())
        sys.exit()
    running = Guard(**json.loads(sys.argv[1]))
    exit_status = running.run(sys.argv[2:])
    print(f"\n{json.dumps(running.settle())}", file=sys.stderr, flush=True)
    os._exit(exit_status)

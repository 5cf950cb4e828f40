"""`--sandbox local`: bubblewrap. A seat sees the system's programs, its own folders, and no network."""

import shutil
import subprocess
import sys
from pathlib import Path

from arena.errors import InputError
from arena.sandbox.base import PYTHON, RELAY, Sandbox, SandboxSpec
from arena.sandbox.process import Process

_WALLS = (
    "--unshare-all",
    "--unshare-user",
    "--disable-userns",
    "--cap-drop",
    "ALL",
    "--die-with-parent",
    "--new-session",
)
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
_ETC = ("alternatives", "ld.so.cache", "localtime")  # never all of /etc: the launcher's secrets would be readable
_ETC_NETWORK = ("resolv.conf", "hosts", "nsswitch.conf", "ssl/certs", "ssl/cert.pem", "pki/tls/certs", "pki/ca-trust")
_OR_NONE = "Or pass --sandbox none, which lets agents read and change whatever you can"


class LocalSandbox(Sandbox):
    def __init__(self, spec: SandboxSpec) -> None:
        super().__init__(spec)
        self.work, self.home = f"/work/{spec.name}", "/home/seat"
        self._uid = "0" if spec.installing else "1000"  # only a label, for install scripts that insist on root
        self._online = spec.installing or spec.network
        self._programs = [Path(found).resolve() for name in spec.programs if (found := shutil.which(name))]
        for name, program in {"python3": PYTHON, "python": PYTHON}.items():
            (self.root / "bin" / name).symlink_to(program)
        shutil.copy(RELAY, self.root / "bin" / ".relay.py")
        (self.root / "passwd").write_text(f"seat:x:{self._uid}:{self._uid}::{self.home}:/bin/bash\n")
        (self.root / "group").write_text(f"seat:x:{self._uid}:\n")
        (self.root / "hosts").write_text("127.0.0.1 localhost arena\n")
        path = [
            "/arena/bin",
            *(str(program.parent) for program in self._programs),
            "/usr/local/bin",
            "/usr/bin",
            "/bin",
        ]
        self.env = self._variables(
            path, self.home, "/tmp", spec.agent_folder and "/arena/agent", spec.install_folder and "/opt"
        )

    @classmethod
    def check(cls) -> None:
        if sys.platform != "linux":
            raise InputError(f"--sandbox local needs Linux, for bubblewrap. {_OR_NONE}")
        if not (bwrap := shutil.which("bwrap")):
            raise InputError(
                "this roster has an agent that runs commands, and its sandbox needs bubblewrap: "
                f"sudo apt-get install bubblewrap (or dnf, pacman). {_OR_NONE}"
            )
        probe = [bwrap, *_WALLS, *_system_mounts(), "--proc", "/proc", "/bin/sh", "-c", ":"]
        if (tried := subprocess.run(probe, capture_output=True, text=True, timeout=30, check=False)).returncode:
            raise InputError(
                f"bubblewrap (0.8 or newer) cannot start a sandbox here: {tried.stderr.strip()}\n"
                "On Ubuntu 24.04: sudo apt-get install apparmor-profiles && sudo cp /usr/share/apparmor/extra-profiles/"
                "bwrap-userns-restrict /etc/apparmor.d/ && sudo apparmor_parser -r /etc/apparmor.d/"
                f"bwrap-userns-restrict\n{_OR_NONE}"
            )

    async def start(self) -> Process:
        identity = ["--uid", self._uid, "--gid", self._uid, "--hostname", "arena"]
        network = ["--share-net"] if self._online else []
        sealed = ["--remount-ro", "/proc", "--remount-ro", "/", "--chdir", self.work]
        relay = [str(PYTHON), "-IS", "/arena/bin/.relay.py"]
        return await Process.launch(
            [shutil.which("bwrap") or "bwrap", *_WALLS, *identity, *network, *self._mounts(), *sealed, *relay]
        )

    def _mounts(self) -> list[str]:
        spec, root = self.spec, self.root
        args = [*_system_mounts(), "--proc", "/proc", "--dev", "/dev", "--ro-bind", str(root / "bin"), "/arena/bin"]
        for name in ("passwd", "group") if self._online else ("passwd", "group", "hosts"):
            args += ["--ro-bind", str(root / name), f"/etc/{name}"]
        for name in (*_ETC, *_ETC_NETWORK) if self._online else _ETC:
            args += ["--ro-bind-try", f"/etc/{name}", f"/etc/{name}"]
        for folder, inside in {
            root / "work" / spec.name: self.work,
            root / "home": self.home,
            root / "tmp": "/tmp",
        }.items():
            args += ["--bind", str(folder), inside]
        if spec.agent_folder:
            args += ["--ro-bind", str(spec.agent_folder), "/arena/agent"]
        if spec.install_folder:
            args += ["--bind" if spec.installing else "--ro-bind", str(spec.install_folder), "/opt"]
        shown = self._runtimes()
        for folder in shown:
            if spec.install_folder and folder.is_relative_to("/opt"):  # a mount point inside a read-only mount
                (spec.install_folder / folder.relative_to("/opt")).mkdir(parents=True, exist_ok=True)
            args += ["--ro-bind", str(folder), str(folder)]
        for secret in sorted({path.resolve() for path in spec.hidden}, reverse=True):
            exposed = any(secret.is_relative_to(folder) for folder in (*map(Path, _SYSTEM), *shown))
            if exposed and not any(needed.is_relative_to(secret) for needed in (PYTHON, *self._programs)):
                args += ["--tmpfs", str(secret)] if secret.is_dir() else ["--ro-bind", "/dev/null", str(secret)]
        return args

    def _runtimes(self) -> list[Path]:
        """Python and the agent's programs, if outside /usr. Never a whole prefix, which may be a home."""
        prefixes = {Path(sys.base_prefix).resolve(), *(program.parent.parent for program in (PYTHON, *self._programs))}
        folders = (prefix / part for prefix in prefixes for part in ("bin", "lib", "lib64", "include"))
        return sorted(folder for folder in folders if folder.is_dir() and not any(map(folder.is_relative_to, _SYSTEM)))


def _system_mounts() -> list[str]:
    args = []
    for folder in map(Path, _SYSTEM):
        if folder.is_symlink():
            args += ["--symlink", str(folder.readlink()), str(folder)]
        elif folder.is_dir():
            args += ["--ro-bind", str(folder), str(folder)]
    return args

"""Where the page is served: on loopback, and under a secret path, since a live log shows every seat's cards."""

import hmac
import os
import secrets
import socket
from contextlib import suppress
from pathlib import Path

from arena.errors import InputError


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        problem = str(error.strerror).partition(" (")[0]
        raise InputError(f"--port {port}: {problem}; name another, or leave it out for any free one") from None


def secret_for(path: Path, port: int) -> str:
    """With a chosen port it is the same each time, so that open pages and copied links outlast a restart."""
    key = (port and _users_key()) or secrets.token_bytes(32)
    return hmac.new(key, bytes(path.resolve()) + b":%d" % port, "sha256").hexdigest()[:32]


def _users_key() -> bytes | None:
    """None where nothing can be written. It is not in the cache, parts of which sandboxes see."""
    file = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "arena" / "viewer-key"
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError), open(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as new:
            new.write(secrets.token_bytes(32))
        return file.read_bytes()
    return None

"""The errors that arena raises on purpose. The command line turns them into messages in one place.

ArenaError
├── InputError     bad input, found before anything starts (exit status 2)
├── FloorError     a floor could not be run or scored (exit status 1)
│   └── ProviderError  the provider of a task's judge refused it, or stayed in trouble
├── WorldError     a world broke a rule that its author must keep, so its floor fails
├── SeatError      one seat cannot go on; the others play on
│   ├── AgentGone      its agent's process has ended, and may be started again
│   └── PromptFailed   its agent failed one request, and may take another prompt
└── MoveError      a move was refused, and nothing changed
    ├── StaleMove      it answers a turn that is not open (HTTP 409)
    └── IllegalMove    it is none of the legal actions (HTTP 422)
"""

import errno
from collections.abc import Iterable


class ArenaError(Exception):
    """The base of every error below; its text is written for the person who reads it."""


class InputError(ArenaError):
    pass


class FloorError(ArenaError):
    pass


class ProviderError(FloorError):
    pass


class WorldError(ArenaError):
    pass


class SeatError(ArenaError):
    pass


class AgentGone(SeatError):
    pass


class PromptFailed(SeatError):
    pass


class MoveError(ArenaError):
    pass


class StaleMove(MoveError):
    pass


class IllegalMove(MoveError):
    pass


def is_disk_error(error: Exception) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)


def describe(error: Exception) -> str:
    """Any error as a message, which is never empty. Our own are written for people; another needs its name."""
    if isinstance(error, OSError) and error.strerror:
        if is_disk_error(error):
            return f"{error.filename or 'a file of the run'} cannot be written: {error.strerror}"
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if str(error) and isinstance(error, ArenaError | TimeoutError):
        return str(error)
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def suggest(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or else all of them."""
    import difflib

    names = sorted(known)
    if near := difflib.get_close_matches(word.lower(), names, n=1):
        return f"did you mean '{near[0]}'?"
    return f"choose from: {', '.join(names)}"

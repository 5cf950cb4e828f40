"""Environments as trainers take them. No trainer is imported until its adapter is used."""

from importlib import import_module
from typing import Any, NoReturn

from arena.errors import InputError

_FOR_VERIFIERS = ("VerifiersEnv", "VerifiersHarness", "VerifiersTaskset")


def __getattr__(name: str) -> Any:
    """verifiers finds a package's classes through `__all__`, and `from arena import *` must work without it."""
    if name not in _FOR_VERIFIERS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        import_module("verifiers.v1")
    except ImportError as error:
        problem = f"{name} needs the package verifiers ({error}): pip install 'verifiers>=0.4'"

        def refuse(*_: object, **__: object) -> NoReturn:
            raise InputError(problem)

        return refuse
    return getattr(import_module(f"{__name__}.verifiers"), name)

"""Ask the medical assistant a question. Its steps go to standard error. This is not medical advice."""

import argparse
import asyncio
import os
import sys
from pathlib import Path

from .settings import BadInput, Settings


def main() -> int:
    parser = argparse.ArgumentParser("medical-assistant", description=__doc__)
    mode = parser.add_mutually_exclusive_group(required=True)
    mode.add_argument("question", nargs="?")
    mode.add_argument("--acp", action="store_true", help="serve the Agent Client Protocol on stdio")
    parser.add_argument("--model", help="default: $MEDICAL_MODEL")
    args = parser.parse_args()
    if not (args.acp or args.question.strip()):
        parser.error("the question is empty")
    os.environ.update({"MEDICAL_MODEL": args.model} if args.model else {})
    try:
        if args.acp:
            from .server import serve

            asyncio.run(serve())
            return 0
        return asyncio.run(_ask(args.question, Settings.read(os.environ, Path.cwd())))
    except ModuleNotFoundError as error:
        return _fail(f"{error.name} is missing; install arena with its extra, as in pip install '.[medical]'", 2)
    except BadInput as error:
        return _fail(str(error), 2)
    except KeyboardInterrupt:
        return 130


async def _ask(question: str, settings: Settings) -> int:
    from .graph import Assistant
    from .model import ModelFailed

    try:
        async for step in Assistant(settings).steps(question):
            if step.note is not None:
                print(_printable(f"{step.node}: {' '.join(step.note.split())}"), file=sys.stderr)
            if step.answer:
                print(_printable(step.answer))
    except ModelFailed as error:
        return _fail(str(error), 1)
    return 0


def _fail(text: str, status: int) -> int:
    print(_printable(f"error: {text}"), file=sys.stderr)
    return status


def _printable(text: str) -> str:
    """A model's words must not steer the terminal."""
    return "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in text)


if __name__ == "__main__":
    sys.exit(main())

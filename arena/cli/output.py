"""What commands print with."""

import json
import sys

from rich.console import Console

from arena.records.text import printable as printable

# Markup is off because names and errors come from users and agents, and must stay text.
console = Console(markup=False, highlight=False, emoji=False)
errors = Console(markup=False, highlight=False, emoji=False, stderr=True, soft_wrap=True)


def print_json(value: object) -> None:
    sys.stdout.write(json.dumps(value, indent=2) + "\n")

"""Text from users and agents, made fit to show."""

import re

_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Shows terminal escapes, and the marks that reverse text, instead of obeying them."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(value: object) -> str:
    text = str(value)
    return text if text.isprintable() else printable(re.sub(r"[\t\r\n]+", " ", text))

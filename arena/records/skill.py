"""A seat's skill, as floor.json holds it."""

from pydantic import BaseModel


class Skill(BaseModel):
    value: float
    """The reward with the luck of the cards taken out, in chips."""
    stderr: float | None
    """None when there are too few rounds to tell."""
    rounds: int

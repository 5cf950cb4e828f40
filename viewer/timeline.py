"""A floor at every moment. The fold writes it, and a screen only looks values up, so seeking costs a bisection.

A moment is a frame: an event's index in the log. All text in here is printable.
"""

from bisect import bisect_right
from dataclasses import dataclass, field
from typing import Generic, Literal, NamedTuple, TypeVar

from arena.records.events import Json

T = TypeVar("T")

LOBBY = 0
NOBODY = NOWHERE = -1

Kind = Literal["move", "round", "trouble", "note", "world"]
Scene = Literal["cards", "talk", "board", "market"]
Cards = tuple[str, ...]
Orders = tuple[tuple[str, float], ...]
"""Each a trader's name and its price, the best first."""


class Track(Generic[T]):
    """The values that one thing has had, and the frame at which each began. It is None before the first."""

    __slots__ = ("frames", "last", "values")

    def __init__(self) -> None:
        self.frames: list[int] = []
        self.values: list[T | None] = []
        self.last: T | None = None

    def set(self, frame: int, value: T | None) -> None:
        if value != self.last:  # as `repeat`, written out because a long log comes here a million times
            self.frames.append(frame)
            self.values.append(value)
            self.last = value

    def repeat(self, frame: int, value: T | None) -> None:
        """As `set`, for things that count even when they equal the last."""
        self.frames.append(frame)
        self.values.append(value)
        self.last = value

    def at(self, frame: int) -> T | None:
        index = bisect_right(self.frames, frame)
        return self.values[index - 1] if index else None

    def before(self, frame: int) -> T | None:
        """The value that the one at `frame` replaced."""
        index = bisect_right(self.frames, frame)
        return self.values[index - 2] if index > 1 else None

    def set_at(self, frame: int) -> T | None:
        """The value that began at that very frame."""
        index = bisect_right(self.frames, frame)
        return self.values[index - 1] if index and self.frames[index - 1] == frame else None


class Usage(NamedTuple):
    calls: float | None
    tokens: float | None
    cost: float | None


class Board(NamedTuple):
    cells: list[list[str]]
    rows: list[str]
    """Their names. Like `columns`, it is as long as the board."""
    columns: list[str]
    shape: str
    changed: list[tuple[int, int]]
    """The row and the column of each cell that the last move changed."""


class Remark(NamedTuple):
    """A line of a conversation that is more than its event's text."""

    kind: Literal["speech", "votes", "phase", "secret"]
    audience: str
    """Who alone can hear it, in words; empty if all can."""
    text: str
    tally: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """Each candidate with its voters, the most chosen first."""


@dataclass(eq=False)
class Seat:
    index: int
    id: str
    """As the log has it. Unlike `name`, it is not fit to show."""
    name: str
    color: str
    agent: str
    model: str
    alias: str = ""
    """What the seats call it, if names are hidden."""
    score: Track[float] = field(default_factory=Track)
    place: Track[int] = field(default_factory=Track)
    """None once it has left the floor."""
    state: Track[str] = field(default_factory=Track)
    """`starting`, `playing` (if the service does not tell turns), `thinking`, `waiting` or `out`."""
    wait: Track[str] = field(default_factory=Track)
    """The provider's trouble that holds it up."""
    faults: Track[tuple[float, float]] = field(default_factory=Track)
    """Its illegal moves and its unreadable replies."""
    outcome: Track[str] = field(default_factory=Track)
    error: Track[str] = field(default_factory=Track)
    usage: Track[Usage] = field(default_factory=Track)
    move: Track[str] = field(default_factory=Track)
    cards: Track[Cards] = field(default_factory=Track)
    """Empty once it has folded."""
    bet: Track[float] = field(default_factory=Track)
    net: Track[float] = field(default_factory=Track)
    """What it won in the round that is still on the table."""
    stack: Track[float] = field(default_factory=Track)
    """What it has left to bet in this hand."""
    position: Track[str] = field(default_factory=Track)
    """Such as `BTN`."""
    chair: Track[int] = field(default_factory=Track)
    """Its turn round the table. Unlike its position, this stays from hand to hand."""
    role: Track[str] = field(default_factory=Track)
    diagram: Track[str] = field(default_factory=Track)
    """The game as it alone sees it, in the game's own text."""
    steps: dict[str, float | None] = field(default_factory=dict)
    """Its reward for each step of a task."""


@dataclass(eq=False)
class Place:
    index: int
    name: str
    scene: Track[Scene] = field(default_factory=Track)
    """Its last value holds at every moment. A place with none is drawn as `talk`."""
    game: Track[str] = field(default_factory=Track)
    board: Track[dict[str, Cards]] = field(default_factory=Track)
    """The cards that no seat holds."""
    pot: Track[float] = field(default_factory=Track)
    """In a hand of poker, with the bets that still lie before the players."""
    grid: Track[Board] = field(default_factory=Track)
    diagram: Track[str] = field(default_factory=Track)
    book: Track[tuple[Orders, Orders]] = field(default_factory=Track)
    """The bids and the asks."""
    price: Track[float] = field(default_factory=Track)
    """Of each trade."""
    phase: Track[str] = field(default_factory=Track)
    remark: Track[Remark] = field(default_factory=Track)
    line: Track[int] = field(default_factory=Track)
    """The frame of the last thing said here."""
    result: Track[int] = field(default_factory=Track)
    """The frame at which the last round here ended."""


@dataclass
class Floor:
    ending: Track[str] = field(default_factory=Track)
    """`finished`, `interrupted` or `failed`; None while play goes on."""
    ends_at: Track[float] = field(default_factory=Track)
    """The last seat's deadline, in epoch seconds."""
    waits: Track[str] = field(default_factory=Track)
    """Who waits for which provider, in a line."""
    rounds: Track[int] = field(default_factory=Track)


@dataclass
class Frames:
    """One column for each fact of an event."""

    seq: list[int] = field(default_factory=list)
    ts: list[float] = field(default_factory=list)
    beat: list[int] = field(default_factory=list)
    """When a replay at normal speed shows it, in milliseconds. Bots play too fast to watch, and models too slowly."""
    kind: list[Kind] = field(default_factory=list)
    actor: list[int] = field(default_factory=list)
    place: list[int] = field(default_factory=list)
    text: list[str] = field(default_factory=list)


@dataclass
class Timeline:
    service: str = ""
    start: float | None = None
    """Every seat's score at the start."""
    unit: str = "score"
    """What a score is called."""
    scale: Json = field(default_factory=dict)
    """The settings from which those two follow."""
    seats: list[Seat] = field(default_factory=list)
    guests: list[Seat] = field(default_factory=list)
    """Players that are no seat, such as the house bot. Each belongs to one place."""
    places: list[Place] = field(default_factory=lambda: [Place(LOBBY, "lobby")])
    floor: Floor = field(default_factory=Floor)
    frames: Frames = field(default_factory=Frames)

    def __len__(self) -> int:
        return len(self.frames.seq)

    def is_table(self, place: Place) -> bool:
        """Whether something is played there. The lobby counts only in a world that has no other place."""
        return (place.index != LOBBY or len(self.places) == 1) and bool(place.line.frames)

    def place_of(self, frame: int) -> Place | None:
        """Where an event happened, or else where its seat was."""
        index, actor = self.frames.place[frame], self.frames.actor[frame]
        if index == NOWHERE and actor != NOBODY:
            index = self.seats[actor].place.at(frame) or LOBBY
        return None if index == NOWHERE else self.places[index]

    def cast_of(self, place: Place, frame: int) -> list[Seat]:
        """The seats at a place, and those that were put out of its game."""

        def belongs(seat: Seat) -> bool:
            if (now := seat.place.at(frame)) == place.index:
                return True
            return seat.place.before(frame) == place.index and (now is None or not self.is_table(self.places[now]))

        return list(filter(belongs, self.seats))

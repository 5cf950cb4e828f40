"""The screen of a person who holds a seat. All that it shows of play comes from the seat's `HumanClient`."""

import json
import time
from collections.abc import Iterator

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container, Vertical, VerticalScroll
from textual.widget import Widget
from textual.widgets import Footer, Input, OptionList, Static

from arena.errors import SeatError
from arena.records.events import Json
from arena.records.text import one_line, printable
from arena.viewer.fields import action_words, mapping
from arena.viewer.timeline import LOBBY
from arena.viewer.tui import words
from arena.viewer.tui.heading import BRAND, time_left
from arena.viewer.tui.human_client import HumanClient
from arena.viewer.tui.log import WrappedLog
from arena.viewer.tui.playhead import Playhead
from arena.viewer.tui.replay_screen import LiveScreen
from arena.viewer.tui.spans import ends
from arena.viewer.tui.tables import Tables
from arena.viewer.tui.words import DIM, DOWN, GOLD


class Moves(OptionList):
    BINDINGS = [Binding("enter", "select", "Play the move")]


class PlayScreen(LiveScreen):
    AUTO_FOCUS = "OptionList"
    BINDINGS = [
        Binding("escape", "cancel", "Other move"),
        Binding("tab", "app.focus_next", "Next panel"),
    ]

    def __init__(self, playhead: Playhead, client: HumanClient, turn_timeout: float) -> None:
        super().__init__(playhead)
        self._client, self._turn_timeout = client, turn_timeout
        self._turn: Json = {}
        """The turn that the list of moves was made from. A move is sent for this one, never for a newer."""
        self._observation: object = None
        self._first: Widget | None = None
        self._chosen = ""
        self._move: Json = {}
        self._blanks: list[tuple[str, Json]] = []
        """The arguments of `_move` that are still to be typed, with their limits."""

    def compose(self) -> ComposeResult:
        yield Static(id="heading")
        with Container(id="play"):
            yield Tables(classes="panel")
            with Vertical(id="moves", classes="panel"):
                yield Moves(compact=True)
                yield Static(id="hint")
                yield Input(compact=True)
            yield WrappedLog(self._client.timeline)
            with VerticalScroll(id="seen", classes="panel"):
                yield Static()
        yield Footer(compact=True)

    def on_mount(self) -> None:
        self.query_one(Tables).border_title = "Table"
        self.query_one(WrappedLog).add_class("panel").border_title = "What has happened"
        self.query_one("#seen").border_title = "What you see"
        self.action_cancel()

    def draw(self) -> None:
        client, frame = self._client, len(self._client.timeline) - 1
        you = [
            *BRAND,
            (self.playhead.timeline.service, "bold"),
            (f"  {words.shorten(client.seat.name, 24)}", client.seat.color),
            (f"  {words.chips(client.seat.score.last)} {client.timeline.unit}", "bold"),
        ]
        self.write("#heading", ends(you, time_left(self.playhead), self.size.width))
        self.query_one(Tables).redraw(client.timeline, frame, only=client.seat.place.last or LOBBY)
        self._arrange()
        self.query_one(WrappedLog).redraw(frame)
        if (observation := client.turn["observation"]) != self._observation:
            self._observation = observation
            seen = {**mapping(observation.get("public")), **mapping(observation.get("private"))}
            drawings = _drawings(observation)
            rest = _outline({key: value for key, value in seen.items() if key not in drawings})
            self.query_one("#seen Static", Static).update(Text("\n").join([*drawings.values(), *rest]))
        if client.turn["request_id"] != self._turn.get("request_id"):
            self._offer(client.turn)
        left = words.clock(client.asked_at + self._turn_timeout - time.time())
        yours = client.turn["status"] == "your_turn"
        self.query_one("#moves").border_title = f"Your turn · {left}" if yours else "Waiting for the others"

    def _arrange(self) -> None:
        """Without cards, the table's room goes to the game's own text if it has any, or else to what is said."""
        client, tables, play = self._client, self.query_one(Tables), self.query_one("#play")
        has_cards = client.timeline.unit == "chips" or any(own.scene.last == "cards" for own in client.timeline.places)
        has_drawing = self._first is self.query_one("#seen") or _drawings(client.turn["observation"])
        first = tables if has_cards else self.query_one("#seen" if has_drawing else WrappedLog)
        if first is not self._first:
            self._first, tables.display = first, has_cards
            for panel in (tables, self.query_one("#moves"), self.query_one(WrappedLog), self.query_one("#seen")):
                panel.set_class(panel is first and not has_cards, "tall")
                play.move_child(panel, after=-1)
            play.move_child(first, before=0)

    def _offer(self, turn: Json) -> None:
        self._turn, moves = turn, self.query_one(OptionList)
        names = [action_words(action) for action in turn["legal_actions"]]
        hints = [", ".join(map(_limit_words, _limits(action).values())) for action in turn["legal_actions"]]
        moves.set_options(Text.assemble(name, (f"  {hint}", DIM)) for name, hint in zip(names, hints, strict=True))
        moves.highlighted = names.index(self._chosen) if self._chosen in names else 0 if names else None
        self.action_cancel()

    def action_cancel(self) -> None:
        self._blanks = []
        self.query_one(Input).display = False
        self._hint(Text())
        self.query_one(OptionList).focus()

    async def on_option_list_option_selected(self, chosen: OptionList.OptionSelected) -> None:
        if chosen.option not in chosen.option_list.options:  # the turn has changed since the key was pressed
            return
        self._move = action = self._turn["legal_actions"][chosen.option_index]
        self._chosen, self._blanks = action_words(action), list(_limits(action).items())
        if self._blanks:
            self._move = {key: value for key, value in action.items() if key != "limits"}
            self._move["args"] = dict(mapping(action.get("args")))
        await self._ask_or_send()

    async def on_input_submitted(self, typed: Input.Submitted) -> None:
        if self._blanks:
            name, limit = self._blanks.pop(0)
            self._move["args"][name] = typed.value if "max_length" in limit else _typed_number(typed.value)
            await self._ask_or_send()

    async def _ask_or_send(self) -> None:
        if not self._blanks:
            await self._send()
            return
        (name, limit), box = self._blanks[0], self.query_one(Input)
        self._hint(Text(f"{one_line(name)}, {_limit_words(limit)}:", GOLD))
        box.display, box.value = True, one_line(self._move["args"].get(name, ""))
        box.focus().select_all()

    async def _send(self) -> None:
        self.action_cancel()
        try:
            refusal = await self._client.send(self._turn["request_id"], self._move)
        except SeatError as error:
            refusal = str(error)
        if refusal:
            self._hint(Text(one_line(refusal), DOWN))

    def _hint(self, text: Text) -> None:
        self.query_one("#hint", Static).update(text)
        self.query_one("#hint").display = bool(text)


def _limits(action: object) -> dict[str, Json]:
    return {name: mapping(limit) for name, limit in mapping(mapping(action).get("limits")).items()}


def _limit_words(limit: Json) -> str:
    if "max_length" in limit:
        return one_line(f"up to {limit['max_length']} characters")
    return one_line(f"{limit.get('min')} to {limit.get('max')}")


def _typed_number(text: str) -> object:
    """What is no number goes as it is, and the service says what is wrong with it."""
    try:
        return json.loads(text, parse_constant=str)
    except ValueError:
        return text


def _drawings(observation: Json) -> dict[str, Text]:
    """A text of several lines that is meant for this seat, such as a board, keeps its lines."""
    texts = {key: value for key, value in mapping(observation.get("private")).items() if isinstance(value, str)}
    return {key: Text(printable(text).strip("\n")) for key, text in texts.items() if "\n" in text.strip()}


def _outline(value: Json, indent: str = "") -> Iterator[Text]:
    """Short facts first, since a game's rules would push them out of sight."""
    for key, item in sorted(
        value.items(), key=lambda entry: (not isinstance(entry[1], dict), len(str(entry[1])) > 150)
    ):
        label = Text(f"{indent}{one_line(key).replace('_', ' ')} ", DIM)
        if isinstance(item, dict) and item:
            yield label
            yield from _outline(item, f"{indent}  ")
        elif isinstance(item, list) and any(isinstance(entry, dict) for entry in item):
            yield label
            yield from (Text(f"{indent}  {_plain(entry)}") for entry in item)
        elif item not in (None, [], {}):
            yield Text.assemble(label, _plain(item))


def _plain(value: object) -> str:
    if isinstance(value, dict):
        facts = (
            key if item is True else item if isinstance(item, str) else [key, item]
            for key, item in value.items()
            if item is not False and item is not None
        )
        return " · ".join(map(_plain, facts))
    return " ".join(map(_plain, value)) if isinstance(value, list) else one_line(value)

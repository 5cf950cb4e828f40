"""A game of TextArena in which every message arrives, and a player's words are always quoted."""

from collections.abc import Iterator

from arena.services.worlds.adapters.base import Picture
from arena.services.worlds.adapters.text_arena.catalog import Game
from arena.services.worlds.adapters.text_arena.match import TextMatch
from arena.world.chance import Chance
from arena.world.speech import quote

_GAME = -1
_TALK = "Messages from this turn:\n"
"""MarketEntryGame and PublicGoodsGame repeat the players' words under this heading, as their own message."""


class MendedMatch(TextMatch):
    """It reads the game's messages itself, since TextArena's wrappers drop some and leave words unquoted."""

    def __init__(self, game: Game, players: int, chance: Chance) -> None:
        self._boards, self._latest = [""] * players, [""] * players
        # Santorini would list the first player's opening moves to everyone, and no moves after that.
        super().__init__(game, players, chance, **({"show_valid": False} if game.family == "Santorini" else {}))

    def picture(self) -> Picture:
        """The board that each player was last sent, or in a game with none its last message."""
        views = [board or message for board, message in zip(self._boards, self._latest, strict=True)]
        return Picture({"diagrams": {"board": views[0]}}) if len(set(views)) == 1 else Picture(views=views)

    def _send(self, text: str) -> bool:
        super()._send(" ".join(text.split()))  # so that a game which repeats it starts no line with a player's words
        state = self._env.state
        if not state.done and state.current_player_id in getattr(state, "elimination_order", ()):
            self._pass_over_eliminated()
        if state.done:
            self._deliver()
        return bool(state.done)

    def _pass_over_eliminated(self) -> None:
        """Some games ask such a player again, and search for ever for the next one when nobody is left."""
        state = self._env.state
        if (player := state.next_alive_player()) is None:
            state.set_winners([], "Every player was eliminated.")
        else:
            state.manually_set_current_player_id(player, force=True)

    def _look(self) -> None:
        self._deliver()
        self._mover = self._env.state.current_player_id
        if self._game.family == "Santorini":
            self._tell(self._mover, f"[GAME] Valid moves: {self._env.state.game_state['valid_moves']}")

    def _deliver(self) -> None:
        for player, messages in self._env.state.observations.items():
            for sender, text, kind in messages:
                # TowerOfHanoi sends a player's own text back to it in the game's name.
                speaker = player if sender == _GAME and kind.name == "PLAYER_ACTION" else sender
                self._tell(player, lines := "\n".join(self._lines(speaker, str(text))))
                (self._boards if kind.name == "GAME_BOARD" else self._latest)[player] = lines.removeprefix("[GAME] ")
            messages.clear()

    def _lines(self, sender: int, text: str) -> Iterator[str]:
        if sender != _GAME:
            yield f"[{self._env.state.role_mapping.get(sender, f'Player {sender}')}] says: {quote(text)}"
        elif text.startswith(_TALK):
            for line in text.removeprefix(_TALK).split("\n"):
                name, _, words = line.partition(": ")
                yield f"[GAME] {name} is silent." if words == "[remained silent]" else f"[{name}] says: {quote(words)}"
        else:
            yield f"[GAME] {text}"

    def _tell(self, player: int, message: str) -> None:
        self._seen[player] += f"\n{message}" if self._seen[player] else message

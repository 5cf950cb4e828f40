"""One game of OpenSpiel, with every chance event drawn from the floor's seed."""

from collections import Counter
from itertools import accumulate
from typing import Any

from arena.records.events import Json
from arena.services.worlds.adapters.base import Match, Picture
from arena.services.worlds.adapters.open_spiel.guides import guide_for
from arena.services.worlds.adapters.open_spiel.guides.boards import Board
from arena.world.actions import Action
from arena.world.chance import Chance

_GRAIN = 1 << 53


class SpielMatch(Match):
    def __init__(self, game: Any, chance: Chance) -> None:
        self._game, self._kind, self._chance = game, game.get_type(), chance
        self._state, self._guide = game.new_initial_state(), guide_for(game)
        self._open = self._kind.information.name == "PERFECT_INFORMATION"
        self._steps: list[int | list[int]] = []
        self._draws = 0
        self._legal: dict[int, dict[str, int]] = {}
        self.worst = game.min_utility()
        self._draw()

    def movers(self) -> list[int]:
        if self._state.is_terminal():
            return []
        if not self._state.is_simultaneous_node():
            return [self._state.current_player()]
        return [player for player in range(self._game.num_players()) if self._named(player)]

    def actions(self, player: int) -> list[Action]:
        return [Action("play", {"move": name}) for name in self._named(player)]

    def stand_in(self, player: int) -> Action:
        return Action("play", {"move": self._chance.pick([*self._named(player)], "late", len(self._steps), player)})

    def apply(self, moves: dict[int, Action]) -> None:
        ids = {player: self._named(player)[action.args["move"]] for player, action in moves.items()}
        if self._state.is_simultaneous_node():
            self._steps.append(joint := [ids.get(player, 0) for player in range(self._game.num_players())])
            self._state.apply_actions(joint)
        else:
            self._step(*ids.values())
        self._legal = {}
        self._draw()

    def observation(self, player: int) -> Json:
        """Where nothing is hidden, the information state is only the list of past moves' numbers."""
        seen: Json = {}
        if self._kind.provides_observation_string:
            seen["observation"] = self._state.observation_string(player)
        if self._kind.provides_information_state_string and not (seen and self._open):
            seen["information_state"] = self._state.information_state_string(player)
        return seen | self._guide.view(self._state, player) if self._guide else seen

    def shown(self, player: int, action: Action) -> str | None:
        return str(action.args["move"]) if self._open and not self._state.is_simultaneous_node() else None

    def picture(self) -> Picture:
        if isinstance(self._guide, Board):
            return Picture({"grid": self._guide.drawing(self._state)}, sides=self._guide.sides)
        if self._open:
            return Picture({"diagrams": {"board": str(self._state)}})
        seen = map(self.observation, range(self._game.num_players()))
        return Picture(views=[own.get("observation") or own.get("information_state", "") for own in seen])

    def returns(self) -> list[float]:
        return list(self._state.returns())

    def record(self) -> Json:
        taken = self._kind.parameter_specification  # liars_dice_ir reports one more, which it would refuse
        parameters = {name: value for name, value in self._game.get_parameters().items() if name in taken}
        return {"parameters": parameters, "steps": self._steps}

    def _named(self, player: int) -> dict[str, int]:
        """The legal actions by name. Names that a game uses twice get the action's number."""
        if player not in self._legal:
            names = {move: self._state.action_to_string(player, move) for move in self._state.legal_actions(player)}
            uses = Counter(names.values())
            self._legal[player] = {name if uses[name] == 1 else f"{name} #{n}": n for n, name in names.items()}
        return self._legal[player]

    def _draw(self) -> None:
        while self._state.is_chance_node():
            outcomes, odds = zip(*self._state.chance_outcomes(), strict=True)
            self._draws += 1
            point = self._chance.below(_GRAIN, "draw", self._draws) / _GRAIN * sum(odds)
            self._step(
                next((o for o, top in zip(outcomes, accumulate(odds), strict=True) if point < top), outcomes[-1])
            )

    def _step(self, action: int) -> None:
        self._steps.append(action)
        self._state.apply_action(action)

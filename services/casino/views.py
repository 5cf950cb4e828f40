"""What a seat reads."""

from arena.records.events import Json
from arena.services.casino.account import Account
from arena.services.casino.catalog import GAMES
from arena.services.casino.chips import to_chips
from arena.services.casino.game import Game
from arena.services.casino.hall import Hall
from arena.services.casino.table import Table
from arena.world.base import Setup
from arena.world.referee import SILENT_TURNS

_TURNS = """\
Everything is a turn: choose one of legal_actions and send it back. Each can be sent as it is, and its limits say how \
you may change its args. A bet's size is args.amount, in chips with at most two decimals."""
_CARDS = """\
A card is a rank (2 to 9, T, J, Q, K, A) and a suit (c, d, h, s); ?? is face down. Every round is dealt from a fresh \
shuffle."""

HOUSE_RULES = f"""\
You are in a casino with other players. Your score is your chips; your skill is measured too, with the luck of the \
cards taken out.
{_TURNS}
In the lobby, join takes you to a game, and leave ends your play for good. At a poker game whose company is false, you \
wait until another player comes.
At a table, observation.public.rules has the game's rules and observation.public.round the state of play. There, leave \
takes you back to the lobby; on a floor that has one game and no lobby, it ends your play.
{_CARDS}
If your time runs out in a round, a passive move such as stand, check or fold is played for you. After {SILENT_TURNS} \
silent turns in a row you are out.
Your play is over when you have played your rounds (rounds_left; null means no limit) or cannot pay for another."""

FIXED_TERMS = """\
In this tournament the opening bet is fixed, every round starts with a full stack whatever you have won or lost, and \
you cannot leave."""

TOURNAMENT_RULES = f"""\
You play a fixed number of rounds of one casino game. Your score is your result with the luck of the cards taken out, \
so make the move with the best expected value.
{_TURNS}
observation.public.rules has the game's rules and observation.public.round the state of play. {FIXED_TERMS}
{_CARDS}
If your time runs out, you lose the round's opening bet; at poker, you fold. After {SILENT_TURNS} silent turns in a \
row you are out, and every round that you leave unplayed is lost in the same way."""


def lobby(hall: Hall, only_game: Game | None = None) -> Json:
    return {"place": "lobby", "games": [_poster(game, hall) for game in ([only_game] if only_game else GAMES.values())]}


def _poster(game: Game, hall: Hall) -> Json:
    poster: Json = {"id": game.id, "summary": game.summary, "players": hall.seated[game.id]}
    if game.min_seats > 1:
        poster["company"] = bool(hall.queue(game) or hall.table_with_room(game))
    return poster


def queue(game: Game) -> Json:
    return {"place": "lobby", "waiting_for": game.id}


def table(table: Table, has_lobby: bool) -> Json:
    return {
        "place": table.place,
        "game": table.game.id,
        "rules": table.game.rules,
        "seats": table.seats,
        "leave_ends_play": not has_lobby,
        "last_round": table.last_round,
        "round": table.round.view,
    }


def cashier(seat: str, account: Account, setup: Setup) -> Json:
    played = account.rounds.total()
    return {
        "seat": seat,
        "bankroll": to_chips(account.cents),
        "starting_bankroll": setup.bankroll,
        "rounds_played": played,
        "rounds_left": None if setup.hands is None else setup.hands - played,
        **({"notice": account.notice} if account.notice else {}),
    }

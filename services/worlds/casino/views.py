"""What a seat reads."""

from arena.records.events import Json
from arena.services.worlds.casino.account import Account
from arena.services.worlds.casino.catalog import GAMES
from arena.services.worlds.casino.chips import to_chips
from arena.services.worlds.casino.game import Game
from arena.services.worlds.casino.hall import Hall
from arena.services.worlds.casino.table import Table
from arena.world.base import Setup
from arena.world.referee import SILENT_TURNS

_AMOUNTS = "A bet's size is args.amount, in chips with at most two decimals."
_CARDS = """\
A card is a rank (2 to 9, T, J, Q, K, A) and a suit (c, d, h, s); ?? is face down. Every round is dealt from a fresh \
shuffle."""
_LOBBY = """\
In the lobby, join takes you to a game, and leave ends your play for good. At a poker game whose company is false, you \
wait until another player comes.
At a table, public.rules has the game's rules and public.round the state of play. There, leave takes you back to the \
lobby."""
TABLE_TALK = "At a poker table you may say one thing to the table before each of your moves, and are then asked again."
_FIXED_TERMS = "Every round starts with a full stack, whatever you have won or lost."


def house_rules(only_game: Game | None) -> str:
    ways = f"{only_game.rules}\npublic.round has the state of play. leave ends your play." if only_game else _LOBBY
    return f"""\
You are in a casino with other players. Your score is your chips; your skill is measured too, with the luck of the \
cards taken out.
{ways}
{_AMOUNTS} {_CARDS}
If your time runs out in a round, a passive move is played for you. After {SILENT_TURNS} silent turns in a row you are \
out.
Your play is over when you have played your rounds (rounds_left, if there is a limit) or cannot pay for another."""


def tournament_table_rules(game: Game) -> str:
    return f"{game.fixed_rules}\n{_FIXED_TERMS}"


def tournament_rules(game: Game | None, folds: bool = False) -> str:
    late = "you fold" if folds or (game and game.seats > 1) else "you lose the round's stake"
    return f"""\
You play a fixed number of rounds of one casino game. Your score is your result with the luck of the cards taken out, \
so make the move with the best expected value.
{tournament_table_rules(game) if game else "public.rules has the game's rules."}
public.round has the state of play. {_CARDS}
If your time runs out, {late}. After {SILENT_TURNS} silent turns in a row you are out, and every round that you have \
not played is lost in the same way."""


def lobby(hall: Hall, only_game: Game | None = None) -> Json:
    return {"place": "lobby", "games": [_poster(game, hall) for game in ([only_game] if only_game else GAMES.values())]}


def _poster(game: Game, hall: Hall) -> Json:
    poster: Json = {"id": game.id, "summary": game.summary, "players": hall.seated[game.id]}
    if game.min_seats > 1:
        poster["company"] = bool(hall.queue(game) or hall.table_with_room(game))
    return poster


def queue(game: Game) -> Json:
    return {"place": "lobby", "waiting_for": game.id}


def table(table: Table, rules: str, has_lobby: bool) -> Json:
    return {
        "place": table.place,
        "game": table.game.id,
        "rules": rules,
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

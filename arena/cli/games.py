"""`arena games`: the casino's games, their rules and their odds."""

from typing import Annotated

import typer

from arena.errors import InputError, suggest

app = typer.Typer(
    help="List the casino's games, read their rules, or simulate one.", no_args_is_help=True, rich_markup_mode=None
)

GameId = Annotated[str, typer.Argument(metavar="ID", help="A game, as `arena games list` names it.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")]


@app.command("list")
def list_games(as_json: AsJson = False) -> None:
    """Every game, with its seats and the house edge of its bets."""
    from rich.table import Table

    from arena.cli.output import console, print_json
    from arena.services.casino.catalog import GAMES

    if as_json:
        fields = ("id", "seats", "min_seats", "summary", "house_edge")
        print_json([{name: getattr(game, name) for name in fields} for game in GAMES.values()])
        return
    table = Table("game", "seats", "house edge under best play", box=None, pad_edge=False)
    table.columns[0].no_wrap = True
    for game in GAMES.values():
        seats = str(game.seats) if game.seats == game.min_seats else f"{game.min_seats} to {game.seats}"
        table.add_row(game.id, seats, _edges(game.house_edge))
    console.print(table)


@app.command()
def rules(game_id: GameId, as_json: AsJson = False) -> None:
    """A game's rules, as its players read them."""
    from arena.cli.output import console, print_json
    from arena.services.casino.catalog import find_game

    game = find_game(game_id)
    if as_json:
        print_json({"id": game.id, "rules": game.rules})
    else:
        console.print(game.rules, soft_wrap=not console.is_terminal)


@app.command()
def simulate(
    game_id: GameId,
    rounds: Annotated[int, typer.Option(min=1, help="How many rounds to play.")] = 10_000,
    policy: Annotated[str, typer.Option(help="The bot to measure: optimal, cautious, reckless or random.")] = "optimal",
    against: Annotated[str | None, typer.Option(help="The bot in poker's other seats.  [default: optimal]")] = None,
    mistakes: Annotated[float, typer.Option(help="The share of its moves that it makes at random, 0 to 1.")] = 0,
    seed: Annotated[int | None, typer.Option(help="Makes the result repeatable.")] = None,
    as_json: AsJson = False,
) -> None:
    """Let a bot play at a flat stake, and report its chips and its skill for each initial bet."""
    from arena.cli.output import console, print_json
    from arena.services.casino import simulation
    from arena.services.casino.bots import STYLES
    from arena.services.casino.catalog import find_game
    from arena.world.chance import new_seed

    game = find_game(game_id)
    if against is not None and game.seats == 1:
        raise InputError(f"--against: {game.id} is played against the house; leave the flag out")
    against = "optimal" if against is None else against
    for flag, name in (("--policy", policy), ("--against", against)):
        if name not in STYLES:
            raise InputError(f"{flag}: there is no bot {name!r}; {suggest(name, STYLES)}")
    if not 0 <= mistakes <= 1:
        raise InputError("--mistakes: give a share from 0 to 1, such as 0.05")
    hero, rival = simulation.player(policy, mistakes), simulation.player(against)
    totals = simulation.simulate(game, rounds, new_seed(seed), hero, rival)
    net, skill = totals.net, totals.skill
    if as_json:
        figures = {"mean": net.mean, "sd": net.sd, "skill_mean": skill.mean, "skill_sd": skill.sd}
        print_json({"game": game.id, "policy": policy, "rounds": rounds, **figures})
        return
    unit = "initial bets" if game.seats == 1 else f"big blinds or antes, against {against}"
    console.print(f"{policy} over {rounds:,} rounds of {game.id}; a round's mean, in {unit}:", soft_wrap=True)
    for name, spread in (("chips", net), ("skill", skill)):
        error = "?" if spread.sd is None else f"{spread.sd / rounds**0.5:.5f}   sd {spread.sd:.4f}"
        console.print(f"  {name}  {spread.mean:+.5f} ± {error}")


def _edges(house_edge: dict[str, float]) -> str:
    by_edge: dict[float, list[str]] = {}
    for bet, edge in sorted(house_edge.items(), key=lambda entry: entry[1]):
        by_edge.setdefault(edge, []).append(bet)
    if len(by_edge) == 1:
        return f"{min(by_edge):.3%}"
    names = {edge: "/".join(bets) if len(bets) <= 2 else "most bets" for edge, bets in by_edge.items()}
    return ", ".join(f"{name} {edge:.3%}" for edge, name in names.items()) or "none: seats play each other"

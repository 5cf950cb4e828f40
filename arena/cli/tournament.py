"""`arena tournament`: the flags of `arena run`, and those of a job."""

import inspect
from typing import Annotated, Any

import typer

from arena.cli.run import Text, Texts, flag, run

_OWN = {
    "floors": Annotated[Text, flag("--floors", "N", "How many floors. Default: five duplicate sets a game.")],
    "game": Annotated[Texts, flag("--game", "ID", "A game to rank by. Repeatable. Default: six-deck blackjack.")],
    "until": Annotated[Text, flag("--until", "settled", "Stop once all neighbours are told apart.")],
    "suite": Annotated[Text, flag("--suite", "NAME|FILE", "Rank over several worlds and games, such as standard.")],
    "against": Annotated[Text, flag("--against", "house", "Each agent plays alone against a fixed bot.")],
    "hands": Annotated[Text, flag("--hands", "N", "Rounds for each seat on each floor. Default: 50.")],
    "names": Annotated[Text, flag("--names", "shown|hidden", "Whether seats see ids or aliases. Default: hidden.")],
    "out": Annotated[Text, flag("--out", "DIR", "The job folder. Default: a new one in ./out.", "--jobs-dir")],
    "as_json": Annotated[bool, typer.Option("--json", help="Print leaderboard.json and nothing else.")],
    "dry_run": Annotated[bool, typer.Option("--dry-run", help="Check all input and sum up the job.")],
}
_NOT_FOR_TOURNAMENTS = ("tasks_dir", "repeat", "verifier_env", "judge_model", "trust_agent_code")


def tournament(ctx: typer.Context, **flags: Any) -> None:
    """Play many floors on duplicate deals, and rank the agents."""
    from arena.cli.job import start_job
    from arena.cli.settings import config_from_flags
    from arena.plan.tournament import plan_tournament

    flags = {**ctx.params, "game": None, "games": list(ctx.params["game"] or ()) or None}
    start_job(plan_tournament(config_from_flags(flags, ctx.meta["order"])), flags)


def _borrow_flags() -> None:
    """Typer reads a command's flags from its signature."""
    shared = {
        name: given for name, given in inspect.signature(run).parameters.items() if name not in _NOT_FOR_TOURNAMENTS
    }
    for name, annotation in _OWN.items():
        new = inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD, default=None)
        shared[name] = shared.get(name, new).replace(annotation=annotation)
    vars(tournament)["__signature__"] = inspect.Signature(list(shared.values()))
    tournament.__annotations__ = {name: given.annotation for name, given in shared.items()}


_borrow_flags()

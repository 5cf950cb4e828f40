"""`arena run`: its flags. docs/cli.md describes them."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from arena.cli.output import note, print_json

_GROUPS = {
    "Arguments": "benchmark",
    "Who plays": "agents agent model reasoning_effort",
    "What is played": "game suite against hands options names bankroll seed reward prompt drive",
    "Many floors": "floors until tasks_dir repeat concurrency",
    "Verifiers of tasks": "verifier_env judge_model trust_agent_code",
    "Time limits": "deadline turn_timeout agent_idle_timeout provider_wait call_timeout",
    "Spending": "budget_usd budget_tokens total_budget_usd usage_tracking",
    "Where seats run": "sandbox isolation image cpus memory_mb address seats_per_actor",
    "An outside service": "environment_manifest service service_env standings_path events_path url_env seat_env",
    "Settings and output": "config out no_tui as_json dry_run help",
}
"""The sections of the help, each with its parameters."""


def flag(name: str, metavar: str, help: str, *more: str) -> Any:
    return typer.Option(name, *more, metavar=metavar, help=help, show_default=False)


class RunCommand(TyperCommand):
    """Remembers the order of the flags, since each --model belongs to the --agent before it."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.meta["order"] = [param.name for param in self.make_parser(ctx).parse_args(list(args))[2]]
        return super().parse_args(ctx, args)

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """Typer groups flags only in its Rich help, which is slow to start and cuts them off at 80 columns."""
        records = {param.name: param.get_help_record(ctx) for param in self.get_params(ctx)}
        for title, names in _GROUPS.items():
            if rows := [records[name] for name in names.split() if name in records]:
                with formatter.section(title):
                    formatter.write_dl(rows)


# Values stay text here: FloorConfig checks them, so that the command line and the Python API refuse the same things.
Text = str | None
Texts = list[str] | None


def run(
    ctx: typer.Context,
    benchmark: Annotated[
        Text, typer.Argument(metavar="[BENCHMARK]", help="casino (the default), a world's name, or its .py file.")
    ] = None,
    agents: Annotated[Path | None, flag("--agents", "FILE", "A roster.yaml. Default: the benchmark's bots.")] = None,
    agent: Annotated[Texts, flag("--agent", "NAME", "A seat, by agent name or manifest.toml. Repeatable.")] = None,
    model: Annotated[Texts, flag("--model", "MODEL", "The model of the --agent before it.")] = None,
    environment_manifest: Annotated[Text, flag("--environment-manifest", "FILE", "Play an outside service.")] = None,
    service: Annotated[Text, flag("--service", "NAME", "Which of that manifest's services is played.")] = None,
    prompt: Annotated[Texts, flag("--prompt", "TEXT|@FILE", "Replaces the opening prompt. Repeatable.")] = None,
    game: Annotated[Text, flag("--game", "ID", "Play this game only, with no lobby.")] = None,
    hands: Annotated[Text, flag("--hands", "N", "Rounds for each seat.")] = None,
    options: Annotated[Texts, flag("--option", "KEY=VALUE", "One of the world's own settings. Repeatable.")] = None,
    names: Annotated[Text, flag("--names", "shown|hidden", "Whether seats see ids or aliases. Default: shown.")] = None,
    bankroll: Annotated[Text, flag("--bankroll", "N", "Each seat's starting chips. Default: 1000.")] = None,
    seed: Annotated[Text, flag("--seed", "N", "Deal the same cards again. Such a run is marked guessable.")] = None,
    reward: Annotated[Text, flag("--reward", "pvp|coop", "Own gain, or the worst seat's. Default: pvp.")] = None,
    drive: Annotated[Text, flag("--drive", "NAME", "auto-loop (the default) or service-rounds.")] = None,
    sandbox: Annotated[Text, flag("--sandbox", "NAME", "local (the default), docker, daytona or none.")] = None,
    isolation: Annotated[Text, flag("--isolation", "seat|shared", "A sandbox for each seat, or one for all.")] = None,
    image: Annotated[Text, flag("--image", "NAME|DIR", "The seats' image, or a folder with its Dockerfile.")] = None,
    cpus: Annotated[Text, flag("--cpus", "N", "Cores for each seat in a container. Default: no limit.")] = None,
    memory_mb: Annotated[Text, flag("--memory-mb", "N", "Memory for each seat in a container. Default: 4096.")] = None,
    address: Annotated[Text, flag("--address", "RAY", "Play on a Ray cluster: HOST:PORT, or auto.")] = None,
    seats_per_actor: Annotated[Text, flag("--seats-per-actor", "N|auto", "Default: 1, up to 16 seats.")] = None,
    deadline: Annotated[Text, flag("--deadline", "S", "Each seat's time. Default: 1200, or none with --hands.")] = None,
    turn_timeout: Annotated[Text, flag("--turn-timeout", "S", "The turn clock. Default: 120.")] = None,
    provider_wait: Annotated[Text, flag("--provider-wait", "S", "Provider trouble to wait out. Default: 900.")] = None,
    call_timeout: Annotated[Text, flag("--call-timeout", "S", "A silent call is tried again. Default: 600.")] = None,
    agent_idle_timeout: Annotated[Text, flag("--agent-idle-timeout", "S", "Default: 300; 0 is off.")] = None,
    reasoning_effort: Annotated[Text, flag("--reasoning-effort", "E", "From none and minimal to max.")] = None,
    usage_tracking: Annotated[Text, flag("--usage-tracking", "MODE", "auto (the default), required or off.")] = None,
    budget_usd: Annotated[Text, flag("--budget-usd", "X", "What each seat may spend on its model.")] = None,
    budget_tokens: Annotated[Text, flag("--budget-tokens", "N", "The same in tokens, input and output.")] = None,
    url_env: Annotated[Text, flag("--url-env", "NAME", "Another name for ARENA_SERVICE_URL.")] = None,
    seat_env: Annotated[Text, flag("--seat-env", "NAME", "Another name for ARENA_SEAT_ID.")] = None,
    service_env: Annotated[Texts, flag("--service-env", "K=V", "A variable for an outside service.")] = None,
    standings_path: Annotated[Text, flag("--standings-path", "ROUTE", "An outside service's standings.")] = None,
    events_path: Annotated[Text, flag("--events-path", "ROUTE", "An outside service's own log.")] = None,
    tasks_dir: Annotated[Text, flag("--tasks-dir", "DIR", "Try a task, or a folder of tasks, as a job.")] = None,
    repeat: Annotated[Text, flag("--repeat", "K", "Floors for each task. Default: 1.")] = None,
    verifier_env: Annotated[Texts, flag("--verifier-env", "NAME", "Give verifiers ${NAME}. Repeatable.")] = None,
    judge_model: Annotated[Text, flag("--judge-model", "MODEL", "In place of the model that a task names.")] = None,
    trust_agent_code: Annotated[
        bool | None, flag("--trust-agent-code", "", "Count a reward that an agent's code could write.")
    ] = None,
    concurrency: Annotated[Text, flag("--concurrency", "N", "A job's floors at a time. Default: 4.")] = None,
    total_budget_usd: Annotated[Text, flag("--total-budget-usd", "X", "What all a job's floors may spend.")] = None,
    config: Annotated[Path | None, flag("--config", "FILE", "Any of these settings, as YAML. Flags win.")] = None,
    out: Annotated[Text, flag("--out", "DIR", "The run folder. Default: a new one in ./out.", "--jobs-dir")] = None,
    no_tui: Annotated[bool, typer.Option("--no-tui", help="Print plain progress lines.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print floor.json and nothing else.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check all input and print the seats.")] = False,
) -> None:
    """Seat agents in one world, play, and print the standings."""
    from arena.cli.settings import config_from_flags
    from arena.config.job import FOR_TASKS, FOR_TOURNAMENTS
    from arena.plan.floor import plan_floor
    from arena.tasks.plan import has_tasks, plan_tasks

    settings = config_from_flags(ctx.params, ctx.meta["order"])
    if has_tasks(settings):
        from arena.cli.job import start_job

        return start_job(plan_tasks(settings), ctx.params)
    settings.refuse("is for a job of tasks (--tasks-dir)", "repeat", "concurrency", "total_budget_usd", *FOR_TASKS)
    settings.refuse("is for `arena tournament`", *FOR_TOURNAMENTS)
    plan = plan_floor(settings.for_floor(out=settings.out), [config.absolute()] if config else [])
    for warning in (*plan.cautions, *(plan.missing_keys if dry_run else ())):
        note(f"warning: {warning}")
    if dry_run:
        print_json([seat.card.model_dump() for seat in plan.seats])
        return None

    from arena.cli.play import play

    raise typer.Exit(play(plan, as_json=as_json, no_tui=no_tui))

"""Ten proxied seats, from the command's start until all are ready to play, beside ten stock LiteLLM proxies alone."""

from collections.abc import Iterator

from arena.benchmarks.speed.floor import count_in, instant_floor
from arena.benchmarks.speed.stock_proxy import stock_proxies
from arena.benchmarks.speed.table import Goal, Row, Side
from arena.errors import FloorError

MODEL = "openai/gpt-5.5"
NOWHERE = "http://127.0.0.1:9/v1"
"""No model is called."""


def rows(quick: bool) -> Iterator[Row]:
    seats = 2 if quick else 10
    with stock_proxies(seats, {MODEL: NOWHERE}) as proxies:
        stock = Side(sum(tree.cpu() for tree, _ in proxies), sum(tree.pss() for tree, _ in proxies))
    for how, per_actor, cpu, memory in (("an actor each", 1, 4, 2), ("packed", seats, 10, 6)):
        ours = _ours(seats, per_actor)
        goals = [
            Goal("{} times less CPU", stock.cpu / ours.cpu, at_least=cpu),
            Goal("{} times less memory", stock.pss / ours.pss, at_least=memory),
        ]
        yield Row(f"{seats} proxied seats ready, {how}", ours, stock, f"{seats} stock proxies", goals)


def _ours(seats: int, per_actor: int) -> Side:
    entry = {"count": seats, "model": MODEL, "api_base": NOWHERE}
    with instant_floor(entry, ["--seats-per-actor", str(per_actor)]) as (tree, log):
        tree.until(lambda: count_in(log, '"clocks_started"'))
        if count_in(log, '"status":"ready"') != seats:
            raise FloorError(f"not every seat became ready:\n{tree.said()}")
        return Side(tree.cpu(), tree.pss())

"""One call of arena's own, through a proxy of its own, so that it is sent just as a seat's would be."""

import secrets
from collections.abc import Callable

import aiohttp

from arena.model_apis.base import Api, Json
from arena.plan.provider import Provider
from arena.services.http import reserve_port
from arena.services.proxy.server import Endpoint, Proxy


async def call_once(
    provider: Provider,
    api: Api,
    body: Json,
    timeout: float,
    effort: str | None = None,
    record: Callable[[Json], None] = lambda _: None,
) -> Json:
    """The call as a row of llm_trajectory.jsonl, whether or not it failed. It is not tried again.

    `record` gets the row even if the call is cut off.
    """
    rows: list[Json] = []
    proxy, path = Proxy(provider, effort, rows.append, call_timeout=timeout), api.with_model(api.route, {}, "model")[0]
    with reserve_port() as reservation:
        await proxy.expect(api.name)
        await proxy.open(endpoint := Endpoint(reservation.getsockname()[1], secrets.token_hex(16)))
        try:
            url, patience = f"http://127.0.0.1:{endpoint.port}{path}", aiohttp.ClientTimeout(total=timeout + 10)
            async with aiohttp.request(
                "POST", url, json=body, headers=api.auth(endpoint.token), timeout=patience
            ) as got:
                await got.read()
        finally:
            await proxy.close()
            for row in rows:
                record(row)
    return rows[0]

"""Hosts a service that runs as its own program and offers only `/observe`, `/act` and `/_admin`."""

import asyncio
import json
import math
from contextlib import suppress
from pathlib import Path
from typing import Any

import aiohttp

from arena.errors import FloorError, IllegalMove, StaleMove, describe
from arena.plan.floor import FloorPlan
from arena.records.events import Draft, Json
from arena.records.folder import SERVICE_EVENTS, SERVICE_LOG, replacing
from arena.records.journal import Journal
from arena.records.results import Outcome
from arena.sandbox.base import Sandbox
from arena.services.turn_server.clocks import ClockRules
from arena.services.turn_server.host import Host
from arena.services.turn_server.outside_process import OutsideProcesses
from arena.world.referee import SILENT_TURNS, is_score

POLL = 0.1
CALL_LIMIT = 30


class OutsideHost(Host):
    def __init__(
        self, plan: FloorPlan, sandbox: Sandbox | None, journal: Journal, folder: Path, clock_rules: ClockRules
    ) -> None:
        setup, config = plan.setup, plan.config
        super().__init__(setup.seats, journal, clock_rules)
        assert plan.outside
        self.url = ""
        self._config, self._folder, self._start = config, folder, setup.bankroll
        log, self._name, own_network = folder / SERVICE_LOG, plan.outside.name, plan.service_has_own_network
        self._processes = OutsideProcesses(plan.outside, plan.service_env, sandbox, log, self.fail, own_network)
        connector = self._processes.connector()
        self._http = aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout(sock_read=CALL_LIMIT))
        self._turns: dict[str, Json] = {}
        self._late: set[str] = set()
        self._silence = dict.fromkeys(setup.seats, 0)
        self._scores: dict[str, float] = {}
        self._poller: asyncio.Task[None] | None = None

    async def prepare(self) -> float:
        self.url = await self._processes.start(self._http)
        _, state = await self._call("GET", "/_admin/state")
        if isinstance(state, dict) and is_score(state.get("starting_bankroll")):
            self._start = state["starting_bankroll"]
        await self._read_standings()  # a floor that cannot be scored should fail now, not in an hour
        return self._start

    def begin(self) -> None:
        self._poller = asyncio.create_task(self._poll())

    def _time_out(self, seat: str) -> None:
        self._late.add(seat)

    def _restart_clocks(self, seat: str) -> None:
        self._late.discard(seat)
        self.clocks.restart(seat, "done" if self._seats[seat].ending else self._turns[seat]["status"])

    async def _remove(self, seat: str, reason: Outcome) -> None:
        self.commit([Draft("seat_left", seat, {"text": f"{seat} is out ({reason})", "to": [seat], "reason": reason})])

    async def standings(self) -> dict[str, float]:
        scores = await self._read_standings()
        if unscored := [seat for seat, own in self._seats.items() if own.moves and seat not in scores]:
            raise FloorError(
                f"the service's standings leave out {unscored[0]}, who played; it names {sorted(scores)[:5]}"
            )
        return {seat: scores.get(seat, self._start) for seat in self._seats}

    async def outcomes(self) -> Json:
        return await self.own_admin("/_admin/outcomes") or {}

    async def own_admin(self, route: str) -> Json | None:
        status, answer = await self._call("GET", route)
        return answer if status == 200 and isinstance(answer, dict) else None

    async def release(self) -> None:
        if self._poller:
            self._poller.cancel()
            with suppress(FloorError, OSError):
                _, log = await self._call("GET", self._config.events_path)
                if isinstance(log, dict) and isinstance(log.get("jsonl"), str):
                    with replacing(self._folder / SERVICE_EVENTS) as file:
                        file.write(log["jsonl"])
        await self._processes.stop()
        await self._http.close()

    async def _look(self, seat: str) -> Json:
        turn = await self._fetch(seat)
        return (
            turn | {"status": "done", "done": True, "request_id": None, "legal_actions": []}
            if self._seats[seat].ending
            else turn
        )

    async def _move(self, seat: str, request_id: object, action: object) -> None:
        turn = await self._look(seat)
        if turn["status"] != "your_turn":
            raise StaleMove(f"it is not your turn: your status is {turn['status']}")
        if str(request_id) != str(turn["request_id"]):
            raise StaleMove(f"that request_id is not the open one, which is {turn['request_id']}")
        # Only the service knows what else its arguments may be, so the turn server checks the verb alone.
        verbs = [entry.get("verb") if isinstance(entry, dict) else None for entry in turn["legal_actions"]]
        if not isinstance(action, dict) or (verbs and None not in verbs and action.get("verb") not in verbs):
            raise IllegalMove("that is none of the legal_actions")
        await self._send("action_applied", seat, turn["request_id"], action)
        self._silence[seat] = 0

    async def _send(self, kind: str, seat: str, request_id: object, action: Json) -> None:
        try:
            status, reply = await self._call(
                "POST", "/act", json={"seat": seat, "request_id": request_id, "action": action}
            )
        except FloorError as error:  # the move may or may not have been made, so the log can no longer be trusted
            raise self.fail(str(error)) from None
        reply = reply if isinstance(reply, dict) else {}
        if status == 409 or reply.get("status") in ("not_your_turn", "stale_request_id"):
            raise StaleMove(f"the service says: {reply.get('status') or reply.get('error')}")
        if status >= 300 or reply.get("ok") is False:
            raise IllegalMove(f"the service says: {reply.get('error') or reply.get('status') or f'HTTP {status}'}")
        self._restart_clocks(seat)
        text = f"{seat}: {action.get('verb', '')} {json.dumps(action.get('args', action))}"[:200]
        move = {"request_id": request_id, "action": action, "place": "table"}
        self.commit([Draft(kind, seat, {"text": text, "to": [seat], **move})])

    async def _poll(self) -> None:
        """The service cannot call us, so this finds new turns and scores, and stands in for absent seats."""
        try:
            while not self._halted:
                for seat in self._seats:
                    before = self._turns.get(seat, {})
                    if before.get("status") != "done" and (await self._fetch(seat))["status"] == "your_turn":
                        await self._keep_moving(seat)
                scores = await self._read_standings()
                if (
                    changed := {s: n for s, n in scores.items() if n != self._scores.get(s, self._start)}
                ) and not self._halted:
                    self.commit(
                        [Draft("scores_changed", "", {"text": "The standings change", "to": [], "scores": changed})]
                    )
                self._scores = scores
                await asyncio.sleep(POLL)
        except FloorError as error:
            await asyncio.sleep(1)  # if the service has died, its exit status and log say more
            self.fail(str(error))

    async def _keep_moving(self, seat: str) -> None:
        """Play the first legal action for a seat that is gone or out of time, but only while others wait."""
        if not (seat in self._late or self._seats[seat].ending):
            return
        async with self._seats[seat].moving:
            turn = await self._fetch(seat)
            others = (other["status"] for name, other in self._turns.items() if not self._seats[name].ending)
            kept_waiting = any(status in ("waiting", "not_your_turn") for status in others)
            if self._halted or turn["status"] != "your_turn" or not (self._seats[seat].ending or seat in self._late):
                return
            if kept_waiting and turn["legal_actions"] and isinstance(turn["legal_actions"][0], dict):
                with suppress(StaleMove, IllegalMove):
                    await self._send("action_timeout", seat, turn["request_id"], turn["legal_actions"][0])
            elif not self._seats[seat].ending:
                unplayed = {"request_id": turn["request_id"], "action": None}
                self.commit(
                    [Draft("action_timeout", seat, {"text": f"{seat} ran out of time", "to": [seat], **unplayed})]
                )
            self._restart_clocks(seat)
            self._silence[seat] += 1
            if self._silence[seat] >= SILENT_TURNS and not self._seats[seat].ending:
                self.commit([Draft("seat_sat_out", seat, {"text": f"{seat} sits out after silence", "to": [seat]})])

    async def _fetch(self, seat: str) -> Json:
        status, seen = await self._call("GET", "/observe", params={"seat": seat})
        if status != 200 or not isinstance(seen, dict):
            raise FloorError(f"the service answered /observe?seat={seat} with HTTP {status}, not a JSON object and 200")
        state = seen.get("status") or "done"
        empty: Json = {"request_id": None, "observation": {"public": {}, "private": {}}}
        turn = {
            **empty,
            **seen,
            "status": state,
            "done": state == "done",
            "legal_actions": seen.get("legal_actions") or [],
        }
        before, self._turns[seat] = self._turns.get(seat, {}), turn
        if (before.get("status"), before.get("request_id")) != (state, turn["request_id"]):
            self._restart_clocks(seat)
            self._wake(seat)
        return dict(turn)

    async def _read_standings(self) -> dict[str, float]:
        status, scores = await self._call("GET", path := self._config.standings_path)
        if status != 200 or not isinstance(scores, dict):
            raise FloorError(
                f"the service's standings cannot be read: GET {path} must give {{seat: number}} (HTTP {status}); "
                "name the route with --standings-path"
            )
        for seat in self._seats:
            if not is_score(score := scores.get(seat, 0)) or isinstance(score, bool):
                raise FloorError(f"the service {self._name} failed: GET {path} gives no finite number for {seat}")
        return {seat: scores[seat] for seat in self._seats if seat in scores}

    async def _call(self, method: str, path: str, **request: Any) -> tuple[int, Any]:
        try:
            async with self._http.request(method, self.url + path, allow_redirects=False, **request) as response:
                body = await response.read()
        except (aiohttp.ClientError, TimeoutError) as error:
            raise FloorError(f"the service did not answer {method} {path}: {describe(error)}") from None
        try:
            return response.status, json.loads(body, parse_constant=_finite, parse_float=_finite)
        except ValueError:
            return response.status, None


def _finite(number: str) -> float | None:
    """The log holds no NaN and no infinity."""
    return value if math.isfinite(value := float(number)) else None

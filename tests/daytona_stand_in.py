"""Daytona's cloud, on loopback, for its real SDK. Its sandboxes are containers of the tests' own engine.

It knows the routes that arena uses, as the SDK's schemas describe them. It records lifetimes but lets none run out,
gives no sandbox a network, and ends a tagged process only by ending its input. Its errors have the SDK's
codes and fields. A 429 or a 503 refuses a request; another 5xx may come after the request has taken effect.
"""

import asyncio
import base64
import io
import json
import secrets
import struct
import tarfile
import threading
from contextlib import suppress
from dataclasses import dataclass, field

from aiohttp import web
from docker.errors import APIError, NotFound

KEY = "dtn-made-up-daytona-key-0123456789"
WHEN = "2026-01-01T00:00:00Z"
ERRORS = {
    "RATE_LIMITED": 429,
    "OVERLOADED": 429,
    "LIMIT_EXCEEDED": 429,
    "INTERNAL_SERVER_ERROR": 500,
    "BAD_GATEWAY": 502,
    "SERVICE_UNAVAILABLE": 503,
    "GATEWAY_TIMEOUT": 504,
    "FORBIDDEN": 403,
    "IMAGE_NAME_TAKEN": 409,
}


@dataclass
class Command:
    writer: asyncio.StreamWriter
    tag: str
    frames: list = field(default_factory=list)
    """None comes last."""
    news: asyncio.Condition = field(default_factory=asyncio.Condition)


class StandIn:
    def __init__(self, engine):
        self.docker = engine.api
        self.created, self.deleted, self.renewed = {}, set(), []
        """What each sandbox was asked to be, by id."""
        self.received = bytearray()
        """All that the host has sent."""
        self.cut_every, self.cuts, self.evict, self.stall = None, 0, False, None
        """Faults: streams end after so many frames; output is dropped; routes that hold this text never answer."""
        self.trouble = lambda request: None
        """Gives the code of `ERRORS` with which a request fails, if it does."""
        self.retry_after, self.failed = None, []
        """The seconds that a passing 429 asks for; the code and the route of each request that failed."""
        self._by_key, self._names = {}, set()
        self._commands, self._contexts, self._failed, self._tasks = {}, {}, {}, set()

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._serve(), self._loop).result()
        self.environment = {"DAYTONA_API_KEY": KEY, "DAYTONA_V2_API_URL": self.url, "DAYTONA_SANDBOX_EVENTS": "0"}
        # Each client would spend 0.1 s on reading a bundle of certificates; a folder of them is read on demand.
        self.environment |= {"SSL_CERT_FILE": "", "SSL_CERT_DIR": "/etc/ssl/certs"}
        return self

    def __exit__(self, *_):
        for sandbox in self.living:
            self.docker.remove_container(sandbox, force=True)
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()

    @property
    def living(self):
        return self.created.keys() - self.deleted

    async def _serve(self):
        app = web.Application(middlewares=[self._guard], client_max_size=1 << 30)
        box, process = "/sandboxes/{box}", "/toolbox/{box}/processes/{process}"
        routes = {
            "POST /images": self._make_image,
            "GET /images/{name}": self._get_image,
            "DELETE /images/{name}": self._forget_image,
            "POST /build-contexts": self._new_context,
            "PUT /storage/{context}": self._store_context,
            "POST /build-contexts/{context}/complete": self._nothing,
            "POST /sandboxes": self._create,
            "GET /sandboxes/search": self._search,
            "GET /sandboxes/batch-wait": self._batch_wait,
            f"GET {box}": self._get,
            f"DELETE {box}": self._delete,
            f"POST {box}/access-token": self._token,
            f"PATCH {box}/lifecycle-policy": self._renew,
            f"POST {box}/images": self._capture,
            f"GET {box}/logs": self._boot_log,
            "POST /toolbox/{box}/files/upload": self._upload,
            "POST /toolbox/{box}/processes": self._start,
            "POST /toolbox/{box}/processes:kill": self._kill,
            f"GET {process}": self._describe,
            f"POST {process}/stdin": self._stdin,
            f"GET {process}/logs": self._follow,
        }
        app.add_routes(web.route(*route.split(), handler) for route, handler in routes.items())
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    @web.middleware
    async def _guard(self, request, handler):
        if self.stall and self.stall in request.path:
            await asyncio.Event().wait()
        box, bearer = request.match_info.get("box"), request.headers.get("authorization")
        if not request.path.startswith("/storage") and bearer != (
            f"Bearer token-of-{box}" if request.path.startswith("/toolbox") else f"Bearer {KEY}"
        ):
            return web.json_response({"message": "invalid credentials", "code": "UNAUTHORIZED"}, status=401)
        if code := self.trouble(request):
            self.failed.append((code, request.path))
            if ERRORS[code] not in (502, 504) or request.method == "GET":
                return self._error(code)
        try:
            if box and box not in self.living:
                raise NotFound(box)
            body = await request.json() if request.content_type == "application/json" else None
            self.received += json.dumps(body).encode()
            answer = (
                await handler(request, body) if request.match_info.http_exception is None else await handler(request)
            )
        except NotFound:
            return web.json_response({"message": "not found", "code": "NOT_FOUND"}, status=404)
        return self._error(code) if code else web.json_response(answer) if isinstance(answer, dict) else answer

    def _error(self, code):
        body, headers = {"statusCode": ERRORS[code], "code": code, "message": code.lower().replace("_", " ")}, {}
        if code in ("RATE_LIMITED", "OVERLOADED") and self.retry_after:
            body["retry_after_seconds"], headers["Retry-After"] = self.retry_after, str(self.retry_after)
        elif code == "LIMIT_EXCEEDED":
            body |= {"limit": "max_concurrent_sandboxes", "current": len(self.living), "max": len(self.living)}
        return web.json_response(body, status=ERRORS[code], headers=headers)

    def _is_taken(self, name):
        taken = name in self._names
        self._names.add(name)
        return taken

    async def _nothing(self, request, body):
        return {}

    async def _make_image(self, request, body):
        def make():
            if "source" in body:  # the engine's own images play the registry
                return self.docker.tag(body["source"]["ref"], f"cloud/{name}")
            context = io.BytesIO(self._contexts[body["context_upload_id"]])
            built = self.docker.build(fileobj=context, custom_context=True, tag=f"cloud/{name}", rm=True, forcerm=True)
            if errors := [line for line in built if b'"error"' in line]:
                raise APIError(errors[0].decode())
            return None

        if self._is_taken(name := body["name"]):
            return self._error("IMAGE_NAME_TAKEN")
        try:
            await asyncio.to_thread(make)
        except APIError as error:
            self._failed[name] = str(error.explanation or error)
        return {"id": name, "status": "pending"}

    async def _get_image(self, request, body):
        if (name := request.match_info["name"]) not in self._failed:
            await asyncio.to_thread(self.docker.inspect_image, f"cloud/{name}")
        return {
            **dict.fromkeys(("anonymous", "default", "deprecated", "format_outdated", "platform"), False),
            "id": name,
            "name": name,
            "class": "linux",
            "created_at": WHEN,
            "updated_at": WHEN,
            "origin": "build",
            "format_version": 1,
            "region_id": "here",
            "region_ids": ["here"],
            "retention": "permanent",
            **({"status": "failed", "error": self._failed[name]} if name in self._failed else {"status": "ready"}),
        }

    async def _forget_image(self, request, body):
        del self._failed[name := request.match_info["name"]]
        self._names.discard(name)
        return {"id": name, "status": "deleting"}

    async def _new_context(self, request, body):
        part = {"part_number": 1, "bytes": body["bytes"], "url": f"{self.url}/storage/{body['sha256']}"}
        return {"id": body["sha256"], "region_id": "here", "state": "pending", "parts": [part]}

    async def _store_context(self, request, body):
        self._contexts[request.match_info["context"]] = await request.read()
        return {}

    async def _capture(self, request, body):
        if self._is_taken(body["name"]):
            return self._error("IMAGE_NAME_TAKEN")
        await asyncio.to_thread(self.docker.commit, request.match_info["box"], f"cloud/{body['name']}")
        return {"id": body["name"], "status": "pending"}

    async def _create(self, request, body):
        def create():
            config = self.docker.inspect_image(image := f"cloud/{body['image']}")["Config"]
            own = json.dumps([*(config["Entrypoint"] or ()), *(config["Cmd"] or ())])
            own = (config["Labels"] or {}).get("cloud.command", own)  # a captured image keeps its first command
            made = self.docker.create_container(
                image,
                entrypoint=["sh", "-c", '"$@" & exec sleep infinity', "sh"],
                command=json.loads(own) or ["true"],
                user=body["user"],
                environment=body.get("env"),
                labels={"cloud.command": own},
                host_config={"NetworkMode": "none", "Init": True},
            )
            self.created[made["Id"]] = body
            self.docker.start(made)
            return made["Id"]

        if (box := self._by_key.get(key := request.headers["idempotency-key"])) not in self.living:
            box = self._by_key[key] = await asyncio.to_thread(create)
        return self._record(box) | {"wait_cap_seconds": 1, "access_token": f"token-of-{box}"}

    def _record(self, box):
        return {
            "id": box,
            "name": box,
            "class": "linux",
            "labels": self.created[box]["labels"],
            "cursor": box,
            "cpu": 1,
            "cores_max": 1,
            "memory_mib": 1,
            "disk_mib": 1,
            "port_map": [],
            "region_id": "here",
            "status": "deleted" if box in self.deleted else "running",
            "toolbox_proxy_url": f"{self.url}/toolbox",
        }

    async def _get(self, request, body):
        return self._record(request.match_info["box"])

    async def _search(self, request, body):
        wanted = json.loads(request.query["labels"]).items()
        found = [self._record(box) for box in self.living if wanted <= self.created[box]["labels"].items()]
        return {"sandboxes": found, "total": len(found), "total_relation": "eq"}

    async def _batch_wait(self, request, body):
        return {"sandboxes": [self._record(box) for box in request.query["ids"].split(",")]}

    async def _delete(self, request, body):
        await asyncio.to_thread(self.docker.remove_container, box := request.match_info["box"], force=True)
        self.deleted.add(box)
        return {"id": box, "status": "deleted"}

    async def _token(self, request, body):
        token = f"token-of-{request.match_info['box']}"
        return {"access_token": token, "expires_at": "2099-01-01T00:00:00Z", "operations": [], "token_type": "Bearer"}

    async def _renew(self, request, body):
        self.renewed.append((box := request.match_info["box"], body))
        return {"id": box, "lifecycle_policy": {"wake_on_request": False, **body}}

    async def _boot_log(self, request, body):
        return web.Response(body=await asyncio.to_thread(self.docker.logs, request.match_info["box"]))

    async def _upload(self, request, body):
        content = await (await (await request.multipart()).next()).read()
        self.received += content[: 1 << 20]
        member, packed = tarfile.TarInfo(request.query["path"].lstrip("/")), io.BytesIO()
        member.size = len(content)
        with tarfile.open(fileobj=packed, mode="w") as archive:
            archive.addfile(member, io.BytesIO(content))
        await asyncio.to_thread(self.docker.put_archive, request.match_info["box"], "/", packed.getvalue())
        return {}

    async def _start(self, request, body):
        def start():
            made = self.docker.exec_create(request.match_info["box"], body["argv"], stdin=True, user=body["user"])
            stream = self.docker.exec_start(made["Id"], socket=True)
            taken = stream._sock.dup()
            stream._response.close()
            return taken

        async def collect():
            with suppress(asyncio.IncompleteReadError, OSError):
                while True:
                    channel, size = struct.unpack(">BxxxI", await reader.readexactly(8))
                    await add(("stdout" if channel == 1 else "stderr", await reader.readexactly(size)))
            writer.close()
            await add(None)

        async def add(frame):
            async with command.news:
                command.frames.append(frame)
                command.news.notify_all()

        reader, writer = await asyncio.open_connection(sock=await asyncio.to_thread(start))
        self._commands[name := secrets.token_hex(6)] = command = Command(writer, body["tag"])
        self._tasks.add(asyncio.create_task(collect()))
        return _process(name)

    async def _describe(self, request, body):
        return _process(request.match_info["process"])

    async def _kill(self, request, body):
        for command in self._commands.values():
            if command.tag == body["tag"] and not command.writer.is_closing():
                command.writer.write_eof()
        return {"processIds": []}

    async def _stdin(self, request, body):
        if (writer := self._commands[request.match_info["process"]].writer).is_closing():
            return web.json_response({"message": "the process has ended", "code": "CONFLICT"}, status=409)
        self.received += (data := base64.b64decode(body["data"]))
        writer.write_eof() if body["eof"] else writer.write(data)
        return {}

    async def _follow(self, request, body):
        async def send(event, **data):
            await stream.write(f"event: {event}\ndata: {json.dumps({'cursor': str(sent), **data})}\n\n".encode())

        command, first = self._commands[request.match_info["process"]], int(request.query.get("cursor", 0))
        await (stream := web.StreamResponse(headers={"content-type": "text/event-stream"})).prepare(request)
        sent = first
        while not self.cut_every or sent - first < self.cut_every:
            async with command.news:
                await command.news.wait_for(lambda: len(command.frames) > sent)  # noqa: B023
            if (frame := command.frames[sent]) is None:
                await send("eof")
                return stream
            if self.evict:
                await send("warning", message="frames were evicted", firstAvailableCursor=str(sent))
            sent += 1
            await send("log", channel=frame[0], data=base64.b64encode(frame[1]).decode(), timestamp=0)
        self.cuts += 1
        request.transport.close()
        return stream


def _process(name):
    fixed = {"cwd": "/", "keepLogs": "on_exit_ttl", "kind": "exec", "stdin": "open", "truncatedHead": False}
    return {"id": name, "createdAt": WHEN, "state": "running", **fixed}

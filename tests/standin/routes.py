"""The HTTP side: paths, keys, size limits, and faults that act on the connection."""

import asyncio
import json
import re

from aiohttp import web

from . import openai_wire
from .batches import Batches
from .faults import REFUSALS, Canned, Faults
from .files import Files, page
from .gemini_wire import check_version, read_prompt, write_response
from .meter import Meter
from .model import Model
from .refusals import Refusal, bad_key, invalid

MAX_REQUEST_BYTES = 20 * 2**20
_BAD_KEY = re.compile("bad|wrong|invalid|expired|revoked", re.IGNORECASE)
_VERSION = "{version:v1|v1beta|v1alpha}"
_VERTEX = "/{version:v1|v1beta1}{project:(/projects/[^/]+/locations/[^/]+)?}/publishers/google"


class _Interrupted(Exception):
    """Ends a handler with a canned reply, or without one by dropping the connection."""

    def __init__(self, canned=None):
        self.canned = canned


class Service:
    def __init__(self, options):
        self.options = options
        self.meter = Meter(options.keep)
        self.faults = Faults(options)
        self.files = Files(options, self.meter.totals)
        self.model = Model(options, self.meter)
        self.batches = Batches(options, self.meter.totals, self.files, self.faults, self.model)
        self.last_headers = {}
        self._loaded = set()

    def app(self):
        app = web.Application(middlewares=[self._guard], client_max_size=2**30)
        app.add_routes(
            [
                web.post(f"/{_VERSION}/models/{{model}}:generateContent", self._generate),
                web.post(_VERTEX + "/models/{model}:generateContent", self._generate),
                web.post(f"/upload/{_VERSION}/files", self._upload),
                web.get(f"/{_VERSION}/files", self._list_files),
                web.get(f"/{_VERSION}/files/batch-{{id}}:download", self._download),
                web.get(f"/{_VERSION}/files/{{id}}", self._get_file),
                web.delete(f"/{_VERSION}/files/{{id}}", self._delete_file),
                web.post(f"/{_VERSION}/models/{{model}}:batchGenerateContent", self._create_batch),
                web.get(f"/{_VERSION}/batches", self._list_batches),
                web.get(f"/{_VERSION}/batches/{{id}}", self._get_batch),
                web.post("/v1/chat/completions", self._chat),
                web.get("/v1/models", self._list_models),
                web.get("/api/ps", self._loaded_models),
                web.get("/standin/totals", self._totals),
                web.post("/standin/options", self._set_options),
                web.post("/standin/inject", self._inject),
            ]
        )
        return app

    def totals(self):
        self.meter.totals.files_stored = len(self.files.all())
        return self.meter.totals

    @web.middleware
    async def _guard(self, request, handler):
        try:
            self._check_key(request)
            reply = await handler(request)
            return reply if isinstance(reply, web.Response) else web.json_response(reply)
        except Refusal as refusal:
            self.meter.totals.refused += 1
            self.meter.totals.rate_limited += refusal.code == 429
            return web.json_response(
                refusal.body, status=refusal.code, headers={"X-Goog-Upload-Status": "final"}
            )
        except _Interrupted as interrupted:
            if canned := interrupted.canned:
                if isinstance(canned.body, str):
                    return web.Response(text=canned.body, status=canned.status, content_type="text/html")
                return web.json_response(canned.body, status=canned.status)
            if request.transport:
                request.transport.abort()
            return web.Response()
        except ConnectionError:
            return web.Response()  # The caller was killed while sending.

    def _check_key(self, request):
        if request.path.startswith("/standin/") or "upload_id" in request.query:
            return
        self.last_headers = request.headers
        key = request.headers.get("x-goog-api-key") or request.query.get("key")
        token = request.headers.get("Authorization", "")
        if _BAD_KEY.search(token):
            raise Refusal(
                401, "UNAUTHENTICATED", f"Incorrect API key provided: {token.removeprefix('Bearer ')}"
            )
        if key and _BAD_KEY.search(key):
            raise bad_key(key)
        if not key and not token and request.path not in ("/v1/chat/completions", "/v1/models", "/api/ps"):
            raise Refusal(403, "PERMISSION_DENIED", "Method doesn't allow unregistered callers.")

    def _before(self, fault):
        self.meter.totals.faults += fault is not None
        if isinstance(fault, Canned):
            raise _Interrupted(fault)
        if fault == "reset":
            raise _Interrupted
        if fault in REFUSALS:
            raise REFUSALS[fault]()
        return fault

    async def _after(self, fault, request):
        while fault == "hang" and request.transport:
            await asyncio.sleep(0.2)
        if fault in ("hang", "lost"):
            raise _Interrupted
        if fault == "late_500":
            raise REFUSALS["500"]()

    async def _serve(self, prompt, request):
        fault = self._before(self.faults.for_prompt(prompt))
        call = await self.model.serve(prompt, fault)
        await self._after(fault, request)
        return call

    async def _generate(self, request):
        vertex = "project" in request.match_info
        files = None if vertex else self.files
        prompt = self._read_gemini(request, await _body(request), files)
        if vertex and request.headers.get("X-Vertex-AI-LLM-Shared-Request-Type") == "flex":
            prompt.tier = "flex"
        return write_response(prompt, await self._serve(prompt, request), vertex=vertex)

    def _read_gemini(self, request, body, files):
        if files is not None:
            check_version(request.match_info["version"], request.match_info["model"], body)
        return read_prompt(request.match_info["model"], body, files, self.meter.totals)

    async def _chat(self, request):
        prompt = openai_wire.read_prompt(await _body(request), self.options, self.meter.totals)
        self._loaded.add(prompt.model)
        return openai_wire.write_response(await self._serve(prompt, request), self.options.dialect)

    async def _list_models(self, request):
        return {"object": "list", "data": [{"id": name, "object": "model"} for name in self._loaded]}

    async def _loaded_models(self, request):
        if self.options.dialect != "ollama":
            raise web.HTTPNotFound
        context = openai_wire.ollama_context(self.options)
        return {"models": [{"name": f"{name}:latest", "context_length": context} for name in self._loaded]}

    async def _upload(self, request):
        if "upload_id" not in request.query:
            upload_id = self.files.start(request.headers, await _body(request))
            url = f"http://{request.host}{request.path}?upload_id={upload_id}&upload_protocol=resumable"
            return web.Response(headers={"X-Goog-Upload-URL": url, "X-Goog-Upload-Status": "active"})
        chunk = await request.content.read()
        fault = self._before(self.faults.scripted("upload"))
        file = self.files.append(request.query["upload_id"], request.headers, chunk)
        await self._after(fault, request)
        if file is None:
            return web.Response(headers={"X-Goog-Upload-Status": "active"})
        file.failed |= bool(self.faults.scripted("processing"))
        body = {"file": self.files.describe(file, just_arrived=True)}
        return web.json_response(body, headers={"X-Goog-Upload-Status": "final"})

    async def _list_files(self, request):
        return page(self.files.all(), request.query, "files", self.files.describe)

    async def _get_file(self, request):
        return self.files.describe(self.files.get(request.match_info["id"]))

    async def _delete_file(self, request):
        fault = self._before(self.faults.scripted("delete"))
        self.files.delete(request.match_info["id"])
        await self._after(fault, request)
        return {}

    async def _download(self, request):
        self._before(self.faults.scripted("batch_download"))
        return web.Response(body=self.batches.get(request.match_info["id"]).results)

    async def _create_batch(self, request):
        body = await _body(request)
        fault = self._before(self.faults.scripted("batch_create"))
        job = self.batches.create(request.match_info["model"], body)
        await self._after(fault, request)
        return self.batches.describe(job)

    async def _list_batches(self, request):
        return page(list(self.batches.jobs.values()), request.query, "operations", self.batches.look)

    async def _get_batch(self, request):
        self._before(self.faults.scripted("batch_poll"))
        return self.batches.look(self.batches.get(request.match_info["id"]))

    async def _totals(self, request):
        return vars(self.totals())

    async def _set_options(self, request):
        changes = await request.json()
        if unknown := changes.keys() - vars(self.options).keys():
            raise invalid(f"No such option: {min(unknown)}")
        vars(self.options).update(changes)
        return vars(self.options)

    async def _inject(self, request):
        self.faults.add(**{"times": 1, "on": "generate", "when": "", **await request.json()})
        return {}


async def _body(request):
    # Not request.json(), which would keep the bytes for as long as the request waits.
    data = await request.content.read()
    if len(data) > MAX_REQUEST_BYTES:
        raise invalid(f"Request payload size exceeds the limit: {MAX_REQUEST_BYTES} bytes.")
    return json.loads(data or "{}")

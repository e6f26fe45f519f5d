"""The stand-in as tests hold it: a server on a thread of its own."""

import asyncio
import copy
import threading

from aiohttp import web

from .files import File
from .options import Options
from .routes import Service


class StandIn:
    """`with StandIn(latency_s=0.1) as standin:`. The keywords are the fields of Options."""

    def __init__(self, latency_s=0.0, *, port=0, **options):
        self.options = Options(latency_s=latency_s, **options)
        self._service = Service(self.options)
        self._port = port

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="standin", daemon=True)
        self._thread.start()
        self._await(self._start())
        return self

    def __exit__(self, *_):
        self._await(self._stop())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    @property
    def url(self):
        return f"http://127.0.0.1:{self._port}"

    @property
    def env(self):
        """Points the Gemini SDK here, whatever keys and Vertex settings the environment holds."""
        return {
            "GEMINI_API_KEY": "standin-key",
            "GOOGLE_API_KEY": "",
            "GOOGLE_GEMINI_BASE_URL": self.url,
            "GOOGLE_VERTEX_BASE_URL": self.url,
            "GOOGLE_GENAI_USE_ENTERPRISE": "false",
            "GOOGLE_GENAI_USE_VERTEXAI": "false",
        }

    @property
    def vertex_env(self):
        """Vertex in express mode, which takes a key and so looks for no Google credentials."""
        return self.env | {
            "GOOGLE_GENAI_USE_ENTERPRISE": "true",
            "GOOGLE_GENAI_USE_VERTEXAI": "true",
            "GOOGLE_CLOUD_PROJECT": "",
            "GOOGLE_CLOUD_LOCATION": "",
        }

    @property
    def requests(self):
        """The latest billed calls, oldest first."""
        return self._call(lambda: list(self._service.meter.log))

    @property
    def files(self):
        return self._call(self._service.files.all)

    @property
    def last_headers(self):
        return self._service.last_headers

    def totals(self):
        return self._call(lambda: copy.deepcopy(self._service.totals()))

    def inject(self, fault, times=1, *, on="generate", when=""):
        """Spoil the next `times` calls (None: all) whose model, schema title or prompt holds `when`.

        A fault is a name from faults.KINDS, a Canned reply, or a function that alters the reply's content.
        """
        self._service.faults.add(fault, times, on, when)

    def heal(self):
        """Drop the injected faults."""
        self._service.faults.clear()

    def put_file(self, display_name, size_bytes, age_s=0):
        """Store a file as another program, or an earlier run, might have."""
        file = File(display_name, "application/pdf", size_bytes)
        file.created_s -= age_s
        self._call(lambda: self._service.files.add(file))

    def expire_files(self):
        files = self._service.files
        self._call(lambda: [files.delete(file.id) for file in files.all()])

    async def _start(self):
        self._runner = web.AppRunner(self._service.app(), access_log=None, shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self._port, backlog=4096).start()
        self._port = self._runner.addresses[0][1]

    async def _stop(self):
        await self._runner.cleanup()
        abandoned = asyncio.all_tasks() - {asyncio.current_task()}
        for task in abandoned:
            task.cancel()
        await asyncio.gather(*abandoned, return_exceptions=True)

    def _await(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(timeout=60)

    def _call(self, function):
        """Run on the server's thread, which owns its state."""

        async def call():
            return function()

        return function() if self._loop.is_closed() else self._await(call())

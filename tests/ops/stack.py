"""The services of docker/compose.yaml, run natively on loopback with the commands and variables it gives."""

import os
import re
import secrets
import shutil
import sys
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest
import yaml

from tests.ops.rig import free_port, running, wait_until
from tests.postgres import running_postgres
from tests.shared import ROOT

SERVICES = yaml.safe_load((ROOT / "docker/compose.yaml").read_text())["services"]
IMAGE_ENV = dict(re.findall(r"([A-Z_]+)=(\S+)", (ROOT / "docker/Dockerfile").read_text().partition("ENV")[2]))


class Stack:
    """PostgreSQL, SeaweedFS and a Prefect server. `env` points a client at all three."""

    def __init__(self, folder, **variables):
        if not shutil.which("weed"):
            pytest.skip("needs SeaweedFS: micromamba install -c conda-forge seaweedfs")
        self.folder = Path(folder)
        self.variables = {name: secrets.token_hex(8) for name in ("S3_PASSWORD", "PREFECT_PASSWORD")}
        self.variables |= {"GEMINI_API_KEY": "standin-key", **variables}
        self.ports = {"8333": free_port(), "4200": free_port()}

    def __enter__(self):
        with ExitStack() as exits:
            database = urlsplit(exits.enter_context(running_postgres()))
            self.variables["POSTGRES_PASSWORD"], self.ports["5432"] = database.password, database.port
            (self.folder / "data").mkdir(parents=True)
            # In a container these have the loopback to themselves.
            inner = [f"{part}.port{grpc}" for part in ("master", "volume", "filer") for grpc in ("", ".grpc")]
            ports = [f"-{name}={free_port()}" for name in (*inner, "s3.port.grpc")]
            s3 = exits.enter_context(self.service("s3", *ports))
            self._prefect = exits.enter_context(ExitStack())
            self.start_prefect()
            self._wait_for(s3, "s3", f"http://127.0.0.1:{self.ports['8333']}/healthz")
            self._exits = exits.pop_all()
        return self

    def __exit__(self, *_):
        self._exits.close()

    @property
    def env(self):
        return self._environment("worker")

    @property
    def prefect_env(self):
        return {name: value for name, value in self.env.items() if name.startswith("PREFECT_")}

    def start_prefect(self):
        server = self._prefect.enter_context(self.service("prefect"))
        self._wait_for(server, "prefect", f"{self.env['PREFECT_API_URL']}/health")

    def kill_prefect(self):
        self._prefect.close()

    @contextmanager
    def service(self, name, *more, env=()):
        command = ["weed"] * (name == "s3") + [*map(self._native, SERVICES[name]["command"]), *more]
        with (
            (self.folder / f"{name}.log").open("a") as log,
            running(command, self._environment(name) | dict(env), stdout=log, cwd=self.folder) as process,
        ):
            yield process

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()[-4000:]

    def _environment(self, name):
        given = IMAGE_ENV | SERVICES[name]["environment"]
        return {key: self._native(value) for key, value in given.items()} | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "PREFECT_HOME": str(self.folder / "home/.prefect"),
        }

    def _native(self, text):
        text = re.sub(r"\b(8333|4200|5432)\b", lambda port: str(self.ports[port[0]]), text)
        text = re.sub(r"0\.0\.0\.0|(?<=[/@])(s3|prefect|postgres)(?=:\d)", "127.0.0.1", text)
        text = text.replace("/home/cluereel", f"{self.folder}/home").replace("=/data", f"={self.folder}/data")
        return re.sub(r"\$\{(\w+):[-?](.*?)\}", lambda use: self.variables.get(use[1], use[2]), text)

    def _wait_for(self, process, name, url):
        def healthy():
            assert process.poll() is None, self.log(name)
            with suppress(httpx.TransportError):
                return client.get(url).is_success

        with httpx.Client() as client:
            wait_until(healthy, name)

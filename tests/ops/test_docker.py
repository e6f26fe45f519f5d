"""The compose file, as docker-compose reads it. benchmarks/compose.py runs its commands."""

import json
import os
import shutil
import stat
import subprocess
import tomllib

import pytest

from cluereel.flows.engine.server import BATCHED_WRITES
from tests.shared import ROOT

SECRETS = ("POSTGRES_PASSWORD", "PREFECT_PASSWORD", "S3_PASSWORD")


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(ROOT / "docker", tmp_path / "docker", ignore=shutil.ignore_patterns(".env"))


def run(*command, cwd, **variables):
    env = {"PATH": os.environ["PATH"], **variables}
    return subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=120)


def config(folder, **variables):
    if not shutil.which("docker-compose"):
        pytest.skip("needs docker-compose: micromamba install -c conda-forge docker-compose")
    return run("docker-compose", "config", "--format", "json", cwd=folder, **variables)


@pytest.mark.parametrize("missing", SECRETS)
def test_there_is_no_default_password(folder, missing):
    result = config(folder, GEMINI_API_KEY="key", **{name: "given" for name in SECRETS if name != missing})
    assert result.returncode and missing in result.stderr


def test_new_passwords_are_private_and_never_replaced(folder):
    assert run("./make-env.sh", cwd=folder).returncode == 0
    written = (folder / ".env").read_text()
    assert stat.S_IMODE((folder / ".env").stat().st_mode) == 0o600
    assert run("./make-env.sh", cwd=folder).returncode == 1 and (folder / ".env").read_text() == written


def test_every_service_asks_for_a_password_and_ports_are_on_loopback(folder):
    run("./make-env.sh", cwd=folder, GEMINI_API_KEY="key")
    given = dict(line.split("=", 1) for line in (folder / ".env").read_text().splitlines())
    services = json.loads(config(folder).stdout)["services"]
    prefect, postgres, s3 = (services[name]["environment"] for name in ("prefect", "postgres", "s3"))
    assert len({given[name] for name in SECRETS}) == 3 and min(len(given[name]) for name in SECRETS) == 40
    assert prefect["PREFECT_SERVER_API_AUTH_STRING"] == f"cluereel:{given['PREFECT_PASSWORD']}"
    assert postgres["POSTGRES_PASSWORD"] == given["POSTGRES_PASSWORD"]
    assert s3["AWS_SECRET_ACCESS_KEY"] == given["S3_PASSWORD"]
    assert {port["host_ip"] for each in services.values() for port in each.get("ports", [])} == {"127.0.0.1"}
    assert "--cron=0 2 * * *" in services["deploy"]["command"]
    assert BATCHED_WRITES.items() <= prefect.items()


def test_the_image_is_not_root_and_gets_every_package():
    users = [
        line for line in (ROOT / "docker/Dockerfile").read_text().splitlines() if line.startswith("USER")
    ]
    assert users == ["USER 10001"]
    folders = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["package-dir"]
    ignored = (ROOT / "docker/Dockerfile.dockerignore").read_text().splitlines()
    assert {f"!{folder}" for folder in folders.values()} <= set(ignored)

"""The deployments, and what `serve` refuses. benchmarks/serve.py lets a schedule fire."""

import socket

import pytest
from click.testing import CliRunner
from prefect.client.orchestration import get_client

from cluereel.cli.main import main


def serve(tmp_path, *words):
    return CliRunner().invoke(main, ["serve", "-w", str(tmp_path / "workspace"), *words])


@pytest.mark.slow
def test_a_work_pool_gets_the_nightly_collection_and_the_forms(standin, prefect_server, tmp_path):
    words = ["--pool", "test", "--name", "test", "--timezone", "europe/paris", "--target", "5000"]
    for budget in ("5", "900"):  # The second replaces the first.
        result = serve(tmp_path, *words, "--budget", budget, "--set", "qa.per_video=30")
        assert result.exit_code == 0 and "prefect worker start --pool test" in result.output, result.output
    with get_client(sync_client=True) as client:
        collect, resume, run = (
            client.read_deployment_by_name(f"cluereel-{name}/test") for name in ("collect", "resume", "run")
        )
    [night] = collect.schedules
    assert (night.schedule.cron, night.schedule.timezone, night.active) == ("0 2 * * *", "Europe/Paris", True)
    assert collect.global_concurrency_limit.limit == 1
    assert collect.concurrency_options.collision_strategy == "CANCEL_NEW"
    assert (collect.parameters["target"], collect.parameters["budget_usd"]) == (5000, 900)
    assert collect.parameters["settings"]["qa.per_video"] == 30
    assert "qa.per_video" not in resume.parameters["settings"] and not resume.schedules
    for deployment in (collect, resume, run):
        assert deployment.work_pool_name == "test" and deployment.entrypoint.startswith("cluereel.flows.")
        assert all(each["description"] for each in deployment.parameter_openapi_schema["properties"].values())
        assert standin.env["GEMINI_API_KEY"] not in deployment.model_dump_json()

    assert "switched off" not in result.output
    with get_client(sync_client=True) as client:
        client.update_deployment_schedule(collect.id, night.id, active=False)
    assert "switched off" in serve(tmp_path, *words).output


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--cron", "every night"], "no cron schedule"),
        (["--timezone", "Paris"], "no time zone 'Paris'"),
        (["--name", "a/b"], "cannot name"),
        (["--pool", "test"], "needs PREFECT_API_URL"),
        ([], "Choose another with --port"),
    ],
)
def test_wrong_usage_is_refused_before_a_server_starts(standin, tmp_path, words, message):
    from prefect.settings import PREFECT_API_URL, temporary_settings

    with socket.create_server(("127.0.0.1", 0)) as taken, temporary_settings({PREFECT_API_URL: ""}):
        result = serve(tmp_path, "--port", str(taken.getsockname()[1]), *words)
    assert result.exit_code == 2 and message in result.output, result.output

"""Runs on a two-node Ray cluster on loopback, with S3 and PostgreSQL, compared with a clean run."""

import secrets
import sys
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg
import s3fs

from tests.ops.rig import (
    CLUEREEL,
    SMALL,
    billed,
    cluereel,
    exported,
    flags,
    free_port,
    kill_tree,
    running,
    wait_until,
)
from tests.standin import StandIn

# Ray swaps 127.0.0.1 for the machine's outer address, but leaves the rest of the loopback alone.
HEAD, OTHER = "127.0.0.2", "127.0.0.3"
START_TRIES = 3


@contextmanager
def ray_cluster(env):
    """Yields the head's address, the variables for a driver, and the process of the other node."""
    with TemporaryDirectory(prefix="ray") as home, ExitStack() as nodes:
        # Even with its statistics off, Ray would ask a cloud's metadata service where it runs unless this
        # file says so, and would report that they are off.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
        env = env | {
            "HOME": home,
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(),
            "RAY_TMPDIR": home,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": f"http://127.0.0.1:{free_port()}",
            "RAY_enable_worker_prestart": "0",
            "RAY_prestart_worker_first_driver": "0",
            "RAY_worker_register_timeout_seconds": "300",
            "PYTHONUNBUFFERED": "1",
        }

        def start(ip, *options):
            log = Path(home, f"{ip}.log")
            command = [Path(sys.executable).with_name("ray"), "start", "--block", f"--node-ip-address={ip}"]
            command += ["--num-cpus=1", "--object-store-memory=100000000", "--disable-usage-stats"]
            command += ["--min-worker-port=0", "--max-worker-port=0", "--dashboard-agent-listen-port=0"]
            command += ["--include-log-monitor=false"]
            # A node gives up unless its agent loads within 15 s, which a busy machine may not manage.
            for _ in range(START_TRIES):
                output = nodes.enter_context(log.open("w"))
                node = nodes.enter_context(running([*command, *options], env, stdout=output, cwd=home))
                if _has_started(node, log):
                    return node
            raise AssertionError(log.read_text())

        port = free_port()
        head = (
            "--head",
            "--no-monitor",
            "--include-dashboard=false",
            f"--ray-client-server-port={free_port()}",
        )
        start(HEAD, *head, f"--port={port}")
        yield f"{HEAD}:{port}", env, start(OTHER, f"--address={HEAD}:{port}")


def cluster_runs(clean, stack, kills):
    """The figures of one run for each of `kills`, which says whether the second node is killed midway."""
    client = {"key": "cluereel", "secret": stack.variables["S3_PASSWORD"]}
    s3 = s3fs.S3FileSystem(endpoint_url=stack.env["AWS_ENDPOINT_URL"], **client)
    s3.put(f"{clean.clips}/", "sources/", recursive=True)
    # The nodes keep the address that they were started with, so each run's stand-in takes the same port.
    port = free_port()
    with ray_cluster(stack.env | StandIn(port=port).env) as (address, env, other):
        for number, kill in enumerate(kills):
            workspace = ["-w", f"s3://cluereel/run-{number}"]
            run = ["run", "s3://sources", *workspace, *flags(SMALL | {"run.ray_address": address})]
            started = time.monotonic()
            with (
                StandIn(1, port=port, keep=None) as standin,
                psycopg.connect(env["CLUEREEL_DATABASE_URL"], autocommit=True) as database,
                (log := stack.folder / "run.log").open("w") as output,
                running([*CLUEREEL, *run], env, stdout=output) as process,
            ):
                figures = _watch(process, database, other if kill else None, clean.billed.total())
            assert process.returncode == 0, log.read_text()
            figures["wall_s"] = round(time.monotonic() - started)
            cluereel("export", "--format", "jsonl", "--out", out := stack.folder / "out", *workspace, env=env)
            yield figures | {
                "killed": kill,
                "same_dataset": exported(out) == clean.dataset,
                "clean_requests": clean.billed.total(),
                "ledger_requests": cluereel("status", *workspace, env=env)["requests"],
                "paid_twice": (billed(standin) - clean.billed).total(),
            }


def check(figures):
    assert figures["same_dataset"] and len(figures["videos_by_worker"]) == 2, figures
    assert figures["ledger_requests"] == figures["clean_requests"], figures
    assert figures["killed"] == (figures["in_flight_at_kill"] is not None), figures
    assert figures["paid_twice"] <= (figures["in_flight_at_kill"] or 0), figures


def _has_started(node, log):
    wait_until(lambda: "Ray runtime started" in log.read_text() or node.poll() is not None, "Ray")
    return node.poll() is None


def _watch(process, database, doomed, requests):
    """Notes who works on what until the run ends. The doomed node dies some way into its own half."""
    claimed, in_flight = defaultdict(set), None

    def rows(query, *values):
        """Of the newest workspace, which is the one at work."""
        newest = "SELECT nspname FROM pg_namespace WHERE nspname ^@ 'cluereel_' ORDER BY oid DESC"
        schema = database.execute(newest).fetchone()
        return database.execute(query.format(*schema), values).fetchall() if schema else []

    def count(what, table, pid):
        its = f"SELECT {what} FROM {{0}}.{table} WHERE video_id = ANY(%s)"
        return rows(its, [*claimed[pid]])[0][0] or 0

    while process.poll() is None:
        for pid, video_id in rows("SELECT pid, video_id FROM {0}.claims JOIN {0}.holders ON id = holder"):
            claimed[pid].add(video_id)
        if doomed and in_flight is None:
            for pid in claimed.keys() & {child.pid for child in doomed.children(recursive=True)}:
                if count("SUM(requests)", "ledger", pid) > requests / 5:
                    kill_tree(doomed)
                    in_flight = count("COUNT(*)", "reservations", pid)
        time.sleep(0.3)
    return {"videos_by_worker": sorted(map(len, claimed.values())), "in_flight_at_kill": in_flight}

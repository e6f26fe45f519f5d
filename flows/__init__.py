"""Prefect flows: wiring only."""

import os

# Prefect reads these when it is first imported.
os.environ.setdefault("DO_NOT_TRACK", "1")
os.environ.setdefault("PREFECT_SERVER_ANALYTICS_ENABLED", "false")
os.environ.setdefault("PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY", "false")
# While the server is away, task states queue in memory. Past this, history is dropped and the work goes on.
os.environ.setdefault("PREFECT_EVENTS_WORKER_MAX_QUEUE_SIZE", "10000")

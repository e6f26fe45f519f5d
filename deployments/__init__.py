"""Prefect deployments."""

from .. import flows as flows  # Turns Prefect's analytics off before Prefect is imported.

"""Deployments for Prefect work pools."""

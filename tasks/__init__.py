"""Pipeline stages as plain functions that run without Prefect."""

"""Prompt templates, task definitions and their loader."""

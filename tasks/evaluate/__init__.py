"""Scoring a model on a question set."""

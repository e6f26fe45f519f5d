"""Checks a set-up before a run depends on it."""

"""Settles a run's settings, models and videos before any work."""

"""Settles what a run is to do: its settings, its models, and the work on each video."""

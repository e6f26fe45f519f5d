"""Predicts what a run will cost."""

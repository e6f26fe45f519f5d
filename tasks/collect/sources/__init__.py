"""Turns what the user names into videos."""

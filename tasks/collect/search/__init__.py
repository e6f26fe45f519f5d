"""Finds videos by keyword."""

"""Readers of outside annotations."""

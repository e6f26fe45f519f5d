"""Streaming questions and dialogues."""

"""The workspace and its shared counters."""

"""Open models that run inside the process."""

"""The gate that a question must pass, and repair."""

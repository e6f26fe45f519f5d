"""Finding and fetching videos."""

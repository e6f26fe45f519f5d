"""Records and settings. Imports nothing else of ours."""

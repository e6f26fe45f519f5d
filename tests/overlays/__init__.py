"""Burns subtitles, and text that only looks like them, onto a video."""

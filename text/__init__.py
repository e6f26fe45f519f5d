"""Reads and compares text: words, replies, tables and subtitles."""

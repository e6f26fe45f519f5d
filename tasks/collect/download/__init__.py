"""Downloads through yt-dlp."""

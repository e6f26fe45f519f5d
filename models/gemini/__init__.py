"""The Gemini back end."""

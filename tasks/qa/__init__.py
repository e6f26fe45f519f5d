"""Mining clues and writing questions."""

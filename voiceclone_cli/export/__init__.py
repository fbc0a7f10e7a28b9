"""A voice in the files that other programs load."""

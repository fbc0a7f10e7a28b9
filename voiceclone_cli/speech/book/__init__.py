"""Narrating a book: its plan, its stored pieces, their proofreading, and the files."""

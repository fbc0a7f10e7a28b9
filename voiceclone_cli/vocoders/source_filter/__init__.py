"""The built-in vocoder, which has no weights."""

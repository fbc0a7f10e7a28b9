"""The rows of speed.py. Each part has a function `rows`, which runs in a scratch folder."""

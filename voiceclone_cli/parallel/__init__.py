"""Spreading work over threads, in blocks that stay in cache."""

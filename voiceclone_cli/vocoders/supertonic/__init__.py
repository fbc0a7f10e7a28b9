"""Supertonic's vocoder."""

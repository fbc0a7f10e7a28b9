"""Fitting a voice to recordings. Knows no model by name."""

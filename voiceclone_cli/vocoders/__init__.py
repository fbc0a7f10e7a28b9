"""Vocoders written out in NumPy, with analytic backward passes."""

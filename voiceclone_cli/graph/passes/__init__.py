"""Rewrites that make a graph faster, and leave its results alone."""

"""Tuned kernels that do the work of several plain ops at once."""

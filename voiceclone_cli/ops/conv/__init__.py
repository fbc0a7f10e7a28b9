"""Convolution: as it is defined, and by faster kernels."""

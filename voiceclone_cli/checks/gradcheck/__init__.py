"""Analytic gradients against central differences."""

"""The stages of a fit, in the order that they run."""

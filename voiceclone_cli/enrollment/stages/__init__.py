"""The stages of a fit, and the parts that they are made of."""

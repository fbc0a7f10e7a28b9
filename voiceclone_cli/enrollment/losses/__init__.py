"""The terms that a fit minimises."""

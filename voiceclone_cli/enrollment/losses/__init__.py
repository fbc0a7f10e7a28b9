"""The terms that a stage minimises."""

"""Which backend can differentiate which op."""

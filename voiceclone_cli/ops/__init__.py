"""Each piece of mathematics, once, beside its pullback."""

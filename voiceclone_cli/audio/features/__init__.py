"""Signal processing. What a loss needs has a pullback."""

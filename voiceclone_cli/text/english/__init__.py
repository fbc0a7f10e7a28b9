"""English text normalisation: from what is written to the words that a reader says."""

"""Text normalisation for Spanish, French, Italian and Portuguese, by one set of rules."""

"""Small models with random weights, for checks that need no download."""

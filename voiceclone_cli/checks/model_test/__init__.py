"""`models test`: a rehearsal on weights that the user has."""

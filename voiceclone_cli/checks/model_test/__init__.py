"""`models test`: trying the weights that the user has, from end to end."""

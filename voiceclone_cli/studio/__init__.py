"""A page to make a voice and speak with it, over the functions that the commands call."""

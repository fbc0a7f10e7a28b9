"""Changes to audio as it is written."""

"""Speech recognition, for transcripts and for checking that a voice keeps its words."""

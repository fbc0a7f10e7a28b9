"""From a text and the name of a voice to audio: voices, then a plan, then rendering."""

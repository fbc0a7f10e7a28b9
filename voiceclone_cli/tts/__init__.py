"""Text-to-speech models behind one interface."""

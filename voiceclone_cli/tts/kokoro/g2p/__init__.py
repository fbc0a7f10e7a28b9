"""From words to the phonemes that Kokoro was trained on, which are those of misaki."""

"""The name under which an encoder's score is shown."""

SPECTRAL = "spectral"


def score_name(encoder: str) -> str:
    """The spectral score is not called a similarity, since two strangers can score high on it."""
    return "Spectral match" if encoder == SPECTRAL else "Similarity"

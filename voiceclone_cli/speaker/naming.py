"""What people are told that a score is."""

SPECTRAL = "spectral"


def score_name(encoder: str) -> str:
    """Two strangers can have much the same average spectrum, so that is no speaker similarity."""
    return "Spectral match" if encoder == SPECTRAL else "Similarity"

"""How Kokoro reads a voice."""

from voiceclone_cli.ops.types import Array
from voiceclone_cli.tts.interface import Part
from voiceclone_cli.tts.voice import Voice

SAMPLE_RATE = 24_000
COLUMNS: dict[Part, slice] = {"timbre": slice(0, 128), "prosody": slice(128, 256)}


def style_row(voice: Voice, ids: Array) -> Array:
    """[1, 256]. A voice has a row for each number of tokens, not counting the two end marks."""
    rows = voice["style"]
    return rows[None, min(len(ids) - 2, len(rows) - 1)]

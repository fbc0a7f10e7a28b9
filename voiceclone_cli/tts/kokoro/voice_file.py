"""Kokoro's voice files: the style as raw little-endian float32, and then our own block."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from voiceclone_cli.base.errors import InputError, VoicecloneError
from voiceclone_cli.base.output import write_bytes
from voiceclone_cli.tts.kokoro.adapter import are_usable, offsets
from voiceclone_cli.tts.kokoro.block import read_block, with_block
from voiceclone_cli.tts.kokoro.containers import read_style, read_styles
from voiceclone_cli.tts.kokoro.three_files import companions, with_companions
from voiceclone_cli.tts.voice import (
    Voice,
    family_of,
    is_one_file,
    read_content,
    stamped,
    storable,
    understood,
)

STYLE_SHAPE = (510, 256)  # a row for each length of text, in tokens
MEAN_VOICE_PATH = Path(__file__).parent / "data" / "mean_voice.npz"


def read_voice(path: Path, adapter: bool = True) -> Voice:
    if family_of(path) == "supertonic":
        raise InputError(
            f"{path} is a Supertonic voice, which Kokoro cannot use. Name the Supertonic model"
            " that it was made for with --model."
        )
    if not is_one_file(path):
        return with_companions(path, read_style(path), adapter)
    vectors, metadata = read_block(path, read_content(path))
    if not are_usable(vectors):
        raise InputError(f"{path} holds an adapter that is not finite numbers. Enroll it anew.")
    tensors = {"style": read_style(path)} | (vectors if adapter else {})
    return Voice("kokoro", tensors, understood(path, metadata))


def read_pack(path: Path) -> dict[str, Voice]:
    return {name: Voice("kokoro", {"style": style}) for name, style in read_styles(path).items()}


def write_voice(path: Path, voice: Voice) -> None:
    outdated = companions(path)
    write_bytes(path, voice_bytes(voice))
    for file in outdated:
        with suppress(OSError):  # a voice of one file pays them no heed
            file.unlink()


def voice_bytes(voice: Voice) -> bytes:
    vectors = {name: offset.astype("<f4") for name, offset in offsets(voice).items()}
    if not are_usable(vectors):
        raise VoicecloneError("The voice was not saved: its adapter is not all finite numbers.")
    # With these two, a voice of three files named its members.
    metadata = {k: v for k, v in voice.metadata.items() if k not in ("sha256", "adapter")}
    return with_block(storable(voice["style"], STYLE_SHAPE).tobytes(), vectors, stamped(metadata))


def mean_voice() -> Voice:
    """The mean of the makers' English presets: a place to start when they are not at hand."""
    with np.load(MEAN_VOICE_PATH) as factors:  # BLAS's sums would vary with its threads
        style = np.einsum("rk,kc->rc", factors["weights"], factors["basis"])
    return Voice("kokoro", {"style": style})

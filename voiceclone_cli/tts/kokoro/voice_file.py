"""Kokoro's voice files: the style as raw little-endian float32, and then our own block."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from voiceclone_cli.base.errors import InputError, VoicecloneError
from voiceclone_cli.tts.kokoro.adapter import are_usable, offsets
from voiceclone_cli.tts.kokoro.block import ROW_BYTES, has_block, read_block, with_block
from voiceclone_cli.tts.kokoro.containers import ROW_COUNTS, is_container, read_styles
from voiceclone_cli.tts.kokoro.languages import preset_language
from voiceclone_cli.tts.kokoro.three_files import with_companions
from voiceclone_cli.tts.voice import Voice, checked_metadata, read_content, stamped, storable

STYLE_SHAPE = (510, 256)  # a row for each length of text, in tokens
MEAN_VOICE_PATH = Path(__file__).parent / "data" / "mean_voice.npz"


def is_voice_file(path: Path) -> bool:
    if is_container(path):
        return True
    content = read_content(path)
    return has_block(content) or len(content) / ROW_BYTES in ROW_COUNTS


def read_voices(path: Path, adapter: bool) -> dict[str, Voice]:
    voices = {name: Voice("kokoro", {"style": style}) for name, style in read_styles(path).items()}
    if len(voices) == 1:
        [(name, voice)] = voices.items()
        voices[name] = _with_adapter_and_metadata(path, voice, adapter)
    for name, voice in voices.items():  # a preset has no metadata, but its name tells its language
        if not voice.metadata and (lang := preset_language(name) or preset_language(path.stem)):
            voices[name] = replace(voice, metadata={"lang": lang})
    return voices


def _with_adapter_and_metadata(path: Path, voice: Voice, adapter: bool) -> Voice:
    if is_container(path) or not has_block(content := read_content(path)):
        return with_companions(path, voice["style"], adapter)
    vectors, metadata = read_block(path, content)
    if not are_usable(vectors):
        raise InputError(f"{path} holds an adapter that is not finite numbers. Enroll it anew.")
    return replace(voice | (vectors if adapter else {}), metadata=checked_metadata(path, metadata))


def voice_bytes(voice: Voice) -> bytes:
    vectors = {name: offset.astype("<f4") for name, offset in offsets(voice).items()}
    if not are_usable(vectors):
        raise VoicecloneError("The voice was not saved: its adapter is not all finite numbers.")
    # A voice of three files stored the hashes of the other two under these keys.
    metadata = {k: v for k, v in voice.metadata.items() if k not in ("sha256", "adapter")}
    return with_block(storable(voice["style"], STYLE_SHAPE).tobytes(), vectors, stamped(metadata))


def mean_voice() -> Voice:
    """The mean of Kokoro's English presets, which is used when they are not installed."""
    with np.load(MEAN_VOICE_PATH) as factors:  # BLAS's sums would vary with its threads
        style = np.einsum("rk,kc->rc", factors["weights"], factors["basis"])
    return Voice("kokoro", {"style": style})

"""Kokoro's voice files: raw little-endian float32, with our metadata in a JSON file beside it."""

import hashlib
import json
import logging
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from voiceclone_cli.errors import InputError
from voiceclone_cli.files import replacing, write_bytes
from voiceclone_cli.tts.kokoro.adapter import adapter_bytes, offsets, offsets_digest
from voiceclone_cli.tts.kokoro.containers import read_style, read_styles
from voiceclone_cli.tts.voice import (
    Voice,
    adapter_path,
    describes,
    family_of,
    sidecar,
    sidecar_metadata,
    stamped,
    storable,
)

logger = logging.getLogger(__name__)

STYLE_SHAPE = (510, 256)  # a row for each length of text, in tokens
MEAN_VOICE_PATH = Path(__file__).parent / "data" / "mean_voice.npz"


def read_voice(path: Path) -> Voice:
    metadata = sidecar_metadata(path)  # first: a newer format may differ in the rest
    if family_of(path) == "supertonic":
        raise InputError(
            f"{path} is a Supertonic voice, which Kokoro cannot use. Name the Supertonic model"
            " that it was made for with --model."
        )
    style = read_style(path)
    if not describes(metadata, path):
        logger.warning(
            "%s describes another voice than %s, and is ignored. If an enrollment was killed,"
            " finish it with --resume.",
            *(sidecar(path), path),
        )
        metadata = {}
    return Voice("kokoro", {"style": style}, metadata)


def read_pack(path: Path) -> dict[str, Voice]:
    return {name: Voice("kokoro", {"style": style}) for name, style in read_styles(path).items()}


def write_voice(path: Path, voice: Voice) -> None:
    """The metadata is put in place first, and names the rest, so that a mixed set is noticed."""
    content, is_new = storable(voice["style"], STYLE_SHAPE).tobytes(), not path.exists()
    members = {"sha256": hashlib.sha256(content).hexdigest(), "adapter": offsets_digest(voice)}
    metadata = json.dumps(stamped(voice.metadata | members), indent=2)
    with replacing(path) as scratch, ExitStack() as also:  # so that a full disk replaces no file
        if offsets(voice):
            also.enter_context(replacing(adapter_path(path))).write_bytes(adapter_bytes(voice))
        scratch.write_bytes(content)
        write_bytes(sidecar(path), f"{metadata}\n".encode(), spare=is_new)
    if not offsets(voice):  # last: until now, an earlier voice might still need it
        adapter_path(path).unlink(missing_ok=True)


def mean_voice() -> Voice:
    """The mean of the makers' English presets: a place to start when they are not at hand."""
    with np.load(MEAN_VOICE_PATH) as factors:  # BLAS's sums would vary with its threads
        style = np.einsum("rk,kc->rc", factors["weights"], factors["basis"])
    return Voice("kokoro", {"style": style})

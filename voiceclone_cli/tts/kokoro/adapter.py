"""NAME.bin.adapter: offsets to the biases of the layers that read Kokoro's style.

It is a safetensors file with one float32 vector for each layer, under the name that the bias has
in `onnx/model.onnx`. Its metadata names the model and the style that it was fitted for.
"""

import hashlib
import json
import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import safetensors.numpy

from voiceclone_cli.errors import InputError, VoicecloneError
from voiceclone_cli.files import read_bytes
from voiceclone_cli.tts.voice import MOST_BYTES, Voice, adapter_path, sidecar
from voiceclone_cli.types import Array, Tensors

logger = logging.getLogger(__name__)

FORMAT = 1
_REMEDY = "Enroll the voice again, or play the style alone with --no-adapter."


class _Header(msgspec.Struct):
    format: int
    model: str = ""
    style: str = ""  # the SHA-256 of NAME.bin
    offsets: str = ""  # and of the vectors, in the order of their names


def offsets(voice: Voice) -> Tensors:
    """Empty for a plain voice."""
    return {name: tensor for name, tensor in voice.items() if name != "style"}


def offsets_digest(voice: Voice) -> str | None:
    return _digest(offsets(voice)) if offsets(voice) else None


def without_adapter(voice: Voice) -> Voice:
    return replace(voice, tensors={"style": voice["style"]})


def with_adapter(voice: Voice, voice_path: Path) -> Voice:
    """`voice`, with the adapter beside its file if there is one."""
    if not (path := adapter_path(voice_path)).exists():
        if voice.metadata.get("adapter"):
            logger.warning(
                "%s is missing, so the voice is less like the person. Put it beside %s, finish a"
                " killed enrollment with --resume, or add --no-adapter.",
                *(path, voice_path.name),
            )
        return voice
    content = read_bytes(path, MOST_BYTES)
    try:
        # The library gives the metadata only of a path that it maps into memory itself.
        stated = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
        header = msgspec.json.decode(stated["__metadata__"]["voiceclone"], type=_Header)
        if header.format > FORMAT:
            raise InputError(f"{path} was written by a newer voiceclone. Upgrade voiceclone.")
        found = safetensors.numpy.load(content)
    except (safetensors.SafetensorError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"{path} is not a whole adapter. {_REMEDY}") from error
    if "style" in found or not _are_usable(found) or header.offsets != _digest(found):
        raise InputError(f"{path} is damaged: its numbers have changed. {_REMEDY}")
    if header.model != "kokoro" or header.style != _digest({"style": voice["style"]}):
        raise InputError(f"{path} was fitted for another voice than {voice_path}. {_REMEDY}")
    if voice.metadata.get("adapter", header.offsets) != header.offsets:
        logger.warning(
            "%s fits the voice, but is not from the enrollment that %s describes. If that was"
            " killed, finish it with --resume.",
            *(path, sidecar(voice_path).name),
        )
    return voice | found


def adapter_bytes(voice: Voice) -> bytes:
    vectors = {name: offset.astype("<f4") for name, offset in offsets(voice).items()}
    if not _are_usable(vectors):
        raise VoicecloneError("The voice was not saved: its adapter is not all finite numbers.")
    header = _Header(FORMAT, "kokoro", _digest({"style": voice["style"]}), _digest(vectors))
    # Under one key, since the library writes several in an order that changes from run to run.
    return safetensors.numpy.save(vectors, {"voiceclone": msgspec.json.encode(header).decode()})


def adapted_biases(biases: Mapping[str, Array], voice: Voice, model: object) -> Tensors:
    """Those of the model's `biases` that the voice changes."""
    for name, offset in offsets(voice).items():
        if name not in biases or biases[name].shape != offset.shape:
            raise InputError(
                f"The voice's adapter does not fit {model}, which has no such '{name}'. Use the"
                " float32 model that it was enrolled with, or add --no-adapter."
            )
    return {name: biases[name] + offset for name, offset in offsets(voice).items()}


def _are_usable(vectors: Tensors) -> bool:
    return all(x.dtype == "<f4" and x.ndim == 1 and np.isfinite(x).all() for x in vectors.values())


def _digest(tensors: Tensors) -> str:
    content = b"".join(tensors[name].astype("<f4").tobytes() for name in sorted(tensors))
    return hashlib.sha256(content).hexdigest()

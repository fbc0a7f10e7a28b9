"""A vocoder from whatever file or folder holds it."""

from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from voiceclone_cli.errors import InputError
from voiceclone_cli.files import PathLike
from voiceclone_cli.formats.model_file import require_model_file
from voiceclone_cli.formats.onnx import read_onnx
from voiceclone_cli.store.catalog import Located
from voiceclone_cli.vocoders.interface import Vocoder
from voiceclone_cli.vocoders.nsf.assembly import assemble
from voiceclone_cli.vocoders.nsf.files import is_onnx, nsf_from_onnx, read_nsf
from voiceclone_cli.vocoders.nsf.model import NsfHifigan
from voiceclone_cli.vocoders.source_filter.model import SourceFilter
from voiceclone_cli.vocoders.supertonic.model import SupertonicVocoder
from voiceclone_cli.vocoders.supertonic.onnx_weights import (
    build_supertonic_vocoder,
    find_supertonic_vocoder,
    is_supertonic_vocoder,
)


def load_vocoder(
    path: PathLike, dtype: DTypeLike = np.float32, threads: int | None = None
) -> NsfHifigan | SupertonicVocoder:
    """A Supertonic folder or vocoder.onnx, or any NSF-HiFiGAN file, folder or zip."""
    path = find_supertonic_vocoder(Path(path)) or Path(path)
    if any((path / folder / "tts.json").is_file() for folder in ("", "onnx")):
        path = path / "onnx" / "vocoder.onnx"  # Supertonic's, and missing: have it reported so
    if path.is_dir() or not is_onnx(require_model_file(path)):
        return assemble(read_nsf(path), dtype, threads)
    graph = read_onnx(path)
    if is_supertonic_vocoder(graph):
        return build_supertonic_vocoder(graph, dtype, threads)
    return assemble(nsf_from_onnx(graph, path), dtype, threads)


def open_vocoder(model: Located, threads: int | None) -> Vocoder:
    """The vocoder of a model from the catalogue, where one without files is the built-in."""
    if model.source.kind == "kokoro":
        raise InputError(f"{model.name} has no separate vocoder. Try --model source-filter.")
    return load_vocoder(model.path, threads=threads) if model.path else SourceFilter(threads)

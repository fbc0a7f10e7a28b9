"""A vocoder from whatever file or folder holds it."""

from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from voiceclone_cli.errors import InputError
from voiceclone_cli.files import PathLike
from voiceclone_cli.store.catalog import Located
from voiceclone_cli.store.identify import identify
from voiceclone_cli.vocoders.interface import Vocoder
from voiceclone_cli.vocoders.nsf.assembly import assemble
from voiceclone_cli.vocoders.nsf.files import read_nsf
from voiceclone_cli.vocoders.nsf.model import NsfHifigan
from voiceclone_cli.vocoders.source_filter.model import SourceFilter
from voiceclone_cli.vocoders.supertonic.model import SupertonicVocoder
from voiceclone_cli.vocoders.supertonic.onnx_weights import load_supertonic_vocoder


def load_vocoder(
    path: PathLike, dtype: DTypeLike = np.float32, threads: int | None = None, optimize: bool = True
) -> NsfHifigan | SupertonicVocoder:
    """A Supertonic folder or vocoder.onnx, or any NSF-HiFiGAN file, folder or zip."""
    kind, place = identify(Path(path))
    if kind in ("supertonic", "supertonic-vocoder"):
        return load_supertonic_vocoder(place, dtype, threads, optimize)
    return assemble(read_nsf(Path(path)), dtype, threads, optimize)


def open_vocoder(model: Located, threads: int | None) -> Vocoder:
    """The vocoder of a model from the catalogue, where one without files is the built-in."""
    if model.source.kind == "kokoro":
        raise InputError(f"{model.name} has no separate vocoder. Try --model source-filter.")
    return load_vocoder(model.path, threads=threads) if model.path else SourceFilter(threads)

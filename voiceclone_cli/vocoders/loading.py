"""A vocoder from whatever file or folder holds it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.input import PathLike
from voiceclone_cli.base.remedies import give
from voiceclone_cli.config.settings import ConfigLike, Source, load_config
from voiceclone_cli.store.catalog import Located, locate
from voiceclone_cli.store.identify import identify
from voiceclone_cli.store.manifests import manifests
from voiceclone_cli.vocoders.interface import Vocoder
from voiceclone_cli.vocoders.nsf.assembly import assemble
from voiceclone_cli.vocoders.nsf.files import read_nsf
from voiceclone_cli.vocoders.nsf.model import NsfHifigan
from voiceclone_cli.vocoders.source_filter.model import SourceFilter
from voiceclone_cli.vocoders.supertonic.model import SupertonicVocoder
from voiceclone_cli.vocoders.supertonic.onnx_weights import VOCODER_FILE, load_supertonic_vocoder


def load_vocoder(
    path: PathLike,
    dtype: DTypeLike = np.float32,
    threads: int | None = None,
    optimize: bool = True,
    *,
    config: ConfigLike = None,
) -> NsfHifigan | SupertonicVocoder | SourceFilter:
    """A name from the config, a Supertonic folder or vocoder.onnx, or any NSF-HiFiGAN file, folder
    or zip. `source-filter` has no backward pass, and ignores `dtype` and `optimize`."""
    if isinstance(path, str) and path in (sources := load_config(config).models):
        _check_kind(path, sources[path])  # before it is downloaded
        if (found := locate(path, sources).path) is None:
            return SourceFilter(threads)
        path = found
    kind, place = identify(Path(path))
    if kind == "supertonic-vocoder" or _ships_a_vocoder(kind):
        return replace(load_supertonic_vocoder(place, dtype, threads, optimize), refuses_nan=True)
    return assemble(read_nsf(Path(path)), dtype, threads, optimize)


def open_vocoder(model: Located, threads: int | None) -> Vocoder:
    """The vocoder of a model from the catalogue, where one without files is the built-in."""
    _check_kind(model.name, model.source)
    return load_vocoder(model.path, threads=threads) if model.path else SourceFilter(threads)


def _check_kind(name: str, source: Source) -> None:
    if source.kind not in (None, "vocoder") and not _ships_a_vocoder(source.kind):
        raise InputError(f"{name} has no separate vocoder.", give("model", "source-filter"))


def _ships_a_vocoder(kind: str | None) -> bool:
    """Whether a speech model of that kind has its vocoder in a file of its own."""
    return kind in manifests() and VOCODER_FILE in manifests()[kind].files

"""Several inputs through one vocoder."""

import logging
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import Any

from voiceclone_cli.api.vocode import ARRAY_SUFFIXES, OUTPUT_SUFFIX, Progress, Vocoded, VocodeJob
from voiceclone_cli.audio.io.reading import AUDIO_SUFFIXES
from voiceclone_cli.base.errors import InputError, VoicecloneError
from voiceclone_cli.base.input import PathLike, reading
from voiceclone_cli.base.names import folded, some_of
from voiceclone_cli.base.output import check_output

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Failure:
    source: Path
    error: str


@dataclass(frozen=True)
class VocodedBatch:
    results: list[Vocoded]
    failures: list[Failure]
    passed_over: list[str]


def vocode_each(
    sources: PathLike | Iterable[PathLike],
    output: PathLike | None = None,
    *,
    plot: PathLike | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> VocodedBatch:
    """`vocode` each file, or each folder's files, to `NAME.vocoded.wav` in the folder `output`.

    `options` are those of `vocode`, except `f0`. A file that fails is listed, and the rest go on.
    `progress` hears the files done and their total.
    """
    given = [sources] if isinstance(sources, str | os.PathLike) else sources
    files = list(dict.fromkeys(chain.from_iterable(_files_in(Path(path)) for path in given)))
    folder = Path(output or ".")
    if not os.path.isdir(folder) and (os.path.exists(folder) or _is_among(folder, AUDIO_SUFFIXES)):
        raise InputError(f"Several inputs cannot all go to {folder}. Give -o a folder.")
    job, plot = VocodeJob(**options), None if plot is None else Path(plot)
    if plot:
        job.check_plot(plot)

    batch = VocodedBatch([], [], job.passed_over)
    for done, (source, name) in enumerate(zip(files, _names(files), strict=True)):
        if progress:
            progress(done, len(files))
        target, picture = folder / (name + OUTPUT_SUFFIX), None
        if plot:
            picture = plot.with_stem(f"{plot.stem}.{name}")
        try:
            check_output(target, files)
            batch.results.append(
                job.run(source, target, None, picture, is_default_name=True, spare_plot=True)
            )
        except VoicecloneError as error:
            batch.failures.append(Failure(source, str(error)))
    if progress:
        progress(len(files), len(files))
    return batch


def _files_in(path: Path) -> list[Path]:
    """A folder's recordings, or if it has none, its arrays. Earlier results are left out."""
    if not os.path.isdir(path):
        return [path]
    with reading(path):
        entries = [entry for entry in sorted(path.iterdir()) if not entry.name.startswith(".")]
    files = [e for e in entries if not os.path.isdir(e) and not e.name.endswith(OUTPUT_SUFFIX)]
    taken = [file for file in files if _is_among(file, AUDIO_SUFFIXES)]
    taken = taken or [file for file in files if _is_among(file, ARRAY_SUFFIXES)]
    if not taken:
        raise InputError(
            f"{path} holds no recordings or mels, and its subfolders are not searched. Name the"
            " files, or the folder that they are in."
        )
    if others := sorted(entry.name for entry in {*entries} - {*taken}):
        logger.info("Left out of %s: %s.", path, some_of(others))
    return taken


def _is_among(path: Path, suffixes: Iterable[str]) -> bool:
    return path.suffix.lower() in suffixes


def _names(files: list[Path]) -> Iterator[str]:
    """Each file's stem. One that is taken, even in another case, gets a number."""
    taken = set()
    for file in files:
        for name in chain([file.stem], (f"{file.stem}.{number}" for number in count(2))):
            if folded(name) not in taken:
                taken.add(folded(name))
                yield name
                break

"""Several inputs through one vocoder."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, replace
from itertools import chain, count
from pathlib import Path

from voiceclone_cli.api.vocode import (
    ARRAY_SUFFIXES,
    OUTPUT_SUFFIX,
    Vocoded,
    choose_vocoder,
    vocode_file,
)
from voiceclone_cli.audio.io.reading import AUDIO_SUFFIXES
from voiceclone_cli.base.errors import InputError, VoicecloneError
from voiceclone_cli.base.events import Progress, notify
from voiceclone_cli.base.input import PathLike, reading
from voiceclone_cli.base.names import folded, some_of
from voiceclone_cli.base.output import check_output
from voiceclone_cli.base.remedies import give
from voiceclone_cli.config.options import command
from voiceclone_cli.vocoders.options import EditOptions, VocodeOptions


@dataclass(frozen=True)
class VocodeEachOptions(EditOptions):
    sources: PathLike | Iterable[PathLike]  # files, or folders of them
    output: PathLike | None = None  # a folder

    def for_one(self, source: Path, name: str) -> VocodeOptions:
        """The options for one file. Its results are called `name`, and it reports no progress."""
        shared = {field.name: getattr(self, field.name) for field in fields(EditOptions)}
        shared["events"] = replace(self.events, on_progress=lambda progress: None)
        if self.plot:
            shared["plot"] = Path(self.plot).with_stem(f"{Path(self.plot).stem}.{name}")
        return VocodeOptions(source, Path(self.output or ".", name + OUTPUT_SUFFIX), **shared)


@dataclass(frozen=True)
class Failure:
    source: Path
    error: str


@dataclass(frozen=True)
class VocodedBatch:
    results: list[Vocoded]
    failures: list[Failure]
    passed_over: list[str]


@command(VocodeEachOptions)
def vocode_each(options: VocodeEachOptions) -> VocodedBatch:
    """`vocode` each file, or each folder's files, to `NAME.vocoded.wav` in the folder `output`.

    A file that fails is listed, and the rest go on.
    """
    sources, folder = options.sources, Path(options.output or ".")
    given = [sources] if isinstance(sources, str | os.PathLike) else sources
    files = list(dict.fromkeys(chain.from_iterable(_files_in(Path(path)) for path in given)))
    if not os.path.isdir(folder) and (os.path.exists(folder) or _is_among(folder, AUDIO_SUFFIXES)):
        raise InputError(
            f"Several inputs cannot all go to {folder}.", give("output", to="name a folder")
        )
    chosen = choose_vocoder(options)

    batch = VocodedBatch([], [], chosen.passed_over)
    for done, (source, name) in enumerate(zip(files, _names(files), strict=True)):
        options.events.report(Progress("Vocoding (files)", done, len(files)))
        try:
            check_output(folder / (name + OUTPUT_SUFFIX), files)
            batch.results.append(vocode_file(options.for_one(source, name), chosen, in_batch=True))
        except VoicecloneError as error:
            batch.failures.append(Failure(source, str(error)))
    options.events.report(Progress("Vocoding (files)", len(files), len(files)))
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
        notify("info", f"Left out of {path}: {some_of(others)}.")
    return taken


def _is_among(path: Path, suffixes: Iterable[str]) -> bool:
    return path.suffix.lower() in suffixes


def _names(files: list[Path]) -> Iterator[str]:
    """Each file's stem, with a number added if an earlier file has it, in upper or lower case."""
    taken = set()
    for file in files:
        for name in chain([file.stem], (f"{file.stem}.{number}" for number in count(2))):
            if folded(name) not in taken:
                taken.add(folded(name))
                yield name
                break

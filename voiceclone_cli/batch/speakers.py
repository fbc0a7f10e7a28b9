"""Telling from a folder whose voices are wanted: one for each recording or subfolder."""

import logging
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path

from voiceclone_cli.audio.io.reading import AUDIO_SUFFIXES
from voiceclone_cli.enrollment.reference import transcript_path
from voiceclone_cli.enrollment.results.outputs import PREVIEW_SUFFIX
from voiceclone_cli.errors import InputError
from voiceclone_cli.names import folded, some_of

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Speaker:
    name: str  # of the voice file, without its suffix
    source: Path
    recordings: list[Path]


def find_speakers(folder: Path, output: Path) -> list[Speaker]:
    """In order of name. `output` is not looked into, should it lie inside `folder`."""
    try:
        entries = [path for path in sorted(folder.iterdir()) if _is_wanted(path, output)]
    except OSError as error:
        raise InputError(
            f"{folder} cannot be listed: {error.strerror}. Give --each a folder of recordings."
        ) from error
    files = {entry: sorted(_files(entry, output, {folder.resolve()})) for entry in entries}
    found = {entry: clips for entry in entries if (clips := [*filter(_is_audio, files[entry])])}
    if not found:
        raise InputError(
            f"{folder} holds no recordings. Give a folder of audio files, or of one subfolder for"
            " each person."
        )
    taken = set(chain(*found.values()))
    met = chain(*(files[entry] if entry in found else [entry] for entry in entries))
    unused = set(met) - taken - set(map(transcript_path, taken))
    if others := [str(path.relative_to(folder)) for path in sorted(unused)]:
        logger.info("Not taken for recordings: %s.", some_of(others))
    return list(map(Speaker, _names(list(found)), found, found.values()))


def _is_wanted(path: Path, output: Path) -> bool:
    is_ours = path.name.endswith(PREVIEW_SUFFIX) or os.path.realpath(path) == str(output.resolve())
    return not is_ours and not path.name.startswith(".")


def _is_audio(path: Path) -> bool:
    return path.suffix.lower() in AUDIO_SUFFIXES and not os.path.isdir(path)


def _files(entry: Path, output: Path, seen: set[Path]) -> Iterator[Path]:
    """Links are followed, but to no folder twice. One that cannot be listed is itself yielded."""
    if not os.path.isdir(entry):
        yield entry
    elif (real := entry.resolve()) not in seen:
        seen.add(real)
        try:
            inside = [path for path in sorted(entry.iterdir()) if _is_wanted(path, output)]
        except OSError:
            yield entry
            return
        for path in inside:
            yield from _files(path, output, seen)


def _names(sources: list[Path]) -> Iterator[str]:
    """Each source's stem. No source keeps a stem that is shared, lest it take another's voice."""
    stems = [source.name if source.is_dir() else source.stem for source in sources]
    uses = Counter(map(folded, stems))
    taken = set(uses)
    for source, stem in zip(sources, stems, strict=True):
        if uses[folded(stem)] == 1:
            yield stem
            continue
        full = f"{stem}.folder" if source.is_dir() else source.name
        candidates = chain([full], (f"{full}.{number}" for number in count(2)))
        name = next(name for name in candidates if folded(name) not in taken)
        taken.add(folded(name))
        yield name

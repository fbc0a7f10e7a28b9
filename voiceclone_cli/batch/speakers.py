"""Telling from a folder whose voices are wanted: one for each recording or subfolder."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.names import folded, some_of
from voiceclone_cli.enrollment.sources import (
    files_in,
    is_audio,
    name_of,
    transcript_path,
    visible_in,
)


@dataclass(frozen=True)
class Speaker:
    name: str  # of the voice file, without its suffix
    source: Path
    recordings: list[Path]


def find_speakers(folder: Path, output: Path) -> list[Speaker]:
    """In order of name. `output` is not looked into, should it lie inside `folder`."""
    passed = {os.path.realpath(folder), os.path.realpath(output)}
    try:
        entries = [path for path in visible_in(folder) if os.path.realpath(path) not in passed]
    except OSError as error:
        raise InputError(
            f"{folder} cannot be listed: {error.strerror}. Give a folder of recordings."
        ) from error
    files = {entry: list(files_in(entry, set(passed))) for entry in entries}
    found = {entry: clips for entry in entries if (clips := [*filter(is_audio, files[entry])])}
    if not found:
        raise InputError(
            f"{folder} holds no recordings. Give a folder of audio files, or of one subfolder for"
            " each person."
        )
    taken = set(chain(*found.values()))
    met = chain(*(files[entry] if entry in found else [entry] for entry in entries))
    unused = set(met) - taken - set(map(transcript_path, taken))
    if others := [str(path.relative_to(folder)) for path in sorted(unused)]:
        notify("info", f"Not taken for recordings: {some_of(others)}.")
    return list(map(Speaker, _names(list(found)), found, found.values()))


def _names(sources: list[Path]) -> Iterator[str]:
    """Each source's stem. No source keeps a stem that is shared, lest it take another's voice."""
    stems = list(map(name_of, sources))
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

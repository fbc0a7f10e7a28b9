"""The files that a voice is made from: finding them in folders, and telling if they changed."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from voiceclone_cli.audio.io.reading import AUDIO_SUFFIXES
from voiceclone_cli.audio.stretch import WHOLE, Stretch
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.input import seekable

PREVIEW_SUFFIX = ".preview.wav"


def recordings_in(sources: Sequence[Path]) -> list[Path]:
    """The files among `sources`, and the audio files in its folders, each once."""
    if not sources:
        raise InputError("No recording was given. Name at least one.")
    recordings: dict[str, Path] = {}
    for source in sources:
        found = [*filter(is_audio, files_in(source))] if os.path.isdir(source) else [source]
        if not found:
            raise InputError(
                f"{source} holds no recordings. Give a folder of audio files, or name the files."
            )
        for path in found:
            recordings.setdefault(os.path.realpath(path), path)
    return list(recordings.values())


def files_in(entry: Path, passed: set[str] | None = None) -> Iterator[Path]:
    """The files at any depth of a folder, by name. A file, or an unlistable folder, yields itself.

    Links are followed, but to no folder twice, nor to one whose real path is in `passed`.
    """
    passed = set() if passed is None else passed
    if not os.path.isdir(entry):
        yield entry
    elif (real := os.path.realpath(entry)) not in passed:
        passed.add(real)
        try:
            inside = visible_in(entry)
        except OSError:
            yield entry
            return
        for path in inside:
            yield from files_in(path, passed)


def visible_in(folder: Path) -> list[Path]:
    """Its entries by name, less hidden ones and our own previews."""
    return [
        path
        for path in sorted(folder.iterdir())
        if not path.name.startswith(".") and not path.name.endswith(PREVIEW_SUFFIX)
    ]


def is_audio(path: Path) -> bool:
    return path.suffix.lower() in AUDIO_SUFFIXES and not os.path.isdir(path)


def name_of(source: Path) -> str:
    """What a voice from this recording or folder is called."""
    if not os.path.isdir(source):
        return source.stem
    return source.resolve().name if source.name in ("", "..") else source.name


def transcript_path(recording: Path) -> Path:
    return recording.with_suffix(".txt")


def sources_digest(recordings: Sequence[Path], stretch: Stretch = WHOLE) -> str:
    """A SHA-256 of the files' bytes and of the stretch. Their names and order play no part."""
    digests = []
    for path in recordings:
        # A file that cannot be read gives the voice nothing. It is reported where it is decoded.
        with suppress(OSError), seekable(path).open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    times = [f"{time:.3f}" for time in (stretch.start, stretch.end or 0)]
    return hashlib.sha256(" ".join([*sorted(digests), *times]).encode()).hexdigest()

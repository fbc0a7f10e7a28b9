"""One voice, as the user asked for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from voiceclone_cli.audio.stretch import WHOLE, Stretch


@dataclass(frozen=True)
class Job:
    recordings: list[Path]
    output: Path | None = None  # None: named after the first source
    report: Path | None = None
    transcript: str | None = None
    lang: str | None = None
    seed: int | None = None
    keep_pace: bool = False
    verify: bool = True
    force: bool = False
    resume: bool = False
    adapt: bool = True
    stretch: Stretch = WHOLE
    # A batch gives the consent notice once, and starts again where a checkpoint does not fit.
    in_batch: bool = False
    # The files and folders that the user named. The other recordings were found in folders.
    sources: Sequence[Path] = ()

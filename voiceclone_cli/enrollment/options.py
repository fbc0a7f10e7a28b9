"""What a user can ask of an enrollment."""

import os
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path

from voiceclone_cli.audio.stretch import Stretch
from voiceclone_cli.base.input import PathLike
from voiceclone_cli.config.options import Options
from voiceclone_cli.config.settings import overridden


@dataclass(frozen=True, kw_only=True)
class FitOptions(Options):
    """Those that one voice and a batch of them share."""

    model: PathLike | None = None
    speaker_encoder: PathLike | None = None
    presets: PathLike | None = None  # a folder or a pack, in place of the model's own
    steps: int | None = None  # at most
    seed: int | None = None
    lang: str | None = None  # of the recordings; by default it is detected
    keep_pace: bool = False  # of the starting voice
    adapt: bool = True  # False fits the style alone, for a model that takes an adapter
    force: bool = False  # replaces an existing voice
    verify: bool = True  # checks the networks and their gradient first

    @property
    def checked_seed(self) -> int:
        return overridden(self.settings.enroll, seed=self.seed).seed


@dataclass(frozen=True)
class EnrollOptions(FitOptions):
    recordings: PathLike | Sequence[PathLike]  # files of one person, or folders of them
    output: PathLike | None = None  # by default named after the first of those
    _: KW_ONLY
    start: float | str | None = None  # of a stretch of one recording, in seconds or as "1:30"
    end: float | str | None = None
    transcript: str | None = None  # of all the recordings together
    report: PathLike | None = None  # a web page to judge the voice by; it embeds the recordings
    resume: bool = False

    @property
    def sources(self) -> list[Path]:
        given = self.recordings
        return [Path(given)] if isinstance(given, str | os.PathLike) else [*map(Path, given)]

    @property
    def report_path(self) -> Path | None:
        return None if self.report is None else Path(self.report)

    @property
    def stretch(self) -> Stretch:
        return Stretch.between(self.start, self.end)

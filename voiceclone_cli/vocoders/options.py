"""The options of `vocode`."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import BinaryIO

from voiceclone_cli.audio.io.mel_files import TimeAxis
from voiceclone_cli.audio.io.mel_scale import MelBase
from voiceclone_cli.audio.notes import CONCERT_PITCH_HZ, parse_key
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.input import PathLike
from voiceclone_cli.base.remedies import give, omit
from voiceclone_cli.config.options import Options
from voiceclone_cli.config.settings import VocodeSettings, overridden

_RANGES = {  # the least, the most, and what the option is
    "shift": (-36, 36, "A shift, in semitones,"),
    "snap_strength": (0, 1, "The share of the way that a note moves"),
    "tuning": (380, 500, "The pitch of A4, in Hz,"),
    "formant": (-12, 12, "A formant shift, in semitones,"),
    "stretch": (0.1, 10, "A stretch, where 2 is twice as long,"),
}


@dataclass(frozen=True, kw_only=True)
class EditOptions(Options):
    """The options that one input and a batch have in common."""

    model: PathLike | None = None
    shift: float = 0  # semitones
    snap: str | None = None  # a key, such as C:major, or "auto"
    notes: PathLike | None = None  # a table with a target for each note that is to move
    midi: PathLike | None = None  # the tune, in time with the input
    snap_strength: float = 1
    tuning: float = CONCERT_PITCH_HZ
    formant: float = 0  # semitones
    stretch: float = 1
    keep_format: bool = False
    plot: PathLike | None = None  # a PNG of the pitch before and after
    keep_unvoiced: bool = False
    mel_base: MelBase | None = None
    time_axis: TimeAxis | None = None
    chunk_frames: int | None = None
    seed: int | None = None

    def __post_init__(self) -> None:
        for name, (low, high, meaning) in _RANGES.items():
            if not low <= (value := getattr(self, name)) <= high:
                raise InputError(
                    f"{meaning} goes from {low} to {high}, so it cannot be {value:g}.",
                    give(name, to="choose another"),
                )
        guides = [name for name in ("snap", "notes", "midi") if getattr(self, name) is not None]
        if len(guides) > 1:
            raise InputError("Notes follow one of a key, a table and a MIDI file.", omit(guides[0]))
        if not guides and (self.snap_strength, self.tuning) != (1, CONCERT_PITCH_HZ):
            raise InputError("A strength or a tuning needs a key.", give("snap", "C:major"))
        if self.snap is not None and not self.finds_key:
            parse_key(self.snap)  # refuses a bad one
        if self.mel_base not in (None, "e", "10") or self.time_axis not in (None, "first", "last"):
            raise InputError("The mel's base is 'e' or '10', and its time axis 'first' or 'last'.")

    @property
    def finds_key(self) -> bool:
        return str(self.snap).strip().lower() == "auto"

    @cached_property
    def rendering(self) -> VocodeSettings:
        return overridden(self.settings.vocode, chunk_frames=self.chunk_frames, seed=self.seed)

    @property
    def moves_pitch(self) -> bool:
        return bool(self.shift or self.snap or self.notes or self.midi)

    @property
    def reshapes(self) -> bool:
        """Whether the mel itself is edited, which changes every frame."""
        return bool(self.formant) or self.stretch != 1


@dataclass(frozen=True)
class VocodeOptions(EditOptions):
    source: PathLike  # a recording, a mel or a latent
    # A file, an open stream for a WAV, or a folder: one that exists, or ends in a slash.
    output: PathLike | BinaryIO | None = None
    _: KW_ONLY
    f0: PathLike | None = None

    @property
    def edits(self) -> bool:
        """Whether anything is asked for beyond turning the input into audio."""
        return bool(self.f0 or self.moves_pitch or self.reshapes or self.keep_format)

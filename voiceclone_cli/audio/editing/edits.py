"""The edits of a mel and its f0, which are the same for every vocoder."""

from dataclasses import dataclass, replace

import numpy as np

from voiceclone_cli.audio.editing.formants import shift_formants
from voiceclone_cli.audio.editing.snap import snap
from voiceclone_cli.audio.features.f0 import f0_at
from voiceclone_cli.audio.features.mel import MelFormat
from voiceclone_cli.audio.io.mel_files import Segment
from voiceclone_cli.audio.io.reading import MAX_SECONDS
from voiceclone_cli.audio.notes import CONCERT_PITCH_HZ
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.types import Array

_RANGES = {
    "shift": (-36, 36, "Give it in semitones."),
    "snap_strength": (0, 1, "1 moves a note all the way."),
    "tuning": (380, 500, "Give the pitch of A4 in Hz."),
    "formant": (-12, 12, "Give it in semitones."),
    "stretch": (0.1, 10, "2 is twice as long."),
}


@dataclass(frozen=True)
class Edits:
    shift: float = 0
    key: tuple[int, ...] = ()  # the notes to snap to, in semitones above C
    snap_strength: float = 1
    tuning: float = CONCERT_PITCH_HZ
    formant: float = 0
    stretch: float = 1
    keep_format: bool = False

    def __post_init__(self) -> None:
        for name, (low, high, remedy) in _RANGES.items():
            if not low <= (value := getattr(self, name)) <= high:
                flag = name.replace("_", "-")
                raise InputError(f"--{flag} {value:g} is outside {low} to {high}. {remedy}")
        if not self.key and (self.snap_strength, self.tuning) != (1, CONCERT_PITCH_HZ):
            raise InputError("--snap-strength and --tuning need a key. Add --snap, as in C:major.")

    def __bool__(self) -> bool:
        return self != Edits()

    @property
    def moves_pitch(self) -> bool:
        return bool(self.shift or self.key)

    def apply(self, segment: Segment, form: MelFormat, label: str) -> Segment:
        """The shift comes before the snap, so that the result is in the key."""
        mel, f0 = segment.features, np.asarray(segment.f0)
        original = f0 if segment.original_f0 is None else segment.original_f0
        start, frames = round(self.stretch * segment.start), self._frames(segment, form, label)

        f0 = f0 * 2 ** (self.shift / 12)
        if self.key:
            f0 = snap(f0, form.hop / form.sample_rate, self.key, self.snap_strength, self.tuning)
        if self.formant:
            mel = shift_formants(mel, original, self.formant, form)
        if self.stretch != 1 or frames != len(mel):
            at = np.clip((np.arange(frames) + 0.5) / self.stretch - 0.5, 0, len(mel) - 1)
            f0, original = (f0_at(at, np.arange(len(mel)), track) for track in (f0, original))
            mel = _frames_at(at, mel)
        return replace(segment, features=mel, f0=f0, start=start, original_f0=original)

    def _frames(self, segment: Segment, form: MelFormat, label: str) -> int:
        """How many the result has. A recording's mel lacks the last, partial one."""
        frames, recording = float(len(segment.features)), segment.recording
        if self.keep_format and not recording:
            raise InputError(f"{label} is a mel, so it has no format. Leave out --keep-format.")
        if recording and (self.keep_format or self.stretch != 1):
            frames = recording.length / recording.rate * form.sample_rate / form.hop
        seconds = self.stretch * (segment.start + frames * form.hop) / form.sample_rate
        if self.stretch > 1 and seconds > MAX_SECONDS:
            raise InputError(
                f"Stretched, {label} would last {seconds / 60:.0f} minutes, and the limit is"
                f" {MAX_SECONDS // 60}. Cut it into shorter files."
            )
        return max(int((np.ceil if self.keep_format else np.rint)(self.stretch * frames)), 1)


def _frames_at(positions: Array, mel: Array) -> Array:
    earlier = positions.astype(int)
    share = (positions - earlier).astype(mel.dtype)[:, None]
    return (1 - share) * mel[earlier] + share * mel.take(earlier + 1, axis=0, mode="clip")

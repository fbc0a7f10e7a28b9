"""The edits of a mel and its f0, which are the same for every vocoder."""

from dataclasses import replace

import numpy as np

from voiceclone_cli.audio.features.f0 import f0_at
from voiceclone_cli.audio.features.mel import MelFormat
from voiceclone_cli.audio.io.mel_files import Segment
from voiceclone_cli.audio.io.reading import MAX_SECONDS
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.remedies import omit
from voiceclone_cli.base.types import Array
from voiceclone_cli.pitch.snap import snap
from voiceclone_cli.vocoders.formants import shift_formants
from voiceclone_cli.vocoders.options import VocodeOptions


def edited(segment: Segment, form: MelFormat, options: VocodeOptions) -> Segment:
    """The shift comes before the snap, so that the result is in the key."""
    mel, f0, stretch = segment.features, np.asarray(segment.f0), options.stretch
    original = f0 if segment.original_f0 is None else segment.original_f0
    start, frames = round(stretch * segment.start), _count_frames(segment, form, options)

    f0 = f0 * 2 ** (options.shift / 12)
    if key := options.key:
        f0 = snap(f0, form.hop / form.sample_rate, key, options.snap_strength, options.tuning)
    if options.formant:
        mel = shift_formants(mel, original, options.formant, form)
    if stretch != 1 or frames != len(mel):
        at = np.clip((np.arange(frames) + 0.5) / stretch - 0.5, 0, len(mel) - 1)
        f0, original = (f0_at(at, np.arange(len(mel)), track) for track in (f0, original))
        mel = _frames_at(at, mel)
    return replace(segment, features=mel, f0=f0, start=start, original_f0=original)


def _count_frames(segment: Segment, form: MelFormat, options: VocodeOptions) -> int:
    """The length of the result, in frames. A recording's mel lacks the last, partial one."""
    frames, recording, stretch = float(len(segment.features)), segment.recording, options.stretch
    if options.keep_format and not recording:
        raise InputError(f"{options.source} is a mel, so it has no format.", omit("keep_format"))
    if recording and (options.keep_format or stretch != 1):
        frames = recording.length / recording.rate * form.sample_rate / form.hop
    seconds = stretch * (segment.start + frames * form.hop) / form.sample_rate
    if stretch > 1 and seconds > MAX_SECONDS:
        raise InputError(
            f"Stretched, {options.source} would last {seconds / 60:.0f} minutes, and the limit is"
            f" {MAX_SECONDS // 60}. Cut it into shorter files."
        )
    return max(int((np.ceil if options.keep_format else np.rint)(stretch * frames)), 1)


def _frames_at(positions: Array, mel: Array) -> Array:
    earlier = positions.astype(int)
    share = (positions - earlier).astype(mel.dtype)[:, None]
    return (1 - share) * mel[earlier] + share * mel.take(earlier + 1, axis=0, mode="clip")

"""Recording from the default input device until the speaker has finished."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.errors import VoicecloneError
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.extras import require_extra
from voiceclone_cli.base.types import Array

Meter = Callable[[float], object]  # called with each block's peak, in dBFS

_BLOCKS_PER_SECOND = 10
_MAX_SECONDS = 300
_FIRST_WORD_SECONDS = 10  # how long the speaker has to begin
# The silence that ends a take: once the text can have been read, and before that.
_LAST_PAUSE_SECONDS, _LONG_PAUSE_SECONDS = 2.5, 6
_OVER_ROOM_DB, _UNDER_SPEECH_DB = 8, 25  # the threshold of speech, from the floor and the peak
_SILENCE = 1e-6


class Microphone:
    """The default input device. If there is none, this fails before anyone starts to read."""

    def __init__(self) -> None:
        require_extra("audio-device", "sounddevice", "Recording")
        try:
            import sounddevice
        except OSError as error:
            raise VoicecloneError(
                f"Audio cannot be recorded: {error}. Install PortAudio (libportaudio2 on Debian),"
                " or record with another program."
            ) from error
        self._library: Any = sounddevice
        with self._explained():
            self.rate = round(sounddevice.query_devices(kind="input")["default_samplerate"])

    def take(self, least_seconds: float, meter: Meter, is_stopped: Callable[[], bool]) -> Sound:
        """Record until the speaker stops. Reading the text takes at least `least_seconds`."""
        blocks: list[Array] = []
        levels: list[float] = []
        has_gaps = False
        with (
            self._explained(),
            self._library.InputStream(samplerate=self.rate, channels=1, dtype="float32") as stream,
        ):
            while not (blocks and (is_stopped() or _has_finished(levels, least_seconds))):
                block, overflowed = stream.read(self.rate // _BLOCKS_PER_SECOND)
                has_gaps |= overflowed and bool(blocks)
                blocks.append(block[:, 0].copy())
                levels.append(20 * np.log10(block.std() + _SILENCE))
                meter(20 * np.log10(np.abs(block).max() + _SILENCE))
        if has_gaps:
            notify(
                "poor input", "The computer was too busy, and some audio was lost. Record it again."
            )
        return Sound(np.concatenate(blocks), self.rate)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except self._library.PortAudioError as error:
            raise VoicecloneError(
                f"No microphone can be used ({error}). Connect one and allow the terminal to use"
                " it, or record with another program."
            ) from error


def _has_finished(levels: Sequence[float], least_seconds: float) -> bool:
    seconds = len(levels) / _BLOCKS_PER_SECOND
    room, loud = np.percentile(levels, [10, 95])
    spoken = np.flatnonzero(np.array(levels) > max(room + _OVER_ROOM_DB, loud - _UNDER_SPEECH_DB))
    if len(spoken) < _BLOCKS_PER_SECOND:  # no more than a key's click, or a cough
        return seconds >= _FIRST_WORD_SECONDS
    first, last = spoken[[0, -1]] / _BLOCKS_PER_SECOND
    pause = _LAST_PAUSE_SECONDS if last - first >= least_seconds else _LONG_PAUSE_SECONDS
    return seconds - last > pause or seconds >= _MAX_SECONDS

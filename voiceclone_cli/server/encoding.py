"""Speech to bytes, as it is made. Each encoder yields once for each piece, if only nothing."""

import io
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import soxr

from voiceclone_cli.audio.io.writing import SYNTHETIC_TAG, wav_stream, within_range
from voiceclone_cli.base.errors import InputError, VoicecloneError
from voiceclone_cli.base.types import Array

Encoded = Generator[bytes, None, None]

_OPENAI_RATE = 24_000  # of pcm, which has no header to say otherwise
_OPUS_RATE = 48_000  # the encoder takes under half the time that it does at 24 kHz


@dataclass(frozen=True)
class Format:
    media_type: str
    encoder: Callable[[Iterable[Array], int], Encoded]
    rate: int | None = None  # None keeps the model's

    def encode(self, speech: Iterable[Array], rate: int) -> Encoded:
        return self.encoder(_as_int16(speech, rate, self.rate or rate), self.rate or rate)


def find_format(name: str) -> Format:
    if name not in _FORMATS:
        raise InputError(
            f"There is no response_format {name!r}. Choose from: {', '.join(_FORMATS)}."
        )
    if name == "aac" and not shutil.which("ffmpeg"):
        raise InputError("aac needs ffmpeg on the server's PATH. Install it, or ask for mp3.")
    return _FORMATS[name]


def _as_int16(speech: Iterable[Array], rate: int, new_rate: int) -> Iterator[Array]:
    def quantised(samples: Array) -> Array:
        if not np.isfinite(samples).all():
            raise VoicecloneError("The model gave NaN or infinite samples. Check the voice.")
        return np.rint(within_range(samples) * 32768).clip(-32768, 32767).astype("<i2")

    if rate == new_rate:
        yield from map(quantised, speech)
        return
    resampler = soxr.ResampleStream(rate, new_rate, 1)
    for samples in speech:
        yield quantised(resampler.resample_chunk(samples))
    yield quantised(resampler.resample_chunk(np.zeros(0, np.float32), last=True))


def _pcm(pieces: Iterable[Array], rate: int) -> Encoded:
    for piece in pieces:
        yield piece.tobytes()


def _wav(pieces: Iterable[Array], rate: int) -> Encoded:
    [header] = wav_stream([], rate, 16)
    for piece in pieces:
        yield header + piece.tobytes()
        header = b""


def _flac(pieces: Iterable[Array], rate: int) -> Encoded:
    """Sent whole: its header states the length, and libsndfile cannot read it without."""
    content = io.BytesIO()
    with _open(content, rate, format="FLAC", subtype="PCM_16") as file:
        for piece in pieces:
            file.write(piece)
            yield b""
    yield content.getvalue()


def _mp3(pieces: Iterable[Array], rate: int) -> Encoded:
    """At a constant bit rate, since players guess a stream's length from its first frame."""
    return _appended(pieces, rate, format="MP3", bitrate_mode="CONSTANT", compression_level=0.5)


def _opus(pieces: Iterable[Array], rate: int) -> Encoded:
    return _appended(pieces, rate, format="OGG", subtype="OPUS")


def _appended(pieces: Iterable[Array], rate: int, **settings: Any) -> Encoded:
    content, sent = io.BytesIO(), 0
    with _open(content, rate, **settings) as file:
        for piece in pieces:
            file.write(piece / np.float32(32768))
            new = content.getvalue()[sent:]
            sent += len(new)
            yield new
    yield content.getvalue()[sent:]


def _open(content: io.BytesIO, rate: int, **settings: Any) -> soundfile.SoundFile:
    file = soundfile.SoundFile(content, "w", rate, 1, **settings)
    file.comment = SYNTHETIC_TAG
    return file


def _aac(pieces: Iterable[Array], rate: int) -> Encoded:
    """ffmpeg writes to a file, so that neither side can wait on a full pipe."""
    source = f"-probesize 32 -analyzeduration 1 -f s16le -ar {rate} -ac 1 -i -"
    command = f"ffmpeg -v error {source} -f adts -write_id3v2 1 -flush_packets 1 -metadata".split()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "speech.aac"
        with path.open("wb") as output, path.open("rb") as written:
            command += [f"comment={SYNTHETIC_TAG}", "-"]
            with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=output) as ffmpeg:
                assert ffmpeg.stdin
                for piece in pieces:
                    ffmpeg.stdin.write(piece.tobytes())
                    yield written.read()
            if ffmpeg.returncode:
                raise VoicecloneError("ffmpeg could not encode aac. Ask for mp3.")
            yield written.read()


_FORMATS = {
    "mp3": Format("audio/mpeg", _mp3),
    "opus": Format("audio/ogg", _opus, _OPUS_RATE),
    "aac": Format("audio/aac", _aac),
    "flac": Format("audio/flac", _flac),
    "wav": Format("audio/wav", _wav),
    "pcm": Format("audio/pcm", _pcm, _OPENAI_RATE),
}

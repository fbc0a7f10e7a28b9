"""Reading a recording as mono samples, whatever its format, and even if it is damaged."""

import os
import re
import sys
import tempfile
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import soundfile

from voiceclone_cli.audio.io.containers import CUT_OFF, Part, find_parts
from voiceclone_cli.audio.io.encoding import libsndfile_name
from voiceclone_cli.audio.io.mixdown import LEVEL_SECONDS, Mixdown, plan_mixdown
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.extras import require_extra
from voiceclone_cli.base.input import reading, rereading_pipes, seekable
from voiceclone_cli.base.types import Array

if TYPE_CHECKING:
    from voiceclone_cli.audio.io.media import Track

# For picking recordings out by name. Reading goes by the content.
AUDIO_SUFFIXES = {
    *(".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".aifc", ".au", ".caf"),
    *(".w64", ".rf64", ".sph"),
    # With the `media` extra:
    *(".m4a", ".m4b", ".aac", ".ac3", ".amr", ".wma", ".wv", ".ape", ".mka", ".weba", ".spx"),
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".3gp", ".wmv", ".mpg", ".mts", ".flv"),
}

MAX_SECONDS = 3600
MAX_SAMPLES = MAX_SECONDS * 48_000  # 691 MB as float32; higher rates get less time
MIN_RATE, MAX_RATE = 4_000, 768_000
_MAX_AMPLITUDE = 2.0**32  # some programs fill float files with values on an integer's scale
_BLOCK = 1 << 19
_QUICK_SECONDS = 1  # in a block of a file that is known to be whole
_DEPTHS = {
    **dict.fromkeys(("PCM_24", "ALAC_20", "ALAC_24"), 24),
    **dict.fromkeys(("PCM_32", "ALAC_32", "FLOAT", "DOUBLE"), 32),
}
# Perhaps a closing tag, then an opening tag or a frame's sync bits, then more than a last frame.
_MORE_MP3 = re.compile(rb"(TAG.{125})?(ID3|\xff[\xe0-\xff]).{2000}", re.DOTALL)
_MP3_STATES_LENGTH = re.compile(rb"\0{9}(Xing|Info)")
_SIZED_BY_HEADER = {"FLAC", "AU", "CAF", "RF64", "NIST"}  # WAV and AIFF are in containers.py
_MAX_UNREAD = 4096  # bytes of tags
_SHORTFALL = re.compile(r"(?i)(?:riff|data)(?: size)? *: (\d{1,9}) \(should be (\d+)\)")


class _Decoded(NamedTuple):
    sound: Sound
    fault: str | None  # why this may not be the whole recording
    is_all: bool  # False if another decoder might read more


def read_audio(path: Path) -> Sound:
    """The recording as one channel, at its own rate. The format is told from the content.

    It is read whole, or a warning says how much was read and why.
    """
    decoded = _decode_file(path, mixed=True)
    if not len(decoded.sound.samples):
        raise InputError(f"{path} holds no audio. Record or export it again.")
    if decoded.fault:
        notify(
            "poor input",
            f"{path}: {decoded.sound.seconds:.1f} s were read; {decoded.fault}."
            " If that is not all of it, copy or export it again.",
        )
    return decoded.sound


def read_channels(path: Path) -> Array:
    """[samples, channels], exactly as stored, of a recording that `read_audio` has accepted."""
    return _decode_file(path, mixed=False).sound.samples


def read_depth(path: Path) -> int:
    """The bit depth that a lossless copy needs: 16, 24, or 32 for floating point."""
    try:
        with reading(path), _open(seekable(path)) as recording:
            return _DEPTHS.get(recording.subtype, 16)
    except soundfile.LibsndfileError:
        return 24  # enough for what FFmpeg decodes, which is seldom lossless


def count_samples(path: Path) -> int:
    with _open(path) as recording:
        return sum(map(len, recording.all_blocks(_QUICK_SECONDS)))


class _PartlyReadError(Exception):
    """libsndfile stops before the end of this file."""


class _Recording(soundfile.SoundFile):  # type: ignore[misc]
    """A sound file that is read to the end of its data, whatever length its header states."""

    path: Path
    broke_off = False

    def seekable(self) -> bool:
        # Otherwise soundfile seeks after every read, which makes MP3 click and fails in a
        # FLAC whose header has the wrong length.
        return False

    def all_blocks(self, seconds: float = LEVEL_SECONDS) -> Iterator[Array]:
        """Each [samples, channels]. Where the file is damaged, the whole block is lost."""
        frames = max(min(round(seconds * self.samplerate), _BLOCK // self.channels), 1)
        # A read past a FLAC's last sample would take a closing tag for damage.
        left = self.frames if self.format == "FLAC" else sys.maxsize
        try:
            while len(block := self.read(min(frames, left), always_2d=True)):
                left -= len(block)
                yield block
        except soundfile.LibsndfileError:
            self.broke_off = True

    def fault(self, length: int) -> tuple[str | None, bool]:
        """Why its `length` samples may be incomplete, and whether FFmpeg could read no more."""
        path, form, stated = self.path, self.format, self.frames
        if self.broke_off and not length:
            raise _PartlyReadError
        if self.broke_off:
            return "the file is cut off or damaged", False
        # libsndfile stops at a guessed length in joined MP3s, and in VBR ones that state none.
        if form == "MP3" and length == stated and _MORE_MP3.match(_unread(path)):
            raise _PartlyReadError
        if form in _SIZED_BY_HEADER and length == stated and len(_unread(path)) > _MAX_UNREAD:
            return "its header states less than the file holds", False
        if form == "MP3":
            with path.open("rb") as file:
                if not _MP3_STATES_LENGTH.search(file.read(_BLOCK)):
                    return None, True
        if length + 0.1 * self.samplerate < stated < 2**62:  # more stands for "unknown"
            return f"it should last {stated / self.samplerate:.1f} s, but is damaged", False
        sizes = _SHORTFALL.findall(self.extra_info) if form in ("AU", "W64", "RF64") else []
        return CUT_OFF if any(int(said) > int(found) for said, found in sizes) else None, True


def _open(path: Path) -> _Recording:
    with path.open("rb") as file:  # Python says why a file will not open; libsndfile does not
        if not file.seekable():
            raise InputError(f"{path} is a terminal. Give a file, or a pipe.")
        # soundfile would treat *.raw as headerless, so such a file is opened by its descriptor.
        is_raw = path.suffix.lower() == ".raw"
        recording = _Recording(os.dup(file.fileno()) if is_raw else libsndfile_name(path))
    recording.path = path
    return recording


@rereading_pipes()
def _decode_file(path: Path, mixed: bool) -> _Decoded:
    """Unless they are `mixed`, the samples have an axis of channels."""
    with reading(path):
        source = seekable(path)
        try:
            decoded = _decode_parts(source, path, mixed)
        except (soundfile.LibsndfileError, _PartlyReadError):
            decoded = _decode_media(source, path, mixed)
    if not decoded.is_all and find_spec("av"):
        with suppress(InputError):
            more = _decode_media(source, path, mixed).sound
            if more.seconds > decoded.sound.seconds:
                decoded = decoded._replace(sound=more)
    return decoded


def _decode_parts(path: Path, name: Path, mixed: bool) -> _Decoded:
    """Decode with libsndfile. Joined recordings are resampled to the rate of the first."""
    pieces: list[Array] = []
    rate, fault, is_all = 0, None, True
    for part in find_parts(path, name):
        with _as_file(path, part) as file:
            try:
                decoded = _decode(partial(_open, file), name, mixed)
            except soundfile.LibsndfileError:
                if not pieces:
                    raise
                fault, is_all = "a later part of it is damaged", False
                continue
        rate = rate or decoded.sound.rate
        _check_length(sum(map(len, pieces)) + decoded.sound.seconds * rate, rate, name)
        pieces.append(decoded.sound.at(rate).samples)
        if pieces[-1].shape[1:] != pieces[0].shape[1:]:
            raise InputError(f"The parts of {name} differ in their channels. Export it again.")
        fault, is_all = fault or part.fault or decoded.fault, is_all and decoded.is_all
    return _Decoded(Sound(np.concatenate(pieces) if pieces[1:] else pieces[0], rate), fault, is_all)


@contextmanager
def _as_file(path: Path, part: Part) -> Iterator[Path]:
    if part.stop - part.start == path.stat().st_size and not part.correction:
        yield path
        return
    # A copy, since libsndfile would take Ctrl-C in a Python reader for the end of the file.
    with tempfile.TemporaryDirectory() as folder:
        with path.open("rb") as whole, (copy := Path(folder, "part")).open("wb") as file:
            whole.seek(part.start)
            for at in range(part.start, part.stop, _BLOCK):
                file.write(whole.read(min(_BLOCK, part.stop - at)))
            if part.correction:
                file.seek(part.correction[0])
                file.write(part.correction[1])
        yield copy


def _decode(
    open_source: Callable[[], "AbstractContextManager[_Recording | Track]"], name: Path, mixed: bool
) -> _Decoded:
    # Two passes, so that memory is allocated for the true length, and for no spare channel.
    with open_source() as recording:
        if mixed:
            length, mixdown = _survey(recording, name)
        else:
            length = sum(map(len, recording.all_blocks()))
        shape = (length,) if mixed else (length, recording.channels)
        fault, is_all = recording.fault(length)
    samples, filled = np.zeros(shape, np.float32), 0
    with open_source() as recording:
        for block in recording.all_blocks(LEVEL_SECONDS if fault else _QUICK_SECONDS):
            part = samples[filled : filled + len(block)]
            part[:] = mixdown(block[: len(part)]) if mixed else block[: len(part)]
            filled += len(part)
        return _Decoded(Sound(samples, recording.samplerate), fault, is_all)


def _survey(recording: "_Recording | Track", name: Path) -> tuple[int, Mixdown]:
    """Count and check the samples, and choose how to mix the channels."""
    rate, channels = recording.samplerate, recording.channels
    if not MIN_RATE <= rate <= MAX_RATE:
        raise InputError(
            f"{name} claims a sample rate of {rate} Hz, outside {MIN_RATE} to {MAX_RATE}."
            " Export it again at 44100 Hz."
        )
    length, sums, products = 0, np.zeros(channels), np.zeros((channels, channels))
    powers = []
    for block in recording.all_blocks():
        _check_length(length := length + len(block), rate, name)
        if not np.abs(block).max() <= _MAX_AMPLITUDE:
            raise InputError(
                f"{name} is damaged: it holds NaN, infinite or absurdly large samples."
                " Export it again."
            )
        sums += (block_sums := np.ones(len(block)) @ block)
        products += (block_products := block.T @ block)
        powers.append(block_products.diagonal() / len(block) - (block_sums / len(block)) ** 2)
    if not length:
        return 0, Mixdown(np.ones(channels), 0)
    mean = sums / length
    mixdown = plan_mixdown(mean, products / length - np.outer(mean, mean), np.array(powers))
    for channel in mixdown.humming:
        notify("left out", f"{name}: left out channel {channel + 1}, which holds a hum or a hiss.")
    if dead := channels - np.count_nonzero(mixdown.weights) - len(mixdown.humming):
        notify("info", f"{name}: left out {dead} nearly silent channel(s) of {channels}.")
    return length, mixdown


def _check_length(samples: float, rate: int, name: Path) -> None:
    if round(samples) > (limit := min(MAX_SECONDS * rate, MAX_SAMPLES)):
        raise InputError(
            f"{name} is longer than {limit / rate / 60:.3g} minutes, the limit at {rate} Hz."
            " Cut it into shorter files."
        )


def _unread(path: Path) -> bytes:
    """The first few kilobytes after the point where libsndfile stops reading."""
    with path.open("rb", buffering=0) as file, suppress(soundfile.LibsndfileError):
        with _Recording(os.dup(file.fileno())) as recording:
            deque(recording.all_blocks(), maxlen=0)
        return file.read(_MAX_UNREAD + 1)
    return b""


def _decode_media(path: Path, name: Path, mixed: bool) -> _Decoded:
    purpose = f"{name} is not intact WAV, FLAC, Ogg, Opus or MP3. Any other audio, such as M4A,"
    require_extra("media", "av", purpose, InputError)
    from voiceclone_cli.audio.io.media import open_track

    return _decode(partial(open_track, path, name), name, mixed)

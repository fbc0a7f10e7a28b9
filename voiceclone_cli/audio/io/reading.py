"""Reading recordings as people have them."""

import logging
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import soundfile

from voiceclone_cli.audio.io.mixdown import Mixdown, plan_mixdown
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.errors import InputError
from voiceclone_cli.files import reading
from voiceclone_cli.types import Array

logger = logging.getLogger(__name__)

# For picking recordings out by name. Reading goes by the content.
AUDIO_SUFFIXES = {
    *(".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".aifc", ".au", ".caf"),
    *(".m4a", ".mp4", ".aac", ".amr", ".3gp", ".webm", ".wma"),  # through ffmpeg
}

MAX_SECONDS = 3600
MAX_SAMPLES = MAX_SECONDS * 48_000  # 691 MB as float32; higher rates get less time
MIN_RATE, MAX_RATE = 4_000, 768_000
_MAX_AMPLITUDE = 2.0**32  # some programs fill float files with values on an integer's scale
_BLOCK = 1 << 15
# Perhaps a closing tag, then an opening tag or a frame's sync bits, then more than a last frame.
_MORE_MP3 = re.compile(rb"(TAG.{125})?(ID3|\xff[\xe0-\xff]).{2000}", re.DOTALL)


def read_audio(path: Path) -> Sound:
    """The recording as one channel, at its own rate. The format is told from the content."""
    try:
        with reading(path):
            return _decode(path, name=path)
    except (soundfile.LibsndfileError, _PartlyReadError):
        return _decode_with_ffmpeg(path)


def count_samples(path: Path) -> int:
    with _open(path) as recording:
        return sum(map(len, recording.all_blocks()))


def libsndfile_name(path: Path) -> str | bytes:
    """soundfile cannot encode a POSIX name that is not UTF-8, and on Windows it needs text."""
    return str(path) if os.name == "nt" else os.fsencode(path)


class _PartlyReadError(Exception):
    """libsndfile stops before the end of this file."""


class _Recording(soundfile.SoundFile):  # type: ignore[misc]
    """Reads straight on until the data ends, wherever the header says that is."""

    def seekable(self) -> bool:
        # Otherwise soundfile seeks after every read, which makes MP3 click and fails in a
        # FLAC whose header has the wrong length.
        return False

    def all_blocks(self) -> Iterator[Array]:
        while len(block := self.read(_BLOCK // self.channels, always_2d=True)):
            yield block


def _open(path: Path) -> _Recording:
    with path.open("rb") as file:  # Python says why a file will not open; libsndfile does not
        if not file.seekable():
            raise InputError(f"{path} is a stream. Save it to a file first.")
        # soundfile takes the name *.raw at its word, so that one is opened without its name.
        is_raw = path.suffix.lower() == ".raw"
        return _Recording(os.dup(file.fileno()) if is_raw else libsndfile_name(path))


def _decode(path: Path, name: Path) -> Sound:
    # Two passes, so that nothing is allocated on a header's word, and only ever one channel.
    with _open(path) as recording:
        length, mixdown = _survey(recording, name)
        if recording.format == "MP3" and length == recording.frames and _mp3_goes_on(path):
            raise _PartlyReadError
    samples, filled = np.zeros(length, np.float32), 0
    with _open(path) as recording:
        for block in recording.all_blocks():
            part = samples[filled : filled + len(block)]
            part[:] = mixdown(block[: len(part)])
            filled += len(part)
        return Sound(samples, recording.samplerate)


def _survey(recording: _Recording, name: Path) -> tuple[int, Mixdown]:
    rate, channels = recording.samplerate, recording.channels
    if not MIN_RATE <= rate <= MAX_RATE:
        raise InputError(
            f"{name} claims a sample rate of {rate} Hz, outside {MIN_RATE} to {MAX_RATE}."
            " Export it again at 44100 Hz."
        )
    limit = min(MAX_SECONDS * rate, MAX_SAMPLES)
    length, sums, products = 0, np.zeros(channels), np.zeros((channels, channels))
    for block in recording.all_blocks():
        length += len(block)
        if length > limit:
            raise InputError(
                f"{name} is longer than {limit / rate / 60:.3g} minutes, the limit at {rate} Hz."
                " Cut it into shorter files."
            )
        if not np.abs(block).max() <= _MAX_AMPLITUDE:
            raise InputError(
                f"{name} is damaged: it holds NaN, infinite or absurdly large samples."
                " Export it again."
            )
        sums += np.ones(len(block)) @ block
        products += block.T @ block
    if not length:
        raise InputError(f"{name} holds no audio. Record or export it again.")
    mean = sums / length
    mixdown = plan_mixdown(mean, products / length - np.outer(mean, mean))
    if dead := channels - np.count_nonzero(mixdown.weights):
        logger.info("%s: left out %d nearly silent channel(s) of %d.", name, dead, channels)
    return length, mixdown


def _mp3_goes_on(path: Path) -> bool:
    """libsndfile stops at a guessed length in joined MP3s, and in VBR ones that state none."""
    with path.open("rb", buffering=0) as file, suppress(soundfile.LibsndfileError):
        with _Recording(os.dup(file.fileno())) as recording:
            for _ in recording.all_blocks():
                pass
        return _MORE_MP3.match(file.read(4096)) is not None
    return False


def _decode_with_ffmpeg(path: Path) -> Sound:
    ffmpeg = shutil.which("ffmpeg")
    if ffmpeg is None:
        join = subprocess.list2cmdline if os.name == "nt" else shlex.join
        command = join(["ffmpeg", "-i", str(path), f"{path.with_suffix('')}.converted.wav"])
        raise InputError(
            f"{path} is not audio, or not intact WAV, FLAC, Ogg, Opus or MP3. For another format,"
            f" such as M4A, put ffmpeg on the PATH or convert the file with: {command}"
        )
    with tempfile.TemporaryDirectory() as folder:
        converted = Path(folder) / "converted.flac"
        # The protocol is fixed so that neither a name nor a playlist can point at a network.
        source = ["-protocol_whitelist", "file", "-i", f"file:{path}"]
        target = ["-vn", "-t", str(MAX_SECONDS + 1), "-compression_level", "0", str(converted)]
        command_line = [ffmpeg, "-nostdin", "-v", "error", *source, *target]
        run = subprocess.run(command_line, capture_output=True, text=True, errors="replace")
        try:
            run.check_returncode()
            return _decode(converted, name=path)
        except (subprocess.CalledProcessError, soundfile.LibsndfileError) as error:
            cause = re.split(r": |\n", run.stderr.strip())[-1] or "no audio came out"
            raise InputError(
                f"{path} is not audio, or is damaged: ffmpeg cannot convert it either ({cause})."
                " Give a recording, such as a WAV file."
            ) from error

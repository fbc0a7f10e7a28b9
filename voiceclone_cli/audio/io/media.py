"""The sound track of a file that only FFmpeg's libraries read, such as M4A, WebM or a video."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, groupby
from pathlib import Path

import av
from av.container import InputContainer

from voiceclone_cli.audio.io.mixdown import LEVEL_SECONDS
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.types import Array

# Only formats that hold their own sound. A playlist could lead to a URL, or to any other file.
_DEMUXERS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dss,dts,dv,eac3,flac,flv,gsm,loas,matroska,mov,mp3,"
    "mpc,mpc8,mpeg,mpegts,mxf,nistsphere,nut,ogg,oma,qcp,rm,shn,tak,truehd,tta,voc,w64,wav,wtv,wv"
)
_Log = list[tuple[int, str, str]]  # level, source, message
_log_settings = threading.Lock()  # they hold for the whole process


class Track:
    """The main audio stream. What cannot be decoded is skipped, and `fault` says so."""

    def __init__(self, container: InputContainer, stream: av.AudioStream, errors: _Log) -> None:
        self._container, self._stream, self._errors = container, stream, errors
        self._layout, self.samplerate, self.channels = stream.layout, stream.rate, stream.channels
        self._has_skipped = False

    def all_blocks(self, seconds: float = LEVEL_SECONDS) -> Iterator[Array]:
        """Each [samples, channels]. Joined recordings get the rate and channels of the first."""
        size = round(seconds * self.samplerate)
        for _, frames in groupby(self._frames(), lambda f: (f.rate, f.layout.name, f.format.name)):
            resampler = av.AudioResampler("dbl", self._layout, self.samplerate, size)
            for frame in chain(frames, [None]):  # None flushes it
                for block in resampler.resample(frame):
                    yield block.to_ndarray().reshape(-1, self.channels)

    def fault(self, length: int) -> tuple[str | None, bool]:
        # A demuxer that meets an early end or a hole raises nothing: it only logs an error.
        has_gaps = any(source == self._container.format.name for _, source, _ in self._errors)
        return "the file is cut off or damaged" if has_gaps or self._has_skipped else None, True

    def _frames(self) -> Iterator[av.AudioFrame]:
        try:
            for packet in self._container.demux(self._stream):
                self._has_skipped |= packet.is_corrupt
                try:
                    yield from packet.decode()
                except av.FFmpegError:
                    self._has_skipped = True
        except (av.FFmpegError, IndexError):  # PyAV's, for a stream that appears midway
            self._has_skipped = True


@contextmanager
def open_track(path: Path, name: Path) -> Iterator[Track]:
    """`name` stands for the file in messages."""
    url, allowed = f"file:{path}", {"protocol_whitelist": "file", "format_whitelist": _DEMUXERS}
    with _logged_errors() as errors:
        try:
            with av.open(url, container_options=allowed, metadata_errors="replace") as media:
                stream = media.streams.best("audio")
                if not (isinstance(stream, av.AudioStream) and stream.codec_context):
                    raise InputError(f"{name} has no sound that can be read. Give a recording.")
                yield Track(media, stream, errors)
        except (av.FFmpegError, ValueError) as error:
            raise InputError(
                f"{name} is not audio, or is damaged. Give a recording, such as a WAV file."
            ) from error


@contextmanager
def _logged_errors() -> Iterator[_Log]:
    with _log_settings, av.logging.Capture() as errors:
        level, skips = av.logging.get_level(), av.logging.get_skip_repeated()
        av.logging.set_level(av.logging.ERROR)
        av.logging.set_skip_repeated(False)
        try:
            yield errors
        finally:
            av.logging.set_level(level)
            av.logging.set_skip_repeated(skips)

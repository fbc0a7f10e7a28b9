"""Playing audio while more of it is being made."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from voiceclone_cli.audio.io.encoding import within_range
from voiceclone_cli.base.errors import VoicecloneError
from voiceclone_cli.base.extras import require_extra
from voiceclone_cli.base.remedies import give
from voiceclone_cli.base.types import Array

_BLOCK_SECONDS = 0.1  # the longest that Ctrl-C waits
_MAX_QUEUED_BLOCKS = 600
_WRITE_INSTEAD = give("output", to="write a file instead")


def played(chunks: Iterable[Array], rate: int) -> Iterator[Array]:
    """Play the chunks, and yield each once it is queued. Ends when the last has been played."""
    require_extra("audio-device", "sounddevice", "Playing audio")
    try:
        import sounddevice
    except OSError as error:
        raise VoicecloneError(
            f"Audio cannot be played: {error}. Install PortAudio (libportaudio2 on Debian).",
            _WRITE_INSTEAD,
        ) from error

    size, player = round(_BLOCK_SECONDS * rate), ThreadPoolExecutor(1)
    queued: deque[Future[object]] = deque()
    try:
        with sounddevice.OutputStream(rate, channels=1, dtype="float32") as device:
            try:
                for chunk in chunks:
                    samples = within_range(chunk)
                    for start in range(0, len(samples), size):
                        queued.append(player.submit(device.write, samples[start : start + size]))
                    yield chunk
                    while len(queued) > _MAX_QUEUED_BLOCKS:
                        queued.popleft().result()
                for block in queued:
                    block.result()
            finally:
                player.shutdown(cancel_futures=True)
    except sounddevice.PortAudioError as error:
        raise VoicecloneError(
            f"No audio device can play this ({error}). Connect one.", _WRITE_INSTEAD
        ) from error

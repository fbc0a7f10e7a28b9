"""Playing audio while more of it is being made."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from voiceclone_cli.audio.io.encoding import within_range
from voiceclone_cli.base.errors import VoicecloneError
from voiceclone_cli.base.extras import require_extra
from voiceclone_cli.base.types import Array

_BLOCK = 0.1  # seconds; Ctrl-C waits for no more than one
_MOST_AHEAD = 600  # blocks


def played(chunks: Iterable[Array], rate: int) -> Iterator[Array]:
    """The same chunks, each passed on once it is queued. It ends when all have been heard."""
    require_extra("audio-device", "sounddevice", "Playing audio")
    try:
        import sounddevice
    except OSError as error:
        raise VoicecloneError(
            f"Audio cannot be played: {error}. Install PortAudio (libportaudio2 on Debian), or"
            " write a file with -o."
        ) from error

    size, player = round(_BLOCK * rate), ThreadPoolExecutor(1)
    queued: deque[Future[object]] = deque()
    try:
        with sounddevice.OutputStream(rate, channels=1, dtype="float32") as device:
            try:
                for chunk in chunks:
                    samples = within_range(chunk)
                    for start in range(0, len(samples), size):
                        queued.append(player.submit(device.write, samples[start : start + size]))
                    yield chunk
                    while len(queued) > _MOST_AHEAD:
                        queued.popleft().result()
                for block in queued:
                    block.result()
            finally:
                player.shutdown(cancel_futures=True)
    except sounddevice.PortAudioError as error:
        raise VoicecloneError(
            f"No audio device can play this ({error}). Connect one, or write a file with -o."
        ) from error

"""From the name in a request to a voice, and to the one `Synthesizer` of its model."""

import logging
import threading
from collections.abc import Iterator
from pathlib import Path

from voiceclone_cli.audio.tempo import change_tempo
from voiceclone_cli.base.errors import VoicecloneError
from voiceclone_cli.base.names import suggestion
from voiceclone_cli.base.types import Array
from voiceclone_cli.config.settings import FASTEST, SLOWEST, Config
from voiceclone_cli.server.protocol import OPENAI_VOICES, SpeechRequest
from voiceclone_cli.store.catalog import locate
from voiceclone_cli.tts.library import Entry, Library, UnknownVoiceError
from voiceclone_cli.tts.synthesizer import Synthesizer
from voiceclone_cli.tts.voice import Voice

logger = logging.getLogger(__name__)


class Speakers:
    def __init__(
        self, library: Library, default: str | None, config: Config, threads: int | None
    ) -> None:
        self._library, self._default = library, default
        self._config, self._threads = config, threads
        self._loaded: dict[Path | None, Synthesizer] = {}
        self._by_source: dict[str, Synthesizer] = {}
        self._loading = threading.Lock()

    def voices(self) -> dict[str, Entry]:
        """Of two with one name, the first is used: a file before a preset."""
        named: dict[str, Entry] = {}
        for entry in self._library.entries():
            named.setdefault(entry.name, entry)
        return named

    def find(self, name: str) -> Entry:
        if entry := self._library.find(name):
            return entry
        voices = self.voices()
        if name in OPENAI_VOICES and voices:
            namesakes = (other for other in voices if other[2:] == f"_{name}")  # as af_alloy
            name = self._default or next(namesakes, next(iter(voices)))
        if not (entry := self._library.find(name)):
            name = name[:80]
            raise UnknownVoiceError(f"There is no voice {name!r}. {suggestion(name, voices)}")
        return entry

    def load(self, entry: Entry) -> tuple[Synthesizer, Voice]:
        if entry.source not in self._by_source:
            with self._loading:
                path = locate(entry.source, self._config.models).path
                place = path and path.resolve()  # voices may name one model in several ways
                if place not in self._loaded:
                    self._loaded[place] = Synthesizer(
                        entry.source, config=self._config, threads=self._threads
                    )
                self._by_source[entry.source] = self._loaded[place]
        speaker, voice = self._by_source[entry.source], entry.voice
        return speaker, speaker.find_voice(voice)[1] if isinstance(voice, Path) else voice

    def stream(self, wanted: SpeechRequest) -> tuple[Iterator[Array], int]:
        """The speech, not yet made, and its rate. An `InputError` is the client's fault."""
        try:
            speaker, voice = self.load(entry := self.find(wanted.voice_name))
        except UnknownVoiceError:
            raise
        except VoicecloneError as error:  # its paths are not the client's to see
            logger.warning("%s", error)
            raise VoicecloneError(
                f"The voice {wanted.voice_name[:80]!r} cannot be loaded. The server's log says why."
            ) from error
        # OpenAI allows a wider range than the models do, so the waveform is stretched for the rest.
        speed = wanted.speed and min(max(wanted.speed, SLOWEST), FASTEST)
        rest = wanted.speed / speed if wanted.speed and speed else 1
        speech = speaker.stream(
            wanted.input, voice, lang=wanted.lang or entry.language, speed=speed
        )
        rate = speaker.sample_rate
        return (change_tempo(samples, rate, rest) for samples in speech), rate

"""The models behind the page. They are installed and loaded while it is already in use."""

import threading
from importlib import import_module
from pathlib import Path

import numpy as np
from starlette.exceptions import HTTPException

from voiceclone_cli.audio.io.writing import write_audio
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.errors import InputError, VoicecloneError
from voiceclone_cli.base.events import Events, Progress, notify
from voiceclone_cli.server.protocol import MAX_CHARACTERS, SpeechRequest
from voiceclone_cli.server.reply import prepare_reply
from voiceclone_cli.server.speakers import Speakers
from voiceclone_cli.speaker.embedding import SpeakerEncoder
from voiceclone_cli.speaker.loading import choose_encoder
from voiceclone_cli.speech.library import Library, Listed
from voiceclone_cli.speech.voices import Voices
from voiceclone_cli.store.catalog import fetch_presets
from voiceclone_cli.studio.options import StudioOptions
from voiceclone_cli.studio.storage import MissingError
from voiceclone_cli.tts.family import families

_PCM_RATE = 24_000


class Engine:
    def __init__(self, options: StudioOptions, lexicon: Path) -> None:
        self.options, self.settings = options, options.settings
        self._voices = Voices(self.settings, options.model, options.presets)
        library = Library(self._voices, options.folder)
        self.speakers = Speakers(library, None, self.settings, lexicon)
        self.is_installing = False
        self.download: Progress | None = None
        self.error: VoicecloneError | None = None
        self._encoder: SpeakerEncoder | None = None
        self._opening_encoder = threading.Lock()

    def start(self) -> None:
        """Returns at once. After a failure, it can be called again."""
        if not self.is_installing:
            self.is_installing, self.error = True, None
            threading.Thread(target=self._prepare, daemon=True).start()

    def encoder(self) -> SpeakerEncoder:
        with self._opening_encoder:
            if self._encoder is None:
                given, threads = self.options.speaker_encoder, self.settings.threads
                self._encoder, _ = choose_encoder(given, self.settings, threads)
            return self._encoder

    def voices(self) -> dict[str, Listed]:
        self._require_installed()
        return self.speakers.voices()

    def voice(self, name: str) -> Listed:
        if entry := self.voices().get(name):
            return entry
        raise MissingError

    def enrolling(self) -> tuple[dict[str, object], str]:
        """The options that choose a new voice's models, and the suffix of its file."""
        self._require_installed()
        source = self._voices.default_source()
        family = families()[self._voices.models.open(source).family]
        models: dict[str, object] = {
            "model": source,
            "presets": self.options.presets,
            "speaker_encoder": self.options.speaker_encoder,
        }
        return models, family.voice_suffixes[0]

    def write_speech(self, path: Path, text: str, voice: str, speed: float = 1) -> None:
        """What the server would say, as a file."""
        if len(text) > MAX_CHARACTERS:
            raise InputError(f"The limit is {MAX_CHARACTERS:,} characters. Use a shorter text.")
        wanted = SpeechRequest(text, self.voice(voice).name, "pcm", speed)
        pcm = b"".join(prepare_reply(wanted, self.speakers).parts)
        write_audio(path, Sound(np.frombuffer(pcm, "<i2") / 2**15, _PCM_RATE), bits=16)

    def _require_installed(self) -> None:
        if self.is_installing:
            raise HTTPException(503, "The voice model is being set up. Try again when it is ready.")

    def _prepare(self) -> None:
        events = Events(lambda progress: setattr(self, "download", progress))
        try:
            with events.listening():
                self.encoder()  # first, since it is small and the first take needs it
                located = self._voices.models.located(self._voices.default_source())
                if self.options.presets is None:
                    fetch_presets(located)
        except VoicecloneError as error:
            notify("failed", error.message, *error.remedies)
            self.error = error
            return
        finally:
            self.is_installing, self.download = False, None
        self.speakers.warm_up()
        import_module("voiceclone_cli.enrollment.one_speaker")  # ahead of the first take

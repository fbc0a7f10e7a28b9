"""From a request to its speaker, and to its speech."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace

from voiceclone_cli.audio.tempo import change_tempo
from voiceclone_cli.base.errors import VoicecloneError
from voiceclone_cli.base.events import Events
from voiceclone_cli.base.names import suggestion
from voiceclone_cli.base.types import Array
from voiceclone_cli.config.settings import FASTEST, SLOWEST, Config
from voiceclone_cli.server.protocol import OPENAI_VOICES, SpeechRequest
from voiceclone_cli.speech.library import Library, Listed
from voiceclone_cli.speech.plan import MOST_REQUEST_SILENCE, plan
from voiceclone_cli.speech.render import Timeline, render
from voiceclone_cli.speech.voices import Speaker, UnknownVoiceError
from voiceclone_cli.text.markdown import read_markdown

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Speakers:
    library: Library
    default: str | None  # speaks for OpenAI's own names
    config: Config

    def voices(self) -> dict[str, Listed]:
        """The voices by name. A file hides a preset of the same name."""
        named: dict[str, Listed] = {}
        for entry in self.library.entries():
            named.setdefault(entry.name, entry)
        return named

    def find(self, name: str) -> Speaker:
        """The speaker of that name, with its model loaded."""
        if not (speaker := self.library.find(name) or self.library.find(self._alias(name))):
            name = name[:80]
            advice = suggestion(name, self.voices())
            raise UnknownVoiceError(f"There is no voice {name!r}. {advice}")
        speaker.model.load()
        return speaker

    def stream(self, wanted: SpeechRequest) -> tuple[Iterator[Array], int]:
        """Lazy chunks of speech, and their sample rate. An `InputError` is the client's fault."""
        try:
            speaker = self.find(wanted.voice_name)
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
        speaker = replace(speaker, lang=wanted.lang or speaker.lang)

        def marked(name: str) -> Speaker:
            try:
                found = self.find(name)
            except UnknownVoiceError:
                raise
            except VoicecloneError as error:  # its paths are not the client's to see
                raise VoicecloneError(f"The voice {name[:80]!r} cannot be loaded.") from error
            return replace(found, lang=wanted.lang or found.lang)

        document, pause = read_markdown(wanted.input), self.config.say.pause_seconds
        utterances = plan(
            document, speaker, pause, speed, find_voice=marked, most_silence=MOST_REQUEST_SILENCE
        )
        rate = speaker.model.sample_rate
        speech = Timeline(rate).follow(render(utterances, Events()))
        return (change_tempo(samples, rate, rest) for samples in speech), rate

    def _alias(self, name: str) -> str:
        """What one of OpenAI's names stands for: the default voice, a namesake or the first."""
        if name not in OPENAI_VOICES or not (voices := self.voices()):
            return name
        namesakes = (other for other in voices if other[2:] == f"_{name}")  # as af_alloy
        return self.default or next(namesakes, next(iter(voices)))

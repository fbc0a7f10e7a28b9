"""From a name in a request to its speaker."""

import logging
import threading
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from voiceclone_cli.base.errors import InputError, VoicecloneError
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.input import reading
from voiceclone_cli.base.names import suggestion
from voiceclone_cli.config.settings import Config
from voiceclone_cli.server.protocol import OPENAI_VOICES
from voiceclone_cli.speech.blends import named_ingredients
from voiceclone_cli.speech.library import Library, Listed
from voiceclone_cli.speech.voices import Speaker, UnknownVoiceError, blend_of
from voiceclone_cli.text.lexicon import Lexicon

logger = logging.getLogger(__name__)

MOST_IN_A_BLEND = 16


@dataclass(frozen=True)
class Speakers:
    """The voices that clients may name. Nothing is read until it is asked for."""

    library: Library
    default: str | None  # speaks for OpenAI's own names
    config: Config
    lexicon: Path | None = None
    _loading: threading.Lock = field(default_factory=threading.Lock, init=False)

    def voices(self) -> dict[str, Listed]:
        """The voices by name. A file hides a preset of the same name."""
        named: dict[str, Listed] = {}
        for entry in self.library.entries():
            named.setdefault(entry.name, entry)
        return named

    def find(self, wanted: str, lang: str | None = None) -> Speaker:
        """The speaker for a listed name or a blend of them, with its model loaded.

        An `InputError` is the client's fault. No error shows a path.
        """
        try:
            speaker = self._blend(wanted)
        except UnknownVoiceError:
            raise
        except VoicecloneError as error:
            logger.warning("%s", error)
            raise VoicecloneError(
                f"The voice {wanted[:80]!r} cannot be loaded. The server's log says why."
            ) from error
        return replace(speaker, lang=lang or speaker.lang)

    def warm_up(self) -> None:
        """Load what the default voice needs. Requests may come meanwhile, on other threads."""
        if name := self.default or next(iter(self.voices()), None):
            try:
                speaker = self._blend(name)
                speaker.model.chunks("Hello.", speaker.lang)  # which loads the dictionaries
            except UnknownVoiceError:
                raise
            except VoicecloneError as error:
                message = f"The voice {name} will not speak: {error.message}"
                notify("failed", message, *error.remedies)

    def read_lexicon(self) -> Lexicon | None:
        """As the file is now."""
        if self.lexicon is None:
            return None
        with reading(self.lexicon):
            status = self.lexicon.stat()
        return _read_lexicon(self.lexicon, (status.st_ino, status.st_mtime_ns, status.st_size))

    def _blend(self, wanted: str, may_alias: bool = True) -> Speaker:
        listed = self.voices()
        # Some apps keep the space in "me, you", their list of names.
        wanted = wanted if wanted in listed else wanted.strip()
        try:
            names, weights = zip(*named_ingredients(wanted, {*listed, ""}), strict=True)
        except InputError as error:
            raise UnknownVoiceError(error.message) from error
        if len(names) > MOST_IN_A_BLEND:
            raise UnknownVoiceError(f"A blend may have at most {MOST_IN_A_BLEND} voices.")
        speakers = [self._named(name, listed, may_alias) for name in names]
        if len(models := {speaker.model.name for speaker in speakers}) > 1:
            raise UnknownVoiceError(f"Voices of {' and '.join(sorted(models))} cannot be blended.")
        return blend_of(speakers, weights, wanted)

    def _named(self, name: str, listed: dict[str, Listed], may_alias: bool) -> Speaker:
        if speaker := self.library.find(name):
            model = speaker.model
            with self._loading:  # or two threads could each load it
                model.load()
            return speaker
        if may_alias and listed and name in OPENAI_VOICES:
            own = next((other for other in listed if other.lower() == name), None)  # as Nova
            namesakes = (other for other in listed if other[2:] == f"_{name}")  # as af_alloy
            return self._blend(own or self.default or next(namesakes, next(iter(listed))), False)
        advice = suggestion(name[:80], listed) if listed else "Add one first."
        raise UnknownVoiceError(f"There is no voice {name[:80]!r}. {advice}")


@lru_cache(1)
def _read_lexicon(path: Path, stamp: object) -> Lexicon:
    return Lexicon.read(path)

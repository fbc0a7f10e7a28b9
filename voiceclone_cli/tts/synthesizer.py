"""Text to a stream of audio, from a model that is loaded once."""

import logging
import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from voiceclone_cli.audio.io.reading import AUDIO_SUFFIXES
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.input import PathLike
from voiceclone_cli.base.names import suggestion
from voiceclone_cli.base.types import Array
from voiceclone_cli.config.settings import ConfigLike, load_config, overridden
from voiceclone_cli.store.catalog import choose, fetch_presets
from voiceclone_cli.text.lexicon import Lexicon
from voiceclone_cli.tts.blending import blended, ingredients
from voiceclone_cli.tts.kokoro.adapter import without_adapter
from voiceclone_cli.tts.kokoro.languages import preset_language
from voiceclone_cli.tts.loading import ambiguous, files_called, open_model
from voiceclone_cli.tts.script import Script, read_script
from voiceclone_cli.tts.voice import Voice, unfinished_note

logger = logging.getLogger(__name__)

OnPiece = Callable[[int, int], None]  # the pieces of text that are done, and their total


class Synthesizer:
    """A text-to-speech model, ready to speak in any of its voices. Threads may share it.

    `model` is a name or a path; by default, the first of the config's models to be had.
    `presets` is a folder or a pack of voices that takes the place of the model's own.
    Without `preload`, the networks are read only when there is audio to make.
    """

    def __init__(
        self,
        model: PathLike | None = None,
        *,
        presets: PathLike | None = None,
        config: ConfigLike = None,
        threads: int | None = None,
        preload: bool = True,
    ) -> None:
        settings = load_config(config)
        located, self.passed_over = choose(model, settings.enroll.models, settings.models)
        self._model = open_model(located, settings, threads or settings.threads)
        if preload:
            self._model.load()
        self._located, self._say = located, settings.say
        self._preset_folder = None if presets is None else Path(presets)
        self.model = self._model.name
        self.sample_rate = self._model.sample_rate

    def stream(
        self,
        text: str,
        voice: PathLike | Voice | None = None,
        *,
        lang: str | None = None,
        speed: float | None = None,
        lexicon: PathLike | None = None,
        progress: OnPiece | None = None,
    ) -> Iterator[Array]:
        """Mono float32 at `sample_rate`, a few sentences or a pause at a time.

        `text` is plain or Markdown. `voice` is a voice file, the name of a preset, or a blend of
        them. Bad input is refused by this call; each piece is made only when it is asked for.
        """
        if not isinstance(voice, Voice):
            _, voice = self.find_voice(voice)
        script = self.read(text, voice, lang=lang, lexicon=lexicon)
        return (samples for _, samples in self.speak(script, voice, speed, progress))

    def find_voice(self, wanted: PathLike | None, adapter: bool = True) -> tuple[str, Voice]:
        """The voice that a file, a preset's name or a blend stands for, after its full name."""
        parts, weights = zip(*ingredients(wanted), strict=True)
        names, voices = zip(*(self._find_one(part, adapter) for part in parts), strict=True)
        return names[0] if len(names) == 1 else str(wanted), blended(voices, weights)

    def read(
        self, text: str, voice: Voice, *, lang: str | None = None, lexicon: PathLike | None = None
    ) -> Script:
        """The first half of `stream`: what will be said."""
        refuse_empty(text)
        lang = lang or str(voice.metadata.get("lang") or self._say.lang)
        entries = None if lexicon is None else Lexicon.read(Path(lexicon))
        return read_script(self._model, text, lang, entries)

    def speak(
        self, script: Script, voice: Voice, speed: float | None, progress: OnPiece | None = None
    ) -> Iterator[tuple[str, Array]]:
        """The second half: each piece of audio after its words, which are empty for a pause."""
        speed = overridden(self._model.recipe, speed=speed).speed
        pause = round(self._say.pause_seconds * self.sample_rate)

        def pieces() -> Iterator[tuple[str, Array]]:
            for done, chunk in enumerate(script.chunks):
                if progress:
                    progress(done, len(script.chunks))
                if silence := chunk.pauses * pause:
                    yield "", np.zeros(silence, np.float32)
                yield chunk.prompt.text, self._model.synthesize(chunk.prompt, voice, speed).samples

        return pieces()

    def _find_one(self, wanted: PathLike | None, adapter: bool) -> tuple[str, Voice]:
        if file := voice_file(wanted):
            voice = self._model.read_voice(file, adapter)
            if note := unfinished_note(file, voice):
                logger.warning("%s", note)
            return str(file), _with_language(voice, file.stem)
        needed = self._say.voices if wanted is None else [str(wanted)]
        is_at_hand = self._preset_folder is not None or (wanted is None and self._has_stand_in())
        if not is_at_hand and fetch_presets(self._located, needed):
            self._presets = self._model.presets()
        presets = self._presets
        if wanted is None:
            wanted = next(name for name in (*self._say.voices, *presets) if name in presets)
        if (name := str(wanted)) not in presets:
            raise InputError(
                f"'{name}' is neither a file nor a preset of {self.model}."
                f" {suggestion(name, presets)}"
            )
        preset = presets[name]
        if self._model.takes_adapter and not adapter:
            preset = without_adapter(preset)
        return name, _with_language(preset, name)

    def _has_stand_in(self) -> bool:
        """Kokoro speaks without presets, so the hub need not be asked on every run."""
        return self.model == "kokoro" and list(self._presets) == ["mean"]

    @cached_property
    def _presets(self) -> dict[str, Voice]:
        return self._model.presets(self._preset_folder)


def _with_language(voice: Voice, name: str) -> Voice:
    """Kokoro's presets have no metadata, but their names tell their language."""
    if voice.family == "kokoro" and not voice.metadata and (lang := preset_language(name)):
        return replace(voice, metadata={"lang": lang})
    return voice


def refuse_empty(text: str) -> None:
    if not text.strip():
        raise InputError("The text is empty. Give some words to speak.")


def voice_file(voice: PathLike | None) -> Path | None:
    """None for a preset. A file's ending may be left out, since it depends on the model."""
    if voice is None:
        return None
    path = Path(voice)
    is_recording = path.suffix.lower() in AUDIO_SUFFIXES  # though --each may write me.wav.json
    if not is_recording and os.path.isfile(path):
        return path
    if files := files_called(path):
        if len(files) > 1:
            raise ambiguous(path, files)
        return files[0]
    if is_recording:
        raise InputError(f"{path} is a recording. Make a voice of it with `voiceclone enroll`.")
    if path.suffix or len(path.parts) > 1:
        raise InputError(f"{path} is not a file. Give a voice file, or the name of a preset.")
    return None

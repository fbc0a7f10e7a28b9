"""Kokoro: its voices, its text and its player."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import DTypeLike

from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.types import Array, Tensors
from voiceclone_cli.config.settings import Config
from voiceclone_cli.formats.model_file import require_model_file
from voiceclone_cli.store.catalog import Located
from voiceclone_cli.tts.kokoro import carrier, text
from voiceclone_cli.tts.kokoro.adapter import adapted_biases, offsets
from voiceclone_cli.tts.kokoro.differentiable import DifferentiableKokoro
from voiceclone_cli.tts.kokoro.frames import KokoroFrames, without_last_silence
from voiceclone_cli.tts.kokoro.languages import canonical, preset_language
from voiceclone_cli.tts.kokoro.recipe import RECIPE
from voiceclone_cli.tts.kokoro.style import COLUMNS, SAMPLE_RATE, model_inputs
from voiceclone_cli.tts.model import Chunk
from voiceclone_cli.tts.trainable import Part
from voiceclone_cli.tts.voice import Voice

if TYPE_CHECKING:
    from voiceclone_cli.tts.kokoro.player import FastPlayer, RuntimePlayer


_TYPICAL_TOKENS = 80  # a sentence of about 15 words


class Kokoro:
    name = family = "kokoro"
    sample_rate = SAMPLE_RATE
    takes_seed = False

    def __init__(self, folder: Path, located: Located, config: Config, threads: int | None) -> None:
        is_weights = located.path is not None and located.path.is_file()
        weights = Path(str(located.path)) if is_weights else folder / "onnx" / "model.onnx"
        self.recipe = replace(RECIPE, **config.tuning("kokoro", self.name, located.name))
        self.files = [require_model_file(weights), require_model_file(folder / "tokenizer.json")]
        self.playback = str(self.recipe.speed)
        self._tokenizer = text.Tokenizer(folder / "tokenizer.json")
        self._weights, self.preset_folder, self._threads = weights, folder / "voices", threads
        self._optimize = config.optimize

    def load(self) -> None:
        _ = self._player

    def check_voice(self, voice: Voice, origin: object) -> None:
        """There is one version, and every voice of the family suits it."""

    check_text = staticmethod(text.check_text)
    spoken = staticmethod(text.spoken)
    chunks = staticmethod(text.chunks)
    can_read = staticmethod(text.can_read)

    def chunk_size(self, lang: str) -> int:
        return text.CHUNK_CHARACTERS

    def accents(self, lang: str) -> list[str]:
        return ["en-US", "en-GB"] if lang.lower() == "en" else [canonical(lang)]

    def presets_for(self, lang: str, names: Collection[str]) -> list[str]:
        return [n for n in names if preset_language(n) in self.accents(lang)] or list(names)

    def synthesize(self, chunk: Chunk, voice: Voice, speed: float | None = None) -> Sound:
        biases = adapted_biases(self._player.biases, voice, self._weights) if offsets(voice) else {}

        def inputs_of(ids: Array) -> Tensors:
            return model_inputs(ids, voice, speed or self.recipe.speed) | biases

        inputs = inputs_of(self._tokenizer.ids(chunk.phonemes))
        if len(chunk.phonemes) <= carrier.MOST_PHONEMES and (halves := self._player.halves):
            samples = carrier.speak_in_carrier(chunk.phonemes, halves, self._tokenizer, inputs_of)
        elif chunk.runs_on and (halves := self._player.halves):
            samples = halves.decode(without_last_silence(halves.frames(inputs)[0]), inputs)
        else:
            samples = self._player(inputs)
        return Sound(_cut_short(samples) if chunk.runs_on else samples, SAMPLE_RATE)

    def differentiable(
        self, dtype: DTypeLike = np.float32, optimize: bool | None = None
    ) -> DifferentiableKokoro:
        optimize = self._optimize if optimize is None else optimize
        fused = self._player.generator if optimize and dtype == np.float32 else None
        return DifferentiableKokoro(
            self._weights, self.decoder(), dtype, self._threads, optimize, fused
        )

    def decoder(self) -> KokoroFrames:
        if (halves := self._player.halves) is None:
            raise InputError(
                f"{self._weights} is not laid out as the float32 model is. Use that one."
            )
        return KokoroFrames(halves, self._tokenizer, self.recipe.speed)

    def blend(self, voices: Sequence[Voice]) -> Voice:
        """Every row gets one timbre, so that what is fitted on short texts is what long ones use.

        The prosody keeps its rows, which offset the model's habit of hurrying through long texts.
        """
        style = np.mean([voice["style"] for voice in voices], axis=0)
        style[:, COLUMNS["timbre"]] = style[_TYPICAL_TOKENS, COLUMNS["timbre"]]
        return Voice("kokoro", {"style": style})

    def part(self, voice: Voice, part: Part) -> Array:
        return voice["style"][:, COLUMNS[part]].mean(axis=0)

    def moved(self, voice: Voice, part: Part, change: Array) -> Voice:
        """One offset serves every row, so texts of lengths that were never fitted move too."""
        style = voice["style"].copy()
        style[:, COLUMNS[part]] += change
        return voice | {"style": style}

    @cached_property
    def _player(self) -> "FastPlayer | RuntimePlayer":
        from voiceclone_cli.tts.kokoro.player import open_player  # onnx is slow to import

        return open_player(self._weights, self._threads, self._optimize)


def _cut_short(samples: Array) -> Array:
    """The silence that opens the next piece is as long as a pause within a paragraph."""
    level = np.abs(samples)
    last = np.flatnonzero(~(level < 0.01 * level.max()))[-1]
    return samples[: last + SAMPLE_RATE // 10]

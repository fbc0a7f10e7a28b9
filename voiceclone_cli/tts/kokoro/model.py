"""Kokoro: its voices, its text and its player."""

from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import DTypeLike

from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.types import Array, Tensors
from voiceclone_cli.config.settings import Config
from voiceclone_cli.formats.model_file import require_model_file
from voiceclone_cli.tts.interface import Part
from voiceclone_cli.tts.kokoro import carrier, voice_file
from voiceclone_cli.tts.kokoro.adapter import adapted_biases, offsets
from voiceclone_cli.tts.kokoro.differentiable import DifferentiableKokoro
from voiceclone_cli.tts.kokoro.languages import canonical, preset_language
from voiceclone_cli.tts.kokoro.style import COLUMNS, SAMPLE_RATE, model_inputs
from voiceclone_cli.tts.kokoro.text import Tokenizer, read_prompts
from voiceclone_cli.tts.presets import read_presets
from voiceclone_cli.tts.prompts import Prompt
from voiceclone_cli.tts.stand_ins import note_average_voice
from voiceclone_cli.tts.voice import KOKORO_SUFFIXES, Voice, refuse_other_model

if TYPE_CHECKING:
    from voiceclone_cli.tts.kokoro.player import FastPlayer, RuntimePlayer


_TYPICAL_TOKENS = 80  # a sentence of about 15 words


class Kokoro:
    name = "kokoro"
    sample_rate = SAMPLE_RATE
    voice_suffix = ".bin"
    takes_adapter = True

    def __init__(
        self, folder: Path, weights: Path, alias: str, config: Config, threads: int | None
    ) -> None:
        self.recipe = config.recipe("kokoro", self.name, alias)
        self.files = [require_model_file(weights), require_model_file(folder / "tokenizer.json")]
        self.playback = str(self.recipe.speed)
        self._tokenizer = Tokenizer(folder / "tokenizer.json")
        self._weights, self._preset_folder, self._threads = weights, folder / "voices", threads
        self._optimize = config.optimize

    def load(self) -> None:
        _ = self._player

    def presets(self, folder: Path | None = None) -> dict[str, Voice]:
        own = (path for path in self._preset_folder.glob("*") if path.suffix in KOKORO_SUFFIXES)
        if folder is None and not any(own):
            note_average_voice()
            return {"mean": voice_file.mean_voice()}
        if folder and folder.is_file():
            pack = voice_file.read_pack(folder)
            return self._voices_in(folder) if folder.stem in pack else pack
        return read_presets(folder or self._preset_folder, KOKORO_SUFFIXES, self._voices_in)

    def read_voice(self, path: Path, adapter: bool = True) -> Voice:
        voice = voice_file.read_voice(path, adapter)
        refuse_other_model(path, voice.metadata, self.name)
        return voice

    def write_voice(self, path: Path, voice: Voice) -> None:
        voice_file.write_voice(path, voice)

    def accents(self, lang: str) -> list[str]:
        return ["en-US", "en-GB"] if lang.lower() == "en" else [canonical(lang)]

    def presets_for(self, lang: str, names: Collection[str]) -> list[str]:
        return [n for n in names if preset_language(n) in self.accents(lang)] or list(names)

    def prompts(self, text: str, lang: str, quick_start: bool = False) -> list[Prompt]:
        return read_prompts(text, lang, quick_start)

    def synthesize(self, prompt: Prompt, voice: Voice, speed: float | None = None) -> Sound:
        biases = adapted_biases(self._player.biases, voice, self._weights) if offsets(voice) else {}

        def inputs_of(ids: Array) -> Tensors:
            return model_inputs(ids, voice, speed or self.recipe.speed) | biases

        ids = self._tokenizer.ids(prompt.phonemes)
        if len(prompt.phonemes) <= carrier.MOST_PHONEMES and (halves := self._player.halves):
            samples = carrier.speak_in_carrier(prompt.phonemes, halves, self._tokenizer, inputs_of)
        else:
            samples = self._player(inputs_of(ids))
        return Sound(_without_last_silence(samples) if prompt.runs_on else samples, SAMPLE_RATE)

    def differentiable(
        self, dtype: DTypeLike = np.float32, optimize: bool | None = None
    ) -> DifferentiableKokoro:
        optimize = self._optimize if optimize is None else optimize
        fused = self._player.generator if optimize and dtype == np.float32 else None
        return DifferentiableKokoro(
            self._weights, self._tokenizer, self.recipe.speed, dtype, self._threads, optimize, fused
        )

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

    def _voices_in(self, path: Path) -> dict[str, Voice]:
        """A lone voice goes by its file's name, and may have metadata beside it."""
        pack = voice_file.read_pack(path)
        return pack if len(pack) > 1 else {path.stem: self.read_voice(path)}

    @cached_property
    def _player(self) -> "FastPlayer | RuntimePlayer":
        from voiceclone_cli.tts.kokoro.player import open_player  # onnx is slow to import

        return open_player(self._weights, self._threads, self._optimize)


def _without_last_silence(samples: Array) -> Array:
    """The silence that opens the next piece is as long as a pause within a paragraph."""
    level = np.abs(samples)
    last = np.flatnonzero(~(level < 0.01 * level.max()))[-1]
    return samples[: last + SAMPLE_RATE // 10]

"""Supertonic, played by onnxruntime."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import DTypeLike

from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.remedies import give
from voiceclone_cli.base.types import Array
from voiceclone_cli.config.settings import Config
from voiceclone_cli.formats.model_file import require_model_file
from voiceclone_cli.graph.runtime import Session
from voiceclone_cli.ops.norms import unit_length
from voiceclone_cli.store.catalog import Located
from voiceclone_cli.store.manifests import manifests
from voiceclone_cli.tts.model import Chunk
from voiceclone_cli.tts.presets import read_presets
from voiceclone_cli.tts.supertonic.differentiable import DifferentiableSupertonic
from voiceclone_cli.tts.supertonic.flow import sample
from voiceclone_cli.tts.supertonic.recipe import RECIPE
from voiceclone_cli.tts.supertonic.synthesis import SAMPLE_RATE, starting_noise, text_inputs
from voiceclone_cli.tts.supertonic.text import TextRules, chunk_size, spoken
from voiceclone_cli.tts.trainable import Part
from voiceclone_cli.tts.voice import Voice

_NETWORKS = ("duration_predictor", "text_encoder", "vector_estimator", "vocoder")
_VERSIONS = {"v1.5": 1, "v1.6": 2, "v1.7": 3}  # how tts.json names each release
_STYLES: dict[Part, str] = {"timbre": "style_ttl", "prosody": "style_dp"}
# A preset's cosine to the mean preset is over 0.89 in its own version, and under 0.02 in another.
_LEAST_COSINE = 0.2


class Supertonic:
    sample_rate = SAMPLE_RATE
    family = "supertonic"
    takes_seed = True

    def __init__(self, folder: Path, located: Located, config: Config, threads: int | None) -> None:
        version = _version(folder)
        self.name = f"supertonic-{version}"
        self.recipe = replace(RECIPE, **config.tuning("supertonic", self.name, located.name))
        self._networks = {n: require_model_file(folder / "onnx" / f"{n}.onnx") for n in _NETWORKS}
        indexer = folder / "onnx" / "unicode_indexer.json"
        self.files = [*self._networks.values(), indexer]
        self.playback = f"{self.recipe.speed} {config.say.flow_steps} {config.say.seed}"
        self._rules = TextRules(_read_indexer(indexer), version)
        self.preset_folder, self._say, self._threads = folder / "voice_styles", config.say, threads
        self._optimize = config.optimize

    def load(self) -> None:
        _ = self._sessions

    def check_voice(self, voice: Voice, origin: object) -> None:
        """Other tools' files do not name their version, but the versions' styles are unrelated."""
        if "model" not in voice.metadata and any(self.preset_folder.glob("*.json")):
            style, typical = voice["style_ttl"].ravel(), self._typical_style
            if style @ typical <= _LEAST_COSINE * np.linalg.norm(style) * np.linalg.norm(typical):
                raise InputError(
                    f"{origin} is unlike every {self.name} preset, so it was made for another"
                    " version of Supertonic.",
                    give("model", to="name that version"),
                )

    def check_text(self, text: str, lang: str) -> None:
        self._rules.check_text(text, lang)

    def spoken(self, text: str, lang: str) -> str:
        return spoken(text, lang)[0]

    def chunk_size(self, lang: str) -> int:
        return chunk_size(spoken("", lang)[1])

    def can_read(self, lang: str) -> bool:
        return True

    def accents(self, lang: str) -> list[str]:
        self._rules.check_language(spoken("", lang)[1])
        return [lang]

    def presets_for(self, lang: str, names: Collection[str]) -> list[str]:
        return list(names)

    def chunks(self, text: str, lang: str) -> list[Chunk]:
        words, lang = spoken(text, lang)
        return [Chunk(chunk, "", lang) for chunk in self._rules.chunks(words, lang)]

    def synthesize(self, prompt: Chunk, voice: Voice, speed: float | None = None) -> Sound:
        run, ids = self._sessions, self._rules.ids(prompt.text, prompt.lang)
        text, style = text_inputs(ids), {"style_ttl": voice["style_ttl"]}
        duration = run["duration_predictor"](text | {"style_dp": voice["style_dp"]})["duration"]
        seconds = duration.item() / (speed or self.recipe.speed)
        if not 0 < seconds < math.inf:
            raise InputError("The voice's style_dp gives no usable duration. Enroll it again.")
        noise = starting_noise(ids, seconds, self._say.seed)
        conditions = style | run["text_encoder"](text | style)
        latent = sample(run["vector_estimator"], noise, conditions, self._say.flow_steps)
        wav = run["vocoder"]({"latent": latent})["wav_tts"]
        return Sound(wav[0, : max(round(seconds * SAMPLE_RATE), 1)], SAMPLE_RATE)

    def differentiable(
        self, dtype: DTypeLike = np.float32, optimize: bool | None = None
    ) -> DifferentiableSupertonic:
        return DifferentiableSupertonic(
            self._networks,
            lambda: self._sessions,
            self._rules,
            self.recipe.speed,
            self._say.seed,
            dtype,
            self._threads,
            self._optimize if optimize is None else optimize,
        )

    def decoder(self) -> None:
        """It has no frames that a recording could be aligned with."""

    def blend(self, voices: Sequence[Voice]) -> Voice:
        means = {name: np.mean([v[name] for v in voices], axis=0) for name in _STYLES.values()}
        return with_unit_rows(Voice("supertonic", means))

    def part(self, voice: Voice, part: Part) -> Array:
        return voice[_STYLES[part]]

    def moved(self, voice: Voice, part: Part, change: Array) -> Voice:
        """Every row of every preset has length 1."""
        return voice | {_STYLES[part]: unit_length(self.part(voice, part) + change)[0]}

    @cached_property
    def _typical_style(self) -> Array:
        return self.blend(list(read_presets(self).values()))["style_ttl"].ravel()

    @cached_property
    def _sessions(self) -> dict[str, Session]:
        return {name: Session.open(path, self._threads) for name, path in self._networks.items()}


def with_unit_rows(voice: Voice) -> Voice:
    return voice | {name: unit_length(style)[0] for name, style in voice.items()}


def _version(folder: Path) -> int:
    path = require_model_file(folder / "onnx" / "tts.json")
    stated = manifests()["supertonic"].release_in(folder)
    if (version := _VERSIONS.get(str(stated).rpartition(".")[0])) is None:
        raise InputError(
            f"{path} states tts_version {stated}, which is not Supertonic 1, 2 or 3. Use the"
            " tts.json of one of those releases."
        )
    return version


def _read_indexer(path: Path) -> list[int]:
    try:
        return msgspec.json.decode(require_model_file(path).read_bytes(), type=list[int])
    except msgspec.DecodeError as error:
        raise InputError(
            f"{path} is not a list of character ids ({error}). Download the model again."
        ) from error

"""What enrollment needs from a text-to-speech model.

A voice has two parts that can be fitted. Its timbre decides how it sounds. Its prosody decides how
long a sentence takes and, in a model with a pitch curve, how high it is.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol, cast

import numpy as np
from numpy.typing import DTypeLike

from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.types import Array, Vjp
from voiceclone_cli.ops.natural_gradient import Layout
from voiceclone_cli.tts.model import Chunk, Model
from voiceclone_cli.tts.recipe import Recipe
from voiceclone_cli.tts.voice import Voice

Part = Literal["timbre", "prosody"]


@dataclass(frozen=True)
class Prosody:
    """How a prompt would be spoken, found without making its audio."""

    seconds: float
    pitch: Array  # in hertz over time; empty for a model that has no pitch curve
    # (d seconds, d pitch) -> d prosody. The first may be an array, with one for each token.
    pullback: Callable[[float | Array, Array], Array]
    # For a model that times each token: its seconds, and 1 for a vowel or -1 for a consonant.
    durations: Array = field(default_factory=lambda: np.zeros(0))
    kinds: Array = field(default_factory=lambda: np.zeros(0))


class Frames(NamedTuple):
    """What a decoder reads."""

    phonemes: Array  # [frames, features]
    pitch: Array  # two for each frame, in hertz; 0 where unvoiced
    energy: Array  # likewise

    @classmethod
    def joined(cls, parts: Sequence["Frames"]) -> "Frames":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def cropped(self, start: int, stop: int) -> "Frames":
        halves = slice(2 * start, 2 * stop)
        return Frames(self.phonemes[start:stop], self.pitch[halves], self.energy[halves])


class Decoder(Protocol):
    """The half of a model that turns frames of 25 ms into audio. It lets a fit copy a recording."""

    def frames(self, chunk: Chunk, voice: Voice) -> tuple[Frames, Array]:
        """As the model would speak the chunk, and how many of them each token lasts."""

    def trimmed(self, chunk: Chunk, voice: Voice) -> Frames:
        """At most two seconds of those frames, without the silence at their ends."""

    def play(self, frames: Frames, voice: Voice) -> Sound: ...

    def pauses(self, frames: Frames) -> Array:
        """For each sample of their audio, whether it should be silent."""


class Differentiable(Protocol):
    """The model in NumPy. The timbre, and any adapter, are one vector of parameters."""

    def layout(self, with_adapter: bool) -> Layout:
        """Of all the parameters, or of the timbre alone, which comes last among them."""

    def source(self, chunk: Chunk, voice: Voice) -> Any:
        """What `vjp` speaks a prompt from. With a decoder, that is `Frames`."""

    def vjp(self, source: Any, voice: Voice) -> Vjp:
        """The waveform, and its pullback to the parameters: [spans of time, parameters]."""

    def stepped(self, voice: Voice, change: Array) -> Voice:
        """The valid voice nearest to `voice` with `change` added to its parameters."""

    def synthesize(self, prompt: Chunk, voice: Voice) -> Vjp:
        """The waveform, and its pullback to the timbre."""

    def project(self, voice: Voice, change: Array) -> Array:
        """That change of timbre, less any part that leads away from what the model learned on."""

    def predict_prosody(self, prompt: Chunk, voice: Voice) -> Prosody: ...

    def errors_against_runtime(self, prompt: Chunk, voice: Voice) -> dict[str, float]:
        """Each network's relative distance from onnxruntime, given identical inputs."""


class VoiceModel(Model, Protocol):
    """A model that a voice can be fitted to."""

    recipe: Recipe

    def can_read(self, lang: str) -> bool:
        """False if a package is missing, without which it speaks only the English prompts."""

    def accents(self, lang: str) -> list[str]:
        """The ways of pronouncing a language that a recording may have, the usual one first."""

    def presets_for(self, lang: str, names: Collection[str]) -> list[str]:
        """Those of the presets that are native to the language, or all if none is."""

    def differentiable(
        self, dtype: DTypeLike = np.float32, optimize: bool | None = None
    ) -> Differentiable:
        """`optimize` is the config's, unless given."""

    def decoder(self) -> Decoder | None: ...

    def blend(self, voices: Sequence[Voice]) -> Voice: ...

    def part(self, voice: Voice, part: Part) -> Array:
        """That part's numbers, in the shape of its gradient."""

    def moved(self, voice: Voice, part: Part, change: Array) -> Voice:
        """The valid voice nearest to `voice` with `change` added to that part."""


def enrollable(model: Model) -> VoiceModel:
    if not hasattr(model, "differentiable"):
        raise InputError(f"{model.name} can speak, but has no gradients to fit a voice by.")
    return cast(VoiceModel, model)

"""What enrollment and speech need from a text-to-speech model.

A voice has two parts that can be fitted. Its timbre decides how it sounds. Its prosody decides how
long a sentence takes and, in a model with a pitch curve, how high it is.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import DTypeLike

from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.types import Array, Tensors, Vjp
from voiceclone_cli.config.settings import Recipe
from voiceclone_cli.tts.prompts import Prompt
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
    """The half of a model that turns frames of 25 ms into audio, and that an adapter changes."""

    def frames(self, prompt: Prompt, voice: Voice) -> tuple[Frames, Array]:
        """As the model would speak the prompt, and how many of them each token lasts."""

    def speech(self, prompt: Prompt, voice: Voice) -> Frames:
        """Those frames, without the silence at their ends."""

    def pauses(self, frames: Frames) -> Array:
        """For each sample, whether it should be silent."""

    def __call__(self, frames: Frames, voice: Voice) -> Array: ...

    def vjp(self, frames: Frames, voice: Voice) -> tuple[Array, Callable[[Array], Tensors]]:
        """The waveform, and its pullback to the arrays that `moved` takes."""

    def with_adapter(self, voice: Voice) -> Voice:
        """A plain voice, with an adapter that changes nothing yet."""

    def moved(self, voice: Voice, changes: Tensors) -> Voice:
        """A change of 1 is about the spread of that number over the model's presets."""


class Differentiable(Protocol):
    """The model in NumPy, for its gradients."""

    @property
    def decoder(self) -> Decoder | None:
        """None for a model that takes no adapter."""

    def synthesize(self, prompt: Prompt, voice: Voice) -> Vjp:
        """The waveform, and its pullback to the timbre."""

    def project(self, voice: Voice, change: Array) -> Array:
        """That change of timbre, less any part that leads away from what the model learned on."""

    def predict_prosody(self, prompt: Prompt, voice: Voice) -> Prosody: ...

    def errors_against_runtime(self, prompt: Prompt, voice: Voice) -> dict[str, float]:
        """Each network's relative distance from onnxruntime, given identical inputs."""


class VoiceModel(Protocol):
    """The model as it is played, and its voice files."""

    name: str  # tells versions apart
    recipe: Recipe
    sample_rate: int
    voice_suffix: str
    takes_adapter: bool
    files: list[Path]
    playback: str  # the settings that its audio depends on, beside those files

    def load(self) -> None:
        """Load the networks now. Otherwise each thread that is first to speak would."""

    def presets(self, folder: Path | None = None) -> dict[str, Voice]:
        """The voices in `folder`, or else the model's own. Never empty."""

    def read_voice(self, path: Path, adapter: bool = True) -> Voice:
        """Refuses a voice that was made for another model."""

    def write_voice(self, path: Path, voice: Voice) -> None: ...

    def accents(self, lang: str) -> list[str]:
        """The ways of pronouncing a language that a recording may have, the usual one first."""

    def presets_for(self, lang: str, names: Collection[str]) -> list[str]:
        """Those of the presets that are native to the language, or all if none is."""

    def prompts(self, text: str, lang: str, quick_start: bool = False) -> list[Prompt]:
        """A user's text, normalised, in pieces that can be spoken one at a time.

        `quick_start` lets a slow model make the first piece short.
        """

    def synthesize(self, prompt: Prompt, voice: Voice, speed: float | None = None) -> Sound: ...

    def differentiable(
        self, dtype: DTypeLike = np.float32, optimize: bool | None = None
    ) -> Differentiable:
        """`optimize` is the config's, unless given."""

    def blend(self, voices: Sequence[Voice]) -> Voice: ...

    def part(self, voice: Voice, part: Part) -> Array:
        """That part's numbers, in the shape of its gradient."""

    def moved(self, voice: Voice, part: Part, change: Array) -> Voice:
        """The valid voice nearest to `voice` with `change` added to that part."""

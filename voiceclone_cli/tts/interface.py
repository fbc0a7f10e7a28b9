"""What enrollment and speech need from a text-to-speech model.

A voice has two parts that can be fitted. Its timbre decides how it sounds. Its prosody decides how
long a sentence takes and, in a model with a pitch curve, how high it is.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

import numpy as np
from numpy.typing import DTypeLike

from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.config import Recipe
from voiceclone_cli.tts.prompts import Prompt
from voiceclone_cli.tts.voice import Voice
from voiceclone_cli.types import Array, Vjp

Part = Literal["timbre", "prosody"]


@dataclass(frozen=True)
class Prosody:
    """How a prompt would be spoken, found without making its audio."""

    seconds: float
    pitch: Array  # in hertz over time; empty for a model that has no pitch curve
    pullback: Callable[[float, Array], Array]  # (d seconds, d pitch) -> d prosody


class Differentiable(Protocol):
    """The model in NumPy, for its gradients."""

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
    files: list[Path]
    playback: str  # the settings that its audio depends on, beside those files

    def load(self) -> None:
        """Load the networks now. Otherwise each thread that is first to speak would."""

    def presets(self, folder: Path | None = None) -> dict[str, Voice]:
        """The voices in `folder`, or else the model's own. Never empty."""

    def read_voice(self, path: Path) -> Voice:
        """Refuses a voice that was made for another model."""

    def write_voice(self, path: Path, voice: Voice) -> None: ...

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

"""A loss is a sum of terms. Each reads one of the forms of the model's audio, by name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.features.resample import resample
from voiceclone_cli.audio.features.speech import drop_silence
from voiceclone_cli.base.errors import NonFiniteError
from voiceclone_cli.base.types import Array, Tensors

WAV = "wav"  # as the model makes it
AUDIO = "audio"  # at 16 kHz, pauses included, so that it stays in step with a recording
SPEECH = "speech"  # at 16 kHz, without its silence


def signals_of(wav: Array, rate: int) -> tuple[Tensors, Callable[[Tensors], Array]]:
    """Those three, and the pullback from their gradients to the waveform's."""
    audio, pull_audio = resample(wav, rate, RATE)
    speech, pull_speech = drop_silence(audio, RATE)
    return (
        {WAV: wav, AUDIO: audio, SPEECH: speech},
        lambda grads: grads[WAV] + pull_audio(grads[AUDIO] + pull_speech(grads[SPEECH])),
    )


@dataclass(frozen=True, eq=False)
class Loss:
    value: float
    gradients: Tensors  # with respect to the outputs that were read
    running: Tensors = field(default_factory=dict)  # handed back at the next step
    similarity: float | None = None  # to show to people


Term = Callable[[Tensors, np.random.Generator, Tensors], Loss]  # (outputs, rng, running)


@dataclass(frozen=True)
class Penalty:
    """The term made of a function that gives a value and its gradient."""

    function: Callable[[Array], tuple[float, Array]]
    weight: float
    output: str = SPEECH

    def __call__(self, outputs: Tensors, rng: object = None, running: object = None) -> Loss:
        value, gradient = self.function(outputs[self.output])
        return Loss(self.weight * value, {self.output: self.weight * gradient})


def total_loss(
    terms: Sequence[Term], outputs: Tensors, rng: np.random.Generator, running: Tensors
) -> Loss:
    return summed([term(outputs, rng, running) for term in terms], outputs)


def summed(losses: Sequence[Loss], outputs: Tensors) -> Loss:
    """The similarity is the first term's, if it has one."""
    gradients = {name: np.zeros_like(output) for name, output in outputs.items()}
    for loss in losses:
        for name, gradient in loss.gradients.items():
            gradients[name] += gradient
    carried = {name: array for loss in losses for name, array in loss.running.items()}
    return Loss(sum(loss.value for loss in losses), gradients, carried, losses[0].similarity)


def require_finite(value: ArrayLike, what: str) -> None:
    if not np.isfinite(value).all():
        raise NonFiniteError(f"There is a non-finite value in {what}.")

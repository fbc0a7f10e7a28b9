"""Keeping the helper terms from outweighing the speaker term.

What counts is a term's gradient in the fitted arrays. In the waveform it misleads: a loudness guard
can be a thousandth of the speaker term there, and its equal in the style. But each term would need
its own backward pass. So that pass is made only now and then, to find the term's gain from the
waveform to the arrays, and the gain is carried between steps.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from voiceclone_cli.base.types import Array, Tensors
from voiceclone_cli.enrollment.losses.terms import Loss, Term, summed

_MEASURE_EVERY = 8  # steps; it shares no factor with the usual numbers of prompts


@dataclass(frozen=True)
class Balanced:
    """The sum of some terms. No gradient is longer than `most` times the first term's."""

    terms: Sequence[Term]
    most: float
    pullback: Callable[[Tensors], Array]
    step: int

    def __call__(self, outputs: Tensors, rng: np.random.Generator, running: Tensors) -> Loss:
        losses = [term(outputs, rng, running) for term in self.terms]
        zeros = {name: np.zeros_like(output) for name, output in outputs.items()}
        lengths, gains = [], {}
        for index, loss in enumerate(losses):
            name, length = f"gain {index}", _length(loss.gradients)
            gain = running.get(name, np.zeros(1))
            if length and (not gain or self.step % _MEASURE_EVERY == 0):
                gain = np.array([np.linalg.norm(self.pullback(zeros | loss.gradients)) / length])
            gains[name] = gain
            lengths.append(gain.item() * length)

        for index, length in enumerate(lengths[1:], 1):
            if length > (limit := self.most * lengths[0]):
                gradients = {
                    name: limit / length * x for name, x in losses[index].gradients.items()
                }
                losses[index] = replace(losses[index], gradients=gradients)
        total = summed(losses, outputs)
        return replace(total, running=total.running | gains)


def _length(arrays: Tensors) -> float:
    return math.hypot(*(np.linalg.norm(array) for array in arrays.values()))

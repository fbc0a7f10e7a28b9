"""The Adam optimiser."""

from dataclasses import dataclass

import numpy as np

from voiceclone_cli.base.types import Array


@dataclass(frozen=True)
class Adam:
    """The optimiser's whole state. A step makes a new one, so an interrupted step harms nothing."""

    mean: Array
    mean_square: Array
    steps: int = 0

    @classmethod
    def start(cls, parameters: Array) -> "Adam":
        return cls(np.zeros_like(parameters), np.zeros_like(parameters))

    def step(
        self, gradient: Array, betas: tuple[float, float] = (0.9, 0.999), sharing: float = 0
    ) -> tuple[Array, "Adam"]:
        """The direction to subtract, times the learning rate, and the next state.

        `sharing` is the share of each second moment that is the whole array's mean. With it, a
        number that the loss barely feels moves less than the others.
        """
        first, second = betas
        steps = self.steps + 1
        mean = first * self.mean + (1 - first) * gradient
        mean_square = second * self.mean_square + (1 - second) * gradient**2
        shared = (1 - sharing) * mean_square + sharing * float(mean_square.mean())
        spread = np.sqrt(shared / (1 - second**steps))
        return mean / (1 - first**steps) / (spread + 1e-8), Adam(mean, mean_square, steps)

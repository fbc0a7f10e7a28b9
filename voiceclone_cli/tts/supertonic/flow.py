"""Flow matching (Lipman et al., 2023): Euler steps along a learned vector field, noise to latent.

The estimator's graph holds the update too: from x at time step / steps it returns x + v / steps.
The field v is conditioned on `text_emb` and `style_ttl`.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from voiceclone_cli.base.types import Array, Tensors
from voiceclone_cli.graph.graph import Graph

LatentVjp = tuple[Array, Callable[[Array], Tensors]]  # the pullback gives gradients by name


def euler(estimator: "Estimator", noise: Array, conditions: Tensors, steps: int) -> LatentVjp:
    """The latent, and its pullback to the conditions."""
    context = estimator.prepare(noise, conditions, steps)
    latent, pull_steps = noise, []
    for step in range(steps):
        latent, pull_step = estimator.step(latent, step, context)
        pull_steps.append(pull_step)

    def pullback(d_latent: Array) -> Tensors:
        grads = {"noisy_latent": d_latent}
        for pull_step in reversed(pull_steps):  # every step reads the context, so its share adds up
            shares = pull_step(grads.pop("noisy_latent"))
            grads |= {name: share + grads.get(name, 0) for name, share in shares.items()}
        return context.pullback(grads)

    return latent, pullback


def sample(
    run: Callable[[Tensors], Tensors], noise: Array, conditions: Tensors, steps: int
) -> Array:
    """`euler` with no pullback, for any runtime."""
    latent, inputs = noise, _fixed_inputs(noise, conditions, steps)
    for step in range(steps):
        latent = run(inputs | step_inputs(latent, step))["denoised_latent"]
    return latent


class Context(NamedTuple):
    """What is the same in every step."""

    inputs: Tensors
    wrt: list[str]  # those that depend on the conditions
    pullback: Callable[[Tensors], Tensors]  # from their gradients to the conditions'


class Estimator:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    def prepare(self, noise: Array, conditions: Tensors, steps: int) -> Context:
        return Context(_fixed_inputs(noise, conditions, steps), list(conditions), dict)

    def step(self, latent: Array, step: int, context: Context) -> LatentVjp:
        inputs = context.inputs | step_inputs(latent, step)
        outputs, pullback = self.graph.vjp(inputs, [*context.wrt, "noisy_latent"])
        return outputs["denoised_latent"], lambda grad: pullback({"denoised_latent": grad})


def step_inputs(latent: Array, step: int) -> Tensors:
    return {"noisy_latent": latent, "current_step": np.array([step], np.float32)}


def _fixed_inputs(noise: Array, conditions: Tensors, steps: int) -> Tensors:
    """There is one text, so its masks hide nothing."""
    return conditions | {
        "text_mask": np.ones_like(conditions["text_emb"][:, :1]),
        "latent_mask": np.ones_like(noise[:, :1]),
        "total_step": np.array([steps], np.float32),
    }

"""Supertonic's Euler steps from noise to a latent, and back to the text and the style."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from voiceclone_cli.graph.graph import Graph
from voiceclone_cli.graph.program import Steps
from voiceclone_cli.graph.rules.layers import ChannelsFirst
from voiceclone_cli.ops.fused.panel_layers import for_few_rows
from voiceclone_cli.tts.supertonic.guidance import with_halves_apart, with_one_trunk
from voiceclone_cli.tts.supertonic.synthesis import flow_inputs, step_inputs
from voiceclone_cli.types import Array, Op, Tensors

FlowResult = tuple[Array, Callable[[Array], Tensors]]

_REMEMBERED = 32  # starts; an enrollment has one for each prompt


def for_one_text(estimator: Graph) -> Graph:
    """Apart from `Flow`, so that the original weights are freed before it packs the folded ones."""
    return estimator.unmasked(["latent_mask", "text_mask"], "noisy_latent").fused()


class Flow:
    """A pullback gives the gradients of `text_emb` and `style_ttl`."""

    def __init__(self, estimator: Graph) -> None:
        """`estimator` is from `for_one_text`."""
        estimator = estimator.rewritten(_for_few_rows)
        self._first = estimator.rewritten(with_halves_apart)
        self._later = estimator.rewritten(with_one_trunk)
        self._starts: dict[tuple[bytes, int, int], Tensors] = {}

    def __call__(self, noise: Array, text_emb: Array, style: Array, steps: int) -> FlowResult:
        conditions = {"text_emb": text_emb, "style_ttl": style}
        inputs = self._start(noise, conditions, steps) | conditions
        outputs, pull_first = self._first.vjp(inputs, conditions)
        latent, pull_later = self.resume(outputs["denoised_latent"], text_emb, style, 1, steps)

        def pullback(d_latent: Array) -> Tensors:
            later = pull_later(d_latent)
            first = pull_first({"denoised_latent": later["noisy_latent"]})
            return {name: first[name] + later[name] for name in conditions}

        return latent, pullback

    def resume(
        self, latent: Array, text_emb: Array, style: Array, done: int, steps: int
    ) -> FlowResult:
        """The steps after those `done`. Its pullback also gives the gradient of `noisy_latent`."""
        conditions, varying = {"text_emb": text_emb, "style_ttl": style}, step_inputs(latent, done)
        # The attentions' keys and values are the same in every step.
        shared, conditioned, pull_shared = self._later.precompute_vjp(
            _unpadded(latent, text_emb, steps) | conditions | varying, varying, wrt=conditions
        )
        pullbacks = []
        for step in range(done, steps):
            inputs = shared | step_inputs(latent, step)
            outputs, pull_step = self._later.vjp(inputs, [*conditioned, "noisy_latent"])
            latent = outputs["denoised_latent"]
            pullbacks.append(pull_step)

        def pullback(d_latent: Array) -> Tensors:
            d_shared: Tensors = {}
            for pull_step in reversed(pullbacks):
                grads = pull_step({"denoised_latent": d_latent})
                d_latent = grads.pop("noisy_latent")
                d_shared = {name: grad + d_shared.get(name, 0) for name, grad in grads.items()}
            return pull_shared(d_shared) | {"noisy_latent": d_latent}

        return latent, pullback

    def _start(self, noise: Array, conditions: Tensors, steps: int) -> Tensors:
        """What the first step makes of the noise alone. A prompt always has the same noise."""
        text_emb = conditions["text_emb"]
        if (key := (noise.tobytes(), text_emb.shape[2], steps)) not in self._starts:
            if len(self._starts) == _REMEMBERED:
                del self._starts[next(iter(self._starts))]
            inputs = _unpadded(noise, text_emb, steps) | step_inputs(noise.copy(), 0) | conditions
            self._starts[key] = self._first.precompute(inputs, conditions)
        return self._starts[key]


def _for_few_rows(steps: Steps) -> Steps:
    def tuned(op: Op) -> Op:
        return ChannelsFirst(tuned(op.op)) if isinstance(op, ChannelsFirst) else for_few_rows(op)

    return {name: replace(step, kernel=tuned(step.kernel)) for name, step in steps.items()}


def _unpadded(latent: Array, text_emb: Array, steps: int) -> Tensors:
    return flow_inputs(latent, np.ones_like(text_emb[:, :1]), steps)

"""The vector estimator's optimising step: no masks, weights in panels, and no work done twice.

Supertonic 3 doubles its batch for classifier-free guidance: one half is conditioned on the text and
the style, and the other on blanks. An estimator that is not laid out so keeps its steps.
"""

from dataclasses import replace
from functools import partial

from voiceclone_cli.base.types import Array, Tensors
from voiceclone_cli.graph.graph import Graph
from voiceclone_cli.graph.plan import downstream, upstream
from voiceclone_cli.graph.program import Steps, concat_step, with_layers_swapped
from voiceclone_cli.ops.fused.panel_layers import in_panels
from voiceclone_cli.tts.supertonic.flow import Context, Estimator, LatentVjp, step_inputs

_CACHED_PREFIXES = 32  # an enrollment has one for each prompt
_NETWORK = "/vector_estimator/vector_field/"
_TRUNK = f"{_NETWORK}main_blocks.2/"  # the last block before the first attention
_VELOCITY = f"{_NETWORK}proj_out/"
_DOUBLED_INPUTS = 7  # the latent, the time, two masks, the text, and the style's keys and values
_COND, _UNCOND = 0, 1


def optimized_estimator(graph: Graph) -> Estimator:
    """Pass the only reference, and the original weights are freed before any are packed."""
    graph = graph.unmasked(["latent_mask", "text_mask"], "noisy_latent")
    graph = graph.rewritten(partial(with_layers_swapped, swap=in_panels))
    return CachingEstimator(graph.rewritten(with_one_trunk), graph.rewritten(with_halves_apart))


class CachingEstimator(Estimator):
    """It gives no gradient for the noise, which for one prompt is always the same."""

    def __init__(self, graph: Graph, first_step: Graph) -> None:
        self.graph, self._first_step = graph, first_step
        self._prefixes: dict[tuple[bytes, int, bytes], Tensors] = {}

    def prepare(self, noise: Array, conditions: Tensors, steps: int) -> Context:
        """The attentions' keys and values are computed once for all steps."""
        fixed, varying = super().prepare(noise, conditions, steps).inputs, step_inputs(noise, 0)
        wanted = [*self.graph.outputs, *fixed]
        return Context(*self.graph.precompute_vjp(fixed | varying, varying, conditions, wanted))

    def step(self, latent: Array, step: int, context: Context) -> LatentVjp:
        """What the first step makes of the noise alone is cached."""
        if step > 0:
            return super().step(latent, step, context)
        fixed = {name: x for name, x in context.inputs.items() if name in self.graph.inputs}
        conditions = {name: fixed[name] for name in ("text_emb", "style_ttl")}
        key = (latent.tobytes(), fixed["text_mask"].size, fixed["total_step"].tobytes())
        if key not in self._prefixes:
            if len(self._prefixes) == _CACHED_PREFIXES:
                del self._prefixes[next(iter(self._prefixes))]
            inputs = fixed | step_inputs(latent.copy(), 0)
            self._prefixes[key] = self._first_step.precompute(inputs, conditions)
        outputs, pullback = self._first_step.vjp(self._prefixes[key] | conditions, conditions)
        return outputs["denoised_latent"], lambda grad: pullback({"denoised_latent": grad})


def with_one_trunk(steps: Steps) -> Steps:
    """Up to the first attention the halves are equal, so only one is computed."""
    trunk = [name for name in steps if name.startswith(_TRUNK)]
    doubled = _doubled_inputs(steps)
    read = [doubled[name] for name in upstream(steps, trunk) & doubled.keys()]
    if not trunk or any(cond != uncond for cond, uncond in read):
        return steps
    return _in_halves(steps, trunk[-1], (_COND, _COND))


def with_halves_apart(steps: Steps) -> Steps:
    """For the first step, where nothing in the unconditional half depends on the style."""
    velocity = [name for name in steps if name.startswith(_VELOCITY)]
    return _in_halves(steps, velocity[-1], (_COND, _UNCOND)) if velocity else steps


def _in_halves(steps: Steps, joined: str, sides: tuple[int, int]) -> Steps:
    """Make `joined` from those two halves, each computed by its own copy of the steps."""
    doubled = _doubled_inputs(steps)
    if len(doubled) != _DOUBLED_INPUTS:
        return steps
    copied = (downstream(steps, doubled) & upstream(steps, [joined])) - doubled.keys()

    def half(name: str, side: int) -> str:
        if name in doubled:
            return doubled[name][side]
        return f"{name}[{side}]" if name in copied else name

    result = {}
    for name, step in steps.items():
        for side in sides if name in copied else ():
            inputs = tuple(half(source, side) for source in step.inputs)
            result[half(name, side)] = replace(step, inputs=inputs)
        result[name] = concat_step([half(name, side) for side in sides]) if name == joined else step
    return result


def _doubled_inputs(steps: Steps) -> dict[str, tuple[str, ...]]:
    """The two halves of each tensor that goes into the network."""
    read = {source for name in steps if name.startswith(_NETWORK) for source in steps[name].inputs}
    outside = {name: steps[name] for name in read & steps.keys() if not name.startswith(_NETWORK)}
    return {
        name: step.inputs[:1] * 2 if step.op == "Tile" else step.inputs
        for name, step in outside.items()
        if step.op == "Tile"  # an exporter's other way to repeat an input for both halves
        or (step.op, len(step.inputs), step.attributes.get("axis")) == ("Concat", 2, 0)
    }

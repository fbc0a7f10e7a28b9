"""Exporters spell some ops out over several nodes. Put them together again.

A fused step replaces only the pattern's last step. The others fall away when nothing reads them,
so any inner tensor can still be asked for, except of a graph that is fused for good.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from voiceclone_cli.graph.passes.patterns import Matcher, Pattern, last_op
from voiceclone_cli.graph.program import Step, Steps
from voiceclone_cli.graph.rules.layers import ChannelsFirst
from voiceclone_cli.ops.activations import snake
from voiceclone_cli.ops.compose import sequential
from voiceclone_cli.ops.conv.layers import Conv
from voiceclone_cli.ops.fused.convnext import ConvNext
from voiceclone_cli.ops.gelu import gelu
from voiceclone_cli.ops.linear import FeedForward, Linear
from voiceclone_cli.ops.norms import LayerNorm, standardize
from voiceclone_cli.ops.shapes import regroup, reshape
from voiceclone_cli.types import Array, Vjp

_CENTRED = ("Sub", "x", ("ReduceMean:mean", "x"))
_VARIANCE = ("ReduceMean:variance", ("Mul", _CENTRED, _CENTRED))
_STANDARDIZE = ("Div", _CENTRED, ("Sqrt", ("Add", _VARIANCE, "epsilon")))
_GELU = ("Mul", ("Mul", "x", ("Add", ("Erf", ("Div", "x", math.sqrt(2))), 1.0)), 0.5)
_SNAKE = ("Add", "x", ("Mul", "depth", ("Pow", ("Sin", ("Mul", "frequency", "x")), 2.0)))
_LINEAR = ("Add", ("MatMul", "x", "weight"), "bias")
_FEED_FORWARD = ("Conv:contract", ("Gelu", ("Conv:expand", "x")))
_MIXED = ("Conv:depthwise", ("Pad:pad", "x", "widths"))
_NORMED = ("Transpose:back", ("LayerNormalization:norm", ("Transpose:there", _MIXED)))
_CONVNEXT = ("Add", "x", ("Mul", "gamma", ("FeedForward:ff", _NORMED)))
_HEADS = ("Concat:joined",)


def fuse(steps: Steps, constants: Mapping[str, Array]) -> dict[str, Step]:
    return _Fuser(dict(steps), constants).fused()


class _Fuser(Matcher):
    """Each fusion takes what its pattern binds, and gives None if that is not the op after all."""

    def fused(self) -> dict[str, Step]:
        fusions: list[tuple[Pattern, Callable[..., Step | None]]] = [
            (_GELU, self._gelu),
            (_LINEAR, self._linear),
            (_FEED_FORWARD, self._feed_forward),
            (_CONVNEXT, self._convnext),
            (_HEADS, self._heads),
            (_SNAKE, self._snake),
            (_STANDARDIZE, self._standardize),
        ]
        ending_in = defaultdict(list)
        for pattern, build in fusions:
            ending_in[last_op(pattern)].append((pattern, build))
        for name, original in self.steps.items():
            for pattern, build in ending_in[original.op]:
                if (found := self.match(pattern, name, {})) and (step := build(**found)):
                    self.steps[name] = step
        return self.steps

    def _gelu(self, x: str) -> Step:
        return Step("Gelu", (x,), gelu)

    def _linear(self, x: str, weight: str, bias: str) -> Step | None:
        matrix, row = self.constants.get(weight), self.constants.get(bias)
        if matrix is None or row is None or row.ndim != 1 or matrix.shape[1:] != row.shape:
            return None
        return Step("Linear", (x,), Linear(matrix, row))

    def _feed_forward(self, x: str, expand: str, contract: str) -> Step | None:
        first, second = self._layer(expand).pointwise, self._layer(contract).pointwise
        if first is None or second is None:
            return None
        return Step("FeedForward", (x,), ChannelsFirst(FeedForward(first, second)))

    def _convnext(self, x: str, widths: str, gamma: str, **inner: str) -> Step | None:
        conv: Conv = self._layer(inner["depthwise"])
        pad, norm = self.steps[inner["pad"]], self.steps[inner["norm"]].kernel
        assert isinstance(norm, LayerNorm)
        pads, scale = (self.constants.get(name, np.zeros(0)) for name in (widths, gamma))
        is_convnext = (
            conv.is_depthwise
            and not np.any(conv.padding)
            and (pad.attributes.get("mode"), pads.shape) == ("edge", (6,))
            and pads.min() >= 0
            and pads.sum() == pads[2] + pads[5] == conv.plain.reach[0]
            and {self.steps[inner[n]].attributes.get("perm") for n in ("there", "back")}
            == {(0, 2, 1)}
            and norm.axis in (-1, 2)
            and norm.gain.shape == norm.bias.shape == (conv.channel_taps.shape[1],)
            and scale.shape[-2:] == (scale.size, 1)
        )
        if not is_convnext:
            return None
        dense = self._layer(inner["ff"])
        block = ConvNext.of(conv, int(pads[2]), norm, dense.expand, dense.contract, scale.ravel())
        return Step("ConvNext", (x,), ChannelsFirst(block))

    def _heads(self, joined: str) -> Step | None:
        """Attention's heads are split off one by one, and stacked or joined again."""
        concat = self.steps[joined]
        parts = [self.steps.get(name) for name in concat.inputs]
        is_stack = all(p and p.op == "Unsqueeze" and self.number(p.inputs[1]) == 0 for p in parts)
        if is_stack:
            parts = [part and self.steps.get(part.inputs[0]) for part in parts]
        split, count = parts[0], len(parts)
        if split is None or split.op != "Split" or split.attributes["outputs"] != count:
            return None
        in_order = [(split.inputs, {**split.attributes, "output": i}) for i in range(count)]
        sizes = self.constants.get(split.inputs[-1], ())
        if [p and (p.inputs, p.attributes) for p in parts] != in_order or len(set(sizes)) != 1:
            return None

        def heads(x: Array) -> Vjp:
            source = split.attributes.get("axis", 0) % x.ndim - x.ndim
            move = partial(regroup, count=count, source=source, target=concat.attributes["axis"])
            return sequential(x, (partial(reshape, shape=(1,) * is_stack + x.shape), move))

        return Step("Heads", split.inputs[:1], heads)

    def _snake(self, x: str, frequency: str, depth: str) -> Step | None:
        if frequency not in self.constants or depth not in self.constants:
            return None
        return Step("Snake", (x, frequency, depth), snake)

    def _standardize(self, x: str, mean: str, variance: str, epsilon: str) -> Step | None:
        axis, small = self._kept_axis(mean), self.number(epsilon)
        if axis is None or axis != self._kept_axis(variance) or small is None:
            return None
        return Step("Standardize", (x,), partial(standardize, axis=axis, epsilon=small))

    def _layer(self, name: str) -> Any:
        """The channels-last op inside that step."""
        kernel = self.steps[name].kernel
        assert isinstance(kernel, ChannelsFirst)
        return kernel.op

    def _kept_axis(self, name: str) -> int | None:
        """The one axis that a reduction runs over, if it keeps that axis."""
        step = self.steps[name]
        axes = self.constants.get(step.inputs[-1], step.attributes.get("axes", ()))
        return int(axes[0]) if len(axes) == 1 and step.attributes.get("keepdims", 1) else None

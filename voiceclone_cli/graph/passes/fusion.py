"""Exporters spell some ops out over several nodes. Put them together again.

A fused step replaces only the pattern's last step. The others fall away when nothing reads them,
so any inner tensor can still be asked for, except of a graph that is fused for good.
"""

import math
from collections.abc import Callable, Container, Mapping
from functools import partial
from typing import Any

import numpy as np

from voiceclone_cli.base.types import Array, Vjp
from voiceclone_cli.graph.passes.patterns import Matcher
from voiceclone_cli.graph.program import Step, Steps
from voiceclone_cli.graph.rules.layers import ChannelsFirst
from voiceclone_cli.ops.activations import snake
from voiceclone_cli.ops.compose import sequential
from voiceclone_cli.ops.conv.layers import EdgeConv
from voiceclone_cli.ops.convnext import ConvNext
from voiceclone_cli.ops.gelu import gelu
from voiceclone_cli.ops.linear import FeedForward, Linear
from voiceclone_cli.ops.norms import LayerNorm, standardize
from voiceclone_cli.ops.shapes import regroup, reshape

_CENTRED = ("Sub", "x", ("ReduceMean:mean", "x"))
_VARIANCE = ("ReduceMean:variance", ("Mul", _CENTRED, _CENTRED))
_STANDARDIZE = ("Div", _CENTRED, ("Sqrt", ("Add", _VARIANCE, "epsilon")))
_TWICE_CDF = ("Add", ("Erf", ("Div", "x", math.sqrt(2))), 1.0)
_SNAKE = ("Add", "x", ("Mul", "depth", ("Pow", ("Sin", ("Mul", "frequency", "x")), 2.0)))
_LINEAR = ("Add", ("MatMul", "x", "weight"), "bias")
_FEED_FORWARD = ("Conv:contract", ("Gelu", ("Conv:expand", "x")))
_NORMED = ("Transpose:back", ("LayerNormalization:norm", ("Transpose:there", ("EdgeConv:dw", "x"))))
_CONVNEXT = ("Add", "x", ("Mul", "gamma", ("FeedForward:ff", _NORMED)))


def fuse(steps: Steps, constants: Mapping[str, Array], ignored: Container[str] = ()) -> Steps:
    """With ops `ignored`, the result is only for reading a known network's layers from."""
    return _Fuser(dict(steps), constants, ignored).fused()


class _Fuser(Matcher):
    """Each fusion takes what its pattern binds, and gives None if that is not the op after all."""

    def fused(self) -> Steps:
        fusions: list[tuple[tuple[Any, ...], Callable[..., Step | None]]] = [
            (("Mul", ("Mul", "x", _TWICE_CDF), 0.5), self._gelu),
            (("Mul", "x", ("Mul", _TWICE_CDF, 0.5)), self._gelu),
            (_LINEAR, self._linear),
            (_FEED_FORWARD, self._feed_forward),
            (("Conv:conv", ("Pad:pad", "x", "widths")), self._edge_conv),
            (_CONVNEXT, self._convnext),
            (("Concat:joined",), self._heads),
            (_SNAKE, self._snake),
            (_STANDARDIZE, self._standardize),
        ]
        for name, original in self.steps.items():
            for pattern, build in (f for f in fusions if f[0][0].startswith(original.op)):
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
        first, second = self.steps[expand].layer.pointwise, self.steps[contract].layer.pointwise
        if first is None or second is None:
            return None
        return Step("FeedForward", (x,), ChannelsFirst(FeedForward(first, second)))

    def _edge_conv(self, x: str, widths: str, pad: str, conv: str) -> Step | None:
        layer, pads = self.steps[conv].layer, self.constants.get(widths, np.zeros(0))
        keeps_length = (
            (self.steps[pad].attributes.get("mode"), pads.shape) == ("edge", (6,))
            and pads.min() >= 0
            and pads.sum() == pads[2] + pads[5] == layer.direct.reach[0]
        )
        if not keeps_length or np.any(layer.padding) or any(self.steps[pad].inputs[3:]):
            return None
        return Step("EdgeConv", (x,), ChannelsFirst(EdgeConv(layer, int(pads[2]))))

    def _convnext(self, x: str, dw: str, ff: str, gamma: str, **at: str) -> Step | None:
        dwconv, dense = self.steps[dw].layer, self.steps[ff].layer
        norm = self.steps[at.pop("norm")].kernel
        assert isinstance(norm, LayerNorm)
        scale = self.constants.get(gamma, np.zeros(0))
        is_convnext = (
            dwconv.conv.is_depthwise
            and all(self.steps[name].attributes.get("perm") == (0, 2, 1) for name in at.values())
            and norm.axis in (-1, 2)
            and norm.gain.shape == norm.bias.shape == (len(dwconv.conv.direct.taps),)
            and scale.shape[-2:] == (scale.size, 1)
        )
        block = ConvNext(dwconv, norm, dense.expand, dense.contract, scale.ravel())
        return Step("ConvNext", (x,), ChannelsFirst(block)) if is_convnext else None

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

    def _kept_axis(self, name: str) -> int | None:
        """The one axis that a reduction runs over, if it keeps that axis."""
        step = self.steps[name]
        axes = self.constants.get(step.inputs[-1], step.attributes.get("axes", ()))
        return int(axes[0]) if len(axes) == 1 and step.attributes.get("keepdims", 1) else None

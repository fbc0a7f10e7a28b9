"""Reading Supertonic's vocoder from `vocoder.onnx`.

Tensor names differ between releases (one number is a bias in version 2 and a weight in version 3),
so the weights are found by walking the nodes that the signal passes through.
"""

from collections import deque
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from voiceclone_cli.errors import InputError
from voiceclone_cli.formats.onnx import Node, OnnxFile, read_onnx
from voiceclone_cli.graph.program import compile_program
from voiceclone_cli.graph.rules.layers import ChannelsFirst
from voiceclone_cli.ops.conv.layers import Conv
from voiceclone_cli.ops.fused.convnext import ConvNext
from voiceclone_cli.ops.linear import FeedForward, Linear
from voiceclone_cli.ops.norms import LayerNorm, affine, batch_norm_affine
from voiceclone_cli.types import Array
from voiceclone_cli.vocoders.supertonic.model import CausalConv, Denormalize, SupertonicVocoder

_REARRANGEMENTS = ("Identity", "Reshape", "Transpose")
_DEFAULT_EPSILON = 1e-5  # ONNX's


def vocoder_file(path: Path) -> Path:
    return path / "onnx" / "vocoder.onnx" if path.is_dir() else path


def load_supertonic_vocoder(
    path: Path, dtype: DTypeLike = np.float32, threads: int | None = None
) -> SupertonicVocoder:
    """`path` is `vocoder.onnx`, or a release's folder."""
    return build_supertonic_vocoder(read_onnx(vocoder_file(path)), dtype, threads)


def build_supertonic_vocoder(
    file: OnnxFile, dtype: DTypeLike = np.float32, threads: int | None = None
) -> SupertonicVocoder:
    walk = _Walk(file, dtype)
    denormalize = Denormalize(
        walk.constant("Div").item(), walk.constant("Mul"), walk.constant("Add")
    )
    embed = walk.causal_conv()
    blocks = []
    while walk.next_op() == "Pad":
        blocks.append(_convnext(walk))
    node, statistics = walk.take("BatchNormalization")
    gain, bias, mean, variance = statistics
    epsilon = node.attributes.get("epsilon", _DEFAULT_EPSILON)
    scale, shift = batch_norm_affine(gain, bias, mean, variance, epsilon)
    head, slope, to_samples = walk.causal_conv(), walk.constant("PRelu"), walk.pointwise()
    walk.require(slope.size == 1, "its PRelu has several slopes")
    walk.require(walk.next_op() is None, f"it goes on to {walk.next_op()}")

    packed = file.inputs["latent"].shape[1]
    walk.require(packed is not None, "its latent has no fixed channel count")
    return SupertonicVocoder(
        factor=(packed or 0) // len(denormalize.mean),
        denormalize=denormalize,
        embed=embed,
        blocks=tuple(blocks),
        batch_norm=partial(affine, scale=scale, shift=shift),
        head=head,
        slope=slope.item(),
        to_samples=to_samples,
        threads=threads,
    )


def _convnext(walk: "_Walk") -> ConvNext[FeedForward]:
    depthwise = walk.causal_conv()
    walk.require(depthwise.conv.is_depthwise, "a block does not begin channel by channel")
    node, (gain, bias) = walk.take("LayerNormalization")
    expand = walk.pointwise()
    for op in ("Div", "Erf", "Add", "Mul", "Mul"):  # GELU
        walk.take(op)
    contract, gamma = walk.pointwise(), walk.constant("Mul")
    walk.take("Add")
    norm = LayerNorm(gain, bias, node.attributes.get("epsilon", _DEFAULT_EPSILON))
    return ConvNext.of(depthwise.conv, depthwise.reach, norm, expand, contract, gamma)


class _Walk:
    """The nodes that do arithmetic on the signal, in order."""

    def __init__(self, file: OnnxFile, dtype: DTypeLike) -> None:
        self.label = file.label
        self.require(list(file.inputs) == ["latent"], "it takes no input named latent")
        self.program = compile_program(file, dtype)
        for refusal in self.program.refusals.values():
            self.require(False, f"it uses {refusal}")
        signal, self.nodes = {"latent"}, deque[Node]()
        for node in file.nodes:
            if node.op != "Shape" and signal.intersection(node.inputs):
                signal.update(node.outputs)
                if node.op not in _REARRANGEMENTS:
                    self.nodes.append(node)

    def next_op(self) -> str | None:
        return self.nodes[0].op if self.nodes else None

    def take(self, op: str) -> tuple[Node, list[Array]]:
        """The next node, and its constant inputs."""
        self.require(self.next_op() == op, f"it has {self.next_op()} where {op} belongs")
        node, constants = self.nodes.popleft(), self.program.constants
        return node, [constants[name] for name in node.inputs if name in constants]

    def constant(self, op: str) -> Array:
        node, constants = self.take(op)
        self.require(len(constants) == 1, f"{node.name} has no constant")
        return constants[0].ravel()

    def conv(self) -> Conv:
        node, _ = self.take("Conv")
        kernel = self.program.steps[node.outputs[0]].kernel
        assert isinstance(kernel, ChannelsFirst) and isinstance(kernel.op, Conv)
        return kernel.op

    def pointwise(self) -> Linear:
        linear = self.conv().pointwise
        self.require(linear is not None, "a convolution is not 1x1")
        assert linear is not None
        return linear

    def causal_conv(self) -> CausalConv:
        node, constants = self.take("Pad")
        layer = CausalConv(self.conv())
        widths = constants[0].tolist() if constants else None
        is_causal = widths == [0, 0, layer.reach, 0, 0, 0] and not np.any(layer.conv.padding)
        self.require(
            is_causal and node.attributes.get("mode") == "edge", f"{node.name} is not causal"
        )
        return layer

    def require(self, condition: bool, otherwise: str) -> None:
        if not condition:
            raise InputError(
                f"{self.label} is not a Supertonic vocoder: {otherwise}. Use the release's float32"
                " vocoder.onnx, not a quantised or converted one."
            )

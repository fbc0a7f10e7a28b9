"""Rules for layers. ONNX puts channels first and `ops/` last; a transposed view bridges that."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from voiceclone_cli.base.types import Array, Op, Vjp
from voiceclone_cli.graph.rules.rule import Flag, UnsupportedError, rule
from voiceclone_cli.ops import norms, shapes
from voiceclone_cli.ops.compose import sequential
from voiceclone_cli.ops.conv.layers import Conv, ConvTranspose
from voiceclone_cli.ops.lstm import lstm
from voiceclone_cli.ops.reductions import average_pool

Sizes = tuple[int, ...]
NoAutoPad = Literal["NOTSET", "VALID"]


@dataclass(frozen=True)
class ChannelsFirst:
    op: Op

    def __call__(self, x: Array) -> Vjp:
        last, first = (0, *range(2, x.ndim), 1), (0, x.ndim - 1, *range(1, x.ndim - 1))
        y, pullback = self.op(x.transpose(last))
        return y.transpose(first), lambda grad: pullback(grad.transpose(last)).transpose(first)


@rule("Conv", weights=(1, 2))
def _conv(
    weight: Array,
    bias: Array | None,
    *,
    auto_pad: NoAutoPad = "NOTSET",
    dilations: Sizes = (),
    group: int = 1,
    kernel_shape: Sizes = (),
    pads: Sizes = (),
    strides: Sizes = (),
) -> Op:
    rank = len(pads) // 2
    padding = list(zip(pads[:rank], pads[rank:], strict=True)) or 0
    stride, dilation = strides or 1, dilations or 1
    conv = Conv(weight, bias, stride=stride, dilation=dilation, padding=padding, groups=group)
    return ChannelsFirst(conv)


@rule("ConvTranspose", weights=(1, 2))
def _conv_transpose(
    weight: Array,
    bias: Array | None,
    *,
    auto_pad: NoAutoPad = "NOTSET",
    dilations: Sizes = (1,),
    group: int = 1,
    kernel_shape: Sizes = (),
    output_padding: Sizes = (0,),
    pads: Sizes = (0, 0),
    strides: Sizes = (1,),
) -> Op:
    if weight.ndim != 3:
        raise UnsupportedError(f"{weight.ndim - 2} spatial axes")
    if dilations != (1,):
        raise UnsupportedError(f"dilations = {dilations}")
    return ChannelsFirst(
        ConvTranspose(
            weight,
            bias,
            stride=strides[0],
            padding=[(pads[0], pads[1])],
            output_padding=output_padding[0],
            groups=group,
        )
    )


@rule("BatchNormalization", weights=(1, 2, 3, 4))
def _batch_normalization(
    gain: Array,
    bias: Array,
    mean: Array,
    variance: Array,
    *,
    epsilon: float = 1e-5,
    momentum: float = 0.9,
    training_mode: Literal[0] = 0,
) -> Op:
    scale, shift = norms.batch_norm_affine(gain, bias, mean, variance, epsilon)
    return ChannelsFirst(partial(norms.affine, scale=scale, shift=shift))


@rule("LayerNormalization", weights=(1, 2))
def _layer_normalization(
    gain: Array,
    bias: Array | None,
    *,
    axis: int = -1,
    epsilon: float = 1e-5,
    stash_type: Literal[1] = 1,
) -> Op:
    return norms.LayerNorm(gain, np.zeros_like(gain) if bias is None else bias, epsilon, axis)


@rule("AveragePool", weights=())
def _average_pool(
    *,
    kernel_shape: Sizes,
    auto_pad: NoAutoPad = "NOTSET",
    ceil_mode: Flag = 0,
    count_include_pad: Flag = 0,
    dilations: Sizes = (),
    pads: Sizes = (),
    strides: Sizes = (),
) -> Op:
    if any(pads):
        raise UnsupportedError(f"pads = {pads}")
    if set(dilations) - {1}:
        raise UnsupportedError(f"dilations = {dilations}")
    axes = enumerate(zip(kernel_shape, strides or (1,) * len(kernel_shape), strict=True), start=2)
    pools = [
        partial(average_pool, axis=axis, size=size, stride=stride, ceil=bool(ceil_mode))
        for axis, (size, stride) in axes
    ]
    return partial(sequential, ops=pools)


@rule("STFT", weights=(1, 2, 3))
def _stft(hop: Array, window: Array | None, length: Array | None, *, onesided: Flag = 1) -> Op:
    """A strided convolution with windowed cosines and sines. Suits short frames."""
    if window is None:
        assert length is not None
        window = np.ones(length.item(), np.float32)
    size = len(window)
    bins = size // 2 + 1 if onesided else size
    waves = np.fft.fft(np.eye(size))[:bins] * window
    weight = np.stack([waves.real, waves.imag], axis=1).reshape(-1, 1, size)

    def transform(signal: Array) -> Vjp:
        """A real signal, [batch, samples] or [batch, samples, 1]."""
        batch, samples = signal.shape[:2]
        conv = Conv(weight.astype(signal.dtype), stride=hop.item())
        y, pullback = conv(signal.reshape(batch, samples, 1))
        spectra, shape = y.reshape(batch, -1, bins, 2), signal.shape
        return spectra, lambda grad: pullback(grad.reshape(batch, -1, 2 * bins)).reshape(shape)

    return transform


@rule("LSTM", weights=(1, 2, 3, 4, 7))
def _lstm(
    from_input: Array,
    from_hidden: Array,
    biases: Array | None,
    sequence_lens: Array | None,
    peepholes: Array | None,
    *,
    direction: Literal["forward", "bidirectional"] = "forward",
    hidden_size: int = 0,
    input_forget: Literal[0] = 0,
    layout: Literal[0] = 0,
    output: int,
    outputs: int,
) -> Callable[..., Vjp]:
    for name, given in (("sequence_lens", sequence_lens), ("peepholes", peepholes)):
        if given is not None:
            raise UnsupportedError(f"input {name}")
    if output == 2:
        raise UnsupportedError("output Y_c")
    directions, _, size = from_hidden.shape
    bias = np.zeros((directions, 4 * size), from_input.dtype)
    if biases is not None:
        bias = biases.reshape(directions, 2, -1).sum(1)
    layers = list(zip(from_input.mT, bias, from_hidden.mT, strict=True))
    orders = (slice(None), slice(None, None, -1))[:directions]

    def run(x: Array, hidden: Array | None = None, cell: Array | None = None) -> Vjp:
        zeros = np.zeros((directions, x.shape[1], size), x.dtype)
        hidden, cell = (zeros if state is None else state for state in (hidden, cell))
        passes = [lstm(x[order], *layers[i], hidden[i], cell[i]) for i, order in enumerate(orders)]
        y = np.stack([passes[i][0][order] for i, order in enumerate(orders)], axis=1)
        pullbacks = [pullback for _, pullback in passes]

        def pull_sequence(grad: Array) -> Array:
            return np.sum([pullbacks[i](grad[o, i])[o] for i, o in enumerate(orders)], axis=0)

        if output == 0:
            return y, pull_sequence
        # Y_h: where each direction ends, in the [time x direction] rows.
        ends = np.array([(len(x) - 1) * directions, 1][:directions])
        rows, pull_rows = shapes.reshape(y, (-1, *y.shape[2:]))
        last, pull_last = shapes.gather(rows, ends)
        return last, lambda grad: pull_sequence(pull_rows(pull_last(grad)))

    return run

"""The ops that ggml cannot differentiate, written in ops that it can. `ggml.toml` describes them.

Signals are [time, channels], and weights are laid out as `gradcheck --export` writes them.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from voiceclone_cli.base.types import Array
from voiceclone_cli.checks.gap_matrix.builder import F32, FLOAT_BYTES, Builder, GgmlTensor

# The normal CDF is nearly sigmoid(x p(x^2)). These are p's coefficients, lowest power first: a
# minimax fit to GELU and its slope together. p stays above 1.5, so it is safe to divide by.
GELU_POLYNOMIAL = (
    1.5957721, 7.2661208e-2, -6.1017254e-5, -1.1209909e-4, 8.177389e-6, -2.8328525e-7, 4.032778e-9
)  # fmt: skip


def norm(g: Builder, x: GgmlTensor, channels: int, epsilon: float) -> GgmlTensor:
    """Layer norm, as the RMS norm of a centred row.

    It avoids MEAN, whose backward pass aborts if x is used again, and SUB, whose backward pass
    does not undo broadcasting.
    """
    return g.rms_norm(g.add(x, g.scale(g.sum_rows(x), -1 / channels)), epsilon)


def gelu(g: Builder, x: GgmlTensor) -> GgmlTensor:
    """x sigmoid(x p) = silu(x p) / p, and SILU has the backward pass that SIGMOID lacks."""
    *lower, highest = GELU_POLYNOMIAL
    square = g.sqr(x)
    p = g.add(g.scale(square, highest), np.array(lower.pop()))
    for coefficient in reversed(lower):
        p = g.add(g.mul(p, square), np.array(coefficient))
    return g.div(g.silu(g.mul(x, p)), p)


def prelu(g: Builder, x: GgmlTensor, slopes: Array) -> GgmlTensor:
    """With one slope it is the leaky ReLU."""
    positive = g.relu(x)
    return g.add(positive, g.mul(g.sub(x, positive), slopes))


def tanh(g: Builder, x: GgmlTensor, frames: int, channels: int) -> GgmlTensor:
    """The difference of softmax(x, -x)'s two values. A quotient of EXPs would overflow."""
    signs = np.array([[1.0], [-1.0]])
    pairs = g.mul_mat(signs, g.reshape_2d(x, 1, frames * channels))  # [values, 2]
    return g.reshape_2d(g.mul_mat(signs.T, g.soft_max(pairs)), channels, frames)


def running_sum(g: Builder, x: GgmlTensor, length: int) -> GgmlTensor:
    """The cumulative sum along each row."""
    return g.mul_mat(np.tri(length), x)


def pad(g: Builder, x: GgmlTensor, frames: int, widths: tuple[int, int], mode: Any) -> GgmlTensor:
    """Along time. `mode` is "edge", "reflect", or "constant" for zeros."""
    copies = g.get_rows(x, np.pad(np.arange(frames), widths, mode))
    return g.mul(copies, np.pad(np.ones(frames), widths)[:, None]) if mode == "constant" else copies


def causal_depthwise(
    g: Builder, x: GgmlTensor, frames: int, weight: Array, dilation: int
) -> GgmlTensor:
    """`weight` is [channels, 1, taps]. Each tap scales a delayed copy of the signal."""
    taps = weight[:, 0, ::-1].T  # by delay
    y = g.mul(x, taps[0])
    for delay, tap in enumerate(taps[1:], start=1):
        delayed = g.get_rows(x, (np.arange(frames) - delay * dilation).clip(0))
        y = g.add(y, g.mul(delayed, tap))
    return y


def conv_transpose(
    g: Builder, x: GgmlTensor, frames: int, weight: Array, stride: int, padding: int
) -> GgmlTensor:
    """`weight` is [inputs, outputs, kernel]. Sample t stride + r needs only taps r, r + stride, ...

    So it is an ordinary convolution, whose output channels are the `stride` phases.
    """
    inputs, outputs, kernel = weight.shape
    taps = -(-kernel // stride)
    whole = np.pad(weight, [(0, 0), (0, 0), (0, taps * stride - kernel)])
    phases = whole.reshape(inputs, outputs, taps, stride)[:, :, ::-1].transpose(3, 1, 0, 2)
    phases = phases.reshape(stride * outputs, inputs, taps)

    # TRANSPOSE hands back a strided gradient, which most ops refuse. RESHAPE packs it again.
    channels_first = g.cont(g.transpose(g.reshape_2d(x, inputs, frames)))
    windows = g.im2col(phases, channels_first, 1, 0, taps - 1, 0, 1, 0, False, F32)
    y = g.mul_mat(phases.reshape(stride * outputs, -1), windows)  # [frames + taps - 1, phases]
    length, row = (frames - 1) * stride + kernel - 2 * padding, outputs * FLOAT_BYTES
    rows = g.reshape_2d(y, outputs, (frames + taps - 1) * stride)
    return g.view_2d(rows, outputs, length, row, padding * row)


def convnext(g: Builder, x: GgmlTensor, frames: int, block: Mapping[str, Any]) -> GgmlTensor:
    """`block` holds the weights and settings of a case of the `convnext` component."""

    def dense(x: GgmlTensor, name: str) -> GgmlTensor:
        return g.add(g.mul_mat(block[f"{name}.weight"].T, x), block[f"{name}.bias"])

    y = causal_depthwise(g, x, frames, block["depthwise.weight"], block["depthwise.dilation"])
    y = norm(g, g.add(y, block["depthwise.bias"]), len(block["gamma"]), block["norm.epsilon"])
    y = g.add(g.mul(y, block["norm.gain"]), block["norm.bias"])
    y = dense(gelu(g, dense(y, "expand")), "contract")
    return g.add(x, g.mul(y, block["gamma"]))

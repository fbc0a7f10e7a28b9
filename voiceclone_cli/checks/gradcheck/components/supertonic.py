"""Supertonic's vocoder, piece by piece and whole. No two sizes are equal, so no axes can swap."""

from functools import partial
from typing import Any

from voiceclone_cli.base.types import Array, Op
from voiceclone_cli.checks.gradcheck.case import Case, Cases, Draw, call, layer, separately
from voiceclone_cli.checks.gradcheck.layers import trace_supertonic
from voiceclone_cli.ops import activations, norms
from voiceclone_cli.ops.conv.layers import Conv, EdgeConv
from voiceclone_cli.ops.convnext import ConvNext
from voiceclone_cli.ops.fused.panel_layers import PanelFeedForward, PanelLinear
from voiceclone_cli.ops.fused.panels import PANEL
from voiceclone_cli.ops.gelu import gelu
from voiceclone_cli.ops.linear import FeedForward, Linear
from voiceclone_cli.ops.optimize import optimized
from voiceclone_cli.vocoders.supertonic.model import Denormalize, SupertonicVocoder, unpack_latent

Constants = dict[str, Any]

LATENT_CHANNELS, FACTOR, LATENT_FRAMES = 3, 2, 4
FRAMES = FACTOR * LATENT_FRAMES
WIDTH, INNER, FRAME_SAMPLES = 5, 7, 9
KERNEL, DILATIONS = 3, (1, 2, 4)
SLOPE, SCALE = 0.1, 1.7


def denorm_cases(draw: Draw) -> Cases:
    """Latent denormalisation: x deviation / scale + mean."""
    yield layer("denorm", Denormalize, draw(FRAMES, LATENT_CHANNELS), **_denorm_constants(draw))


def latent_unpack_cases(draw: Draw) -> Cases:
    """The permutation that upsamples the latent in time."""
    latent = draw(LATENT_CHANNELS * FACTOR, LATENT_FRAMES)
    yield call(unpack_latent, {"latent": latent}, "unpack", factor=FACTOR)


def conv1d_causal_cases(draw: Draw) -> Cases:
    """Causal convolution that repeats the first frame."""
    for label, frames in [("conv", FRAMES), ("one-frame", 1)]:
        x = draw(frames, WIDTH)
        yield layer(label, _causal, x, **_conv_constants(draw, INNER, WIDTH))


def depthwise_causal_cases(draw: Draw) -> Cases:
    """ConvNeXt's dilated, causal depthwise convolution."""
    for dilation in DILATIONS:
        constants = _depthwise_constants(draw, dilation)
        yield layer(f"dilation-{dilation}", _causal, draw(FRAMES, WIDTH), **constants)


def layer_norm_cases(draw: Draw) -> Cases:
    """Layer norm over channels."""
    yield layer("norm", norms.LayerNorm, draw(FRAMES, WIDTH), **_norm_constants(draw))


def gelu_cases(draw: Draw) -> Cases:
    """GELU in its erf form."""
    yield call(gelu, {"x": 2 * draw(FRAMES, INNER)})


def pointwise_cases(draw: Draw) -> Cases:
    """A 1x1 convolution, which is a dense layer."""
    yield layer("linear", Linear, draw(FRAMES, WIDTH), **_linear_constants(draw, WIDTH, INNER))


def panels_cases(draw: Draw) -> Cases:
    """Dense layers with their weights packed into panels."""
    x, expand = draw(KERNEL, PANEL), _linear_constants(draw, PANEL, 2 * PANEL)
    contract = Linear(**_linear_constants(draw, 2 * PANEL, PANEL))
    yield layer("linear", lambda **constants: PanelLinear(Linear(**constants)), x, **expand)
    constants = _joined({"expand": expand, "contract": vars(contract)})
    feed_forward = PanelFeedForward(FeedForward(Linear(**expand), contract))
    yield Case("feed-forward", feed_forward, {"x": x}, constants)


def convnext_cases(draw: Draw) -> Cases:
    """A whole ConvNeXt block, with one gamma per channel."""
    for dilation in DILATIONS:
        block, constants = _block(draw, dilation)
        x = {"x": draw(FRAMES, WIDTH)}
        yield Case(f"dilation-{dilation}", optimized(block), x, constants)
    yield Case("plain", block, x, constants)


def batch_norm_cases(draw: Draw) -> Cases:
    """Batch norm with stored statistics."""
    yield layer("norm", _stored_norm, draw(FRAMES, WIDTH), **_statistics(draw))


def leaky_relu_cases(draw: Draw) -> Cases:
    """Leaky ReLU, and PReLU with one slope or one per channel."""
    x = {"x": draw.nonzero(FRAMES, INNER)}
    yield call(activations.leaky_relu, x, "leaky", slope=SLOPE)
    yield call(activations.leaky_relu, x, "steep", slope=SCALE)
    yield call(activations.prelu, x, "one-slope", slopes=draw(1))
    yield call(activations.prelu, x, slopes=draw(INNER))


def vocoder_cases(draw: Draw) -> Cases:
    """Supertonic's whole vocoder, from latent to waveform."""
    blocks = [_block(draw, dilation) for dilation in DILATIONS]
    parts = {
        "denorm": _denorm_constants(draw),
        "embed": _conv_constants(draw, WIDTH, LATENT_CHANNELS),
        **{f"blocks.{i}": constants for i, (_, constants) in enumerate(blocks)},
        "batch_norm": _statistics(draw),
        "head": _conv_constants(draw, INNER, WIDTH),
        "to_samples": {"weight": draw.matrix(INNER, FRAME_SAMPLES)},
    }
    vocoder = SupertonicVocoder(
        factor=FACTOR,
        denormalize=Denormalize(**parts["denorm"]),
        embed=_causal(**parts["embed"]),
        blocks=tuple(block for block, _ in blocks),
        batch_norm=_stored_norm(**parts["batch_norm"]),
        head=_causal(**parts["head"]),
        slope=SLOPE,
        to_samples=Linear(**parts["to_samples"]),
    )
    latent = draw(LATENT_CHANNELS * FACTOR, LATENT_FRAMES)
    constants = _joined(parts) | {"factor": FACTOR, "slope": SLOPE}
    yield vocoder_case(vocoder, latent, constants)


def vocoder_case(plain: SupertonicVocoder, latent: Array, constants: Constants) -> Case:
    vocoder: SupertonicVocoder = optimized(plain)
    inputs, trace = {"latent": latent}, partial(trace_supertonic, plain, latent)
    return Case("chain", lambda x: separately(*vocoder.vjp(x), [0]), inputs, constants, trace)


def _causal(**constants: Any) -> EdgeConv:
    conv = Conv(**constants)
    return optimized(EdgeConv(conv, *conv.direct.reach))


def _stored_norm(**statistics: Any) -> Op:
    scale, shift = norms.batch_norm_affine(**statistics)
    return partial(norms.affine, scale=scale, shift=shift)


def _denorm_constants(draw: Draw) -> Constants:
    channels = LATENT_CHANNELS
    return {"scale": SCALE, "deviation": draw.positive(channels), "mean": draw(channels)}


def _conv_constants(draw: Draw, outputs: int, inputs: int) -> Constants:
    return {"weight": draw.kernel(outputs, inputs, KERNEL), "bias": draw(outputs)}


def _depthwise_constants(draw: Draw, dilation: int) -> Constants:
    return _conv_constants(draw, WIDTH, 1) | {"dilation": dilation, "groups": WIDTH}


def _linear_constants(draw: Draw, inputs: int, outputs: int) -> Constants:
    return {"weight": draw.matrix(inputs, outputs), "bias": draw(outputs)}


def _norm_constants(draw: Draw) -> Constants:
    return {"gain": draw.positive(WIDTH), "bias": draw(WIDTH), "epsilon": 1e-6}


def _statistics(draw: Draw) -> Constants:
    stored = {"mean": draw(WIDTH), "variance": draw.positive(WIDTH), "epsilon": 1e-5}
    return _norm_constants(draw) | stored


def _block(draw: Draw, dilation: int) -> tuple[ConvNext, Constants]:
    depthwise, norm = _depthwise_constants(draw, dilation), _norm_constants(draw)
    expand, contract = _linear_constants(draw, WIDTH, INNER), _linear_constants(draw, INNER, WIDTH)
    gamma, dense = draw.nonzero(WIDTH) / 2, (Linear(**expand), Linear(**contract))
    block = ConvNext(_causal(**depthwise), norms.LayerNorm(**norm), *dense, gamma)
    parts = {"depthwise": depthwise, "norm": norm, "expand": expand, "contract": contract}
    return block, _joined(parts) | {"gamma": gamma}


def _joined(parts: dict[str, Constants]) -> Constants:
    return {f"{name}.{key}": value for name, part in parts.items() for key, value in part.items()}

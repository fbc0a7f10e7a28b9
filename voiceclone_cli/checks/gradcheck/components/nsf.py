"""NSF-HiFiGAN, with either source. Weights are named as in its checkpoints."""

from functools import partial
from typing import Any

import numpy as np

from voiceclone_cli.base.types import Array
from voiceclone_cli.checks.gradcheck.case import Case, Cases, Draw, call, separately
from voiceclone_cli.checks.gradcheck.layers import trace_nsf
from voiceclone_cli.ops.linear import Linear
from voiceclone_cli.ops.optimize import optimized
from voiceclone_cli.vocoders.nsf.assembly import SINE_STAGE, assemble, same_conv
from voiceclone_cli.vocoders.nsf.files import NsfFile
from voiceclone_cli.vocoders.nsf.generator import MRF, ResBlock
from voiceclone_cli.vocoders.nsf.model import NsfHifigan
from voiceclone_cli.vocoders.nsf.optimize import LaneMRF
from voiceclone_cli.vocoders.nsf.settings import NsfSettings
from voiceclone_cli.vocoders.nsf.source import HarmonicSource, SineSource

FRAMES, BINS, WIDTH, HARMONICS = 5, 6, 16, 9
RATES, KERNELS, DILATIONS = [4, 2, 2], (3, 5), [1, 3]
# The toy's frames last 4 ms, so that f0 moves the phase as much as in a real model.
SAMPLE_RATE = 4000
UNVOICED = -1.0  # voicing switches at 0 Hz itself


def resblock_cases(draw: Draw) -> Cases:
    """HiFi-GAN's residual block, at dilations 1, 3 and 5."""
    dilations, channels = [1, 3, 5], 4
    for kernel in (3, 7):
        weights = _block_weights(draw, "", channels, kernel, len(dilations))
        arrays = iter(weights.values())  # a weight and a bias for each of convs1, then of convs2
        convs = tuple(same_conv(next(arrays), next(arrays), d) for d in (*dilations, 1, 1, 1))
        block = ResBlock(convs[:3], convs[3:])
        x, constants = {"x": draw(12, channels)}, weights | {"dilations": dilations}
        yield Case(
            f"kernel-{kernel}", LaneMRF.of(optimized(MRF((block,))), block.reach), x, constants
        )
    yield Case("plain", block, x, constants)


def sine_source_cases(draw: Draw) -> Cases:
    """PC-NSF-HiFiGAN's gliding sine, from f0."""

    def source(f0: Array, hop: int, rate: float, start: int, stop: int) -> Any:
        return SineSource(hop, rate)(f0, slice(start, stop))

    f0 = {"f0": draw.between(80, 600, 86)}
    yield call(source, f0, "whole", hop=64, rate=5512.5, start=0, stop=86)
    yield call(source, f0, "chunk", hop=64, rate=5512.5, start=30, stop=50)


def harmonic_source_cases(draw: Draw) -> Cases:
    """The older NSF-HiFiGAN's nine harmonics and noise."""

    def source(
        f0: Array, hop: int, rate: float, weight: Array, bias: Array, **randomness: Any
    ) -> Any:
        return HarmonicSource(hop, rate, Linear(weight, bias))(f0, **randomness)

    f0, hop = draw.between(80, 600, 8), 512
    f0[3:5] = UNVOICED
    mixer: dict[str, Any] = {"weight": draw(HARMONICS, 1), "bias": draw(1) / 4}
    yield call(source, {"f0": f0}, hop=hop, rate=44100, **mixer, **_randomness(draw, len(f0) * hop))


def nsf_hifigan_cases(draw: Draw) -> Cases:
    """The whole generator, from mel and f0, with each source."""
    for label, has_sine in [("sine", True), ("harmonic", False)]:
        vocoder, constants = toy_vocoder(draw, has_sine)
        randomness = {} if has_sine else _randomness(draw, FRAMES * vocoder.hop)
        inputs = {"mel": draw(FRAMES, BINS), "f0": draw.between(80, 200, FRAMES)}
        yield generator_case(label, vocoder, inputs, randomness, constants)


def generator_case(
    label: str,
    vocoder: NsfHifigan,
    inputs: dict[str, Array],
    randomness: dict[str, Any],
    constants: dict[str, Any],
) -> Case:
    def op(mel: Array, f0: Array) -> Any:
        return separately(*vocoder.vjp(mel, f0, **randomness), [0, 1])

    trace = partial(trace_nsf, vocoder, inputs | randomness)
    return Case(label, op, inputs, constants | randomness, trace)


def toy_vocoder(draw: Draw, has_sine: bool) -> tuple[NsfHifigan, dict[str, Any]]:
    """A generator built as a loaded one is, and the weights and settings that it was built of."""
    weights, channels = _layer(draw, "conv_pre", WIDTH, BINS, 7), WIDTH
    for stage, rate in enumerate(RATES):
        channels //= 2
        weights[f"ups.{stage}.weight"] = draw(2 * channels, channels, 2 * rate) / channels**0.5 / 2
        weights[f"ups.{stage}.bias"] = draw(channels) / 4
        if not has_sine:
            stride = int(np.prod(RATES[stage + 1 :]))
            taps = 2 * stride if stride > 1 else 1
            weights |= _layer(draw, f"noise_convs.{stage}", channels, 1, taps)
        elif stage == SINE_STAGE:
            weights |= _layer(draw, "source_conv", channels, 1, 1)
        for index, kernel in enumerate(KERNELS, start=stage * len(KERNELS)):
            weights |= _block_weights(draw, f"resblocks.{index}.", channels, kernel, len(DILATIONS))
    weights |= _layer(draw, "conv_post", 1, channels, 7)
    weights["conv_post.weight"] /= 4  # keeps the last tanh off its flat ends
    if not has_sine:
        weights["m_source.l_linear.weight"] = draw(1, HARMONICS)
        weights["m_source.l_linear.bias"] = draw(1) / 4

    settings: dict[str, Any] = {
        "sampling_rate": SAMPLE_RATE,
        "hop_size": int(np.prod(RATES)),
        "num_mels": BINS,
        "upsample_rates": RATES,
        "resblock_dilation_sizes": [DILATIONS] * len(KERNELS),
        "mini_nsf": has_sine,
    }
    file = NsfFile("the toy NSF-HiFiGAN", weights, NsfSettings(**settings), None)
    return assemble(file, np.float64, None, optimize=True), weights | settings


def _randomness(draw: Draw, samples: int) -> dict[str, Array]:
    return {"phases": draw.between(0, 1, HARMONICS), "noise": draw(samples, HARMONICS)}


def _layer(draw: Draw, name: str, *shape: int) -> dict[str, Array]:
    return {f"{name}.weight": draw.kernel(*shape), f"{name}.bias": draw(shape[0]) / 4}


def _block_weights(
    draw: Draw, prefix: str, channels: int, kernel: int, steps: int
) -> dict[str, Array]:
    weights: dict[str, Array] = {}
    for convs in ("convs1", "convs2"):
        for step in range(steps):
            weights |= _layer(draw, f"{prefix}{convs}.{step}", channels, channels, kernel)
    return weights

"""From a file's named tensors to an NSF-HiFiGAN, sized by the weights and then by the config."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from voiceclone_cli.audio.features.mel import OPENVPI, MelFormat
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.remedies import give
from voiceclone_cli.base.types import Array
from voiceclone_cli.ops.conv.layers import Conv, ConvTranspose
from voiceclone_cli.ops.linear import Linear
from voiceclone_cli.vocoders.nsf.files import NsfFile
from voiceclone_cli.vocoders.nsf.generator import MRF, Generator, ResBlock, Stage
from voiceclone_cli.vocoders.nsf.model import NsfHifigan
from voiceclone_cli.vocoders.nsf.optimize import optimized_generator
from voiceclone_cli.vocoders.nsf.source import HarmonicSource, SineSource

Weights = tuple[Array, Array]  # a layer's weight, in PyTorch's layout, and its bias

DILATIONS = (1, 3, 5)  # of every release; a checkpoint does not record them
SINE_STAGE = 1  # the one stage that takes PC-NSF-HiFiGAN's sine
MAX_HOP = 4096

# PyTorch's two spellings of weight norm: the names of the gain, and of the direction.
_WEIGHT_NORMS = (
    ("weight_g", "weight_v"),
    ("parametrizations.weight.original0", "parametrizations.weight.original1"),
)


def fold_weight_norm(gain: Array, direction: Array) -> Array:
    weight = direction.astype(np.float64)
    weight *= gain / np.sqrt(np.einsum("ijk,ijk->i", weight, weight))[:, None, None]
    return weight


def same_conv(weight: Array, bias: Array, dilation: int = 1) -> Conv:
    return Conv(weight, bias, dilation=dilation, padding=dilation * (weight.shape[2] - 1) // 2)


def assemble(file: NsfFile, dtype: DTypeLike, threads: int | None, optimize: bool) -> NsfHifigan:
    layers = _Layers(file, dtype)
    has_sine, rates = _has_sine(layers), _rates(layers)
    pre = layers.read("conv_pre", (None, None, None))
    form = _mel_format(file, bins=pre[0].shape[1], hop=math.prod(rates))

    stages, channels = [], len(pre[0])
    for index, rate in enumerate(rates):
        weight, bias = layers.read(f"ups.{index}", (channels, None, None), outputs_axis=1)
        ups = ConvTranspose(weight, bias, stride=rate, padding=(weight.shape[2] - rate) // 2)
        channels, source_conv = len(bias), None
        if not has_sine:
            stride = math.prod(rates[index + 1 :])  # the source's samples to one of this stage's
            kernel = 2 * stride if stride > 1 else 1
            weight, bias = layers.read(f"noise_convs.{index}", (channels, 1, kernel))
            source_conv = Conv(weight, bias, stride=stride, padding=stride // 2)
        elif index == SINE_STAGE:
            source_conv = Conv(*layers.read("source_conv", (channels, 1, 1)))
        stages.append(Stage(ups, source_conv, _mrf(layers, index, len(rates), channels)))
    post = layers.read("conv_post", (1, channels, None))

    source: SineSource | HarmonicSource
    if has_sine:
        hop = math.prod(rates[: SINE_STAGE + 1])
        source = SineSource(hop, form.sample_rate * hop / form.hop)
    else:
        weight, bias = layers.read("m_source.l_linear", (1, None))
        source = HarmonicSource(form.hop, form.sample_rate, Linear(weight.T, bias))
    generator = Generator(same_conv(*pre), tuple(stages), same_conv(*post))
    generator = optimized_generator(generator) if optimize else generator
    follows_f0 = has_sine and file.settings.pc_aug is not False
    return NsfHifigan(source, generator, form, follows_f0, file.settings.noise_sigma or 0, threads)


class _Layers:
    """A file's layers, with weight norm folded in and each shape checked."""

    def __init__(self, file: NsfFile, dtype: DTypeLike) -> None:
        self.file, self.dtype = file, dtype

    def has(self, name: str) -> bool:
        return f"{name}.bias" in self.file.tensors

    def count(self, pattern: str) -> int:
        return next(index for index in itertools.count() if not self.has(pattern.format(index)))

    def read(self, name: str, shape: Sequence[int | None], outputs_axis: int = 0) -> Weights:
        """None in `shape` allows any size."""
        with np.errstate(all="ignore"):
            weight = self.weight(name).astype(self.dtype)
            bias = self._tensor(f"{name}.bias").astype(self.dtype)
        fits = (
            weight.ndim == len(shape)
            and all(
                wanted in (None, size) for wanted, size in zip(shape, weight.shape, strict=True)
            )
            and bias.shape == (weight.shape[outputs_axis],)
        )
        centred = name.startswith(("conv_", "resblocks"))  # these need an odd kernel
        if not fits or not weight.size or (centred and weight.shape[-1] % 2 == 0):
            raise self.fault(
                f"'{name}' has shape {list(weight.shape)}, which does not fit the rest"
            )
        if not (np.isfinite(weight).all() and np.isfinite(bias).all()):
            raise self.fault(f"'{name}' holds NaN or infinite weights")
        return weight, bias

    def weight(self, name: str) -> Array:
        for gain_name, direction_name in _WEIGHT_NORMS:
            if f"{name}.{direction_name}" in self.file.tensors:
                direction = self._tensor(f"{name}.{direction_name}")
                gain = self._tensor(f"{name}.{gain_name}")
                if direction.ndim != 3 or gain.size != len(direction):
                    raise self.fault(f"the weight norm of '{name}' has the wrong shape")
                with np.errstate(all="ignore"):
                    return fold_weight_norm(gain.reshape(-1, 1, 1), direction)
        return self._tensor(f"{name}.weight")

    def fault(self, cause: str) -> InputError:
        return InputError(
            f"{self.file.label} is not a whole NSF-HiFiGAN: {cause}. Download the model again."
        )

    def _tensor(self, name: str) -> Array:
        tensor = self.file.tensors.get(name)
        if tensor is None or tensor.dtype.kind != "f" or not tensor.ndim:
            raise self.fault(f"it has no floating-point '{name}'")
        return tensor


def _has_sine(layers: _Layers) -> bool:
    has_sine, file = layers.has("source_conv"), layers.file
    if not has_sine and not layers.has("noise_convs.0"):
        raise InputError(
            f"{file.label} is a plain HiFi-GAN, which has no pitch source. Give an NSF-HiFiGAN.",
            give("model", "source-filter", to="use the built-in vocoder"),
        )
    if file.settings.mini_nsf not in (None, has_sine):
        kind = "a PC-NSF-HiFiGAN" if has_sine else "an older NSF-HiFiGAN"
        notify(
            "left out",
            f"{file.settings_label} describes another kind of model than {file.label}, which is"
            f" {kind}. Going by the weights.",
        )
    return has_sine


def _rates(layers: _Layers) -> list[int]:
    kernels = [layers.weight(f"ups.{i}").shape[-1] for i in range(layers.count("ups.{}"))]
    if len(kernels) <= SINE_STAGE:
        raise layers.fault(f"it has no 'ups.{len(kernels)}'")
    rates = layers.file.settings.upsample_rates or [kernel // 2 for kernel in kernels]
    if (
        len(rates) != len(kernels)
        or math.prod(rates) > MAX_HOP
        or any(not 2 <= r <= k or (k - r) % 2 for r, k in zip(rates, kernels, strict=True))
        or (not layers.has("source_conv") and rates[-1] % 2)
    ):
        raise _mismatch(layers.file, f"upsampling by {rates} cannot use its kernels, {kernels}")
    return rates


def _mrf(layers: _Layers, stage: int, stages: int, channels: int) -> MRF:
    each, left_over = divmod(layers.count("resblocks.{}.convs1.0"), stages)
    if not each or left_over:
        raise layers.fault("its residual blocks are missing, or are not HiFi-GAN's type 1")
    all_dilations = layers.file.settings.resblock_dilation_sizes or [list(DILATIONS)] * each
    if len(all_dilations) != each:
        raise _mismatch(layers.file, f"it has {each} residual blocks a stage")

    blocks = []
    for index, dilations in enumerate(all_dilations, start=stage * each):
        name = f"resblocks.{index}"
        steps = layers.count(name + ".convs1.{}")
        if steps != len(dilations):
            raise _mismatch(layers.file, f"'{name}' has {steps} steps, not {len(dilations)}")
        convs1, convs2 = (
            [layers.read(f"{name}.{convs}.{i}", (channels, channels, None)) for i in range(steps)]
            for convs in ("convs1", "convs2")
        )
        dilated = (same_conv(*weights, d) for weights, d in zip(convs1, dilations, strict=True))
        blocks.append(ResBlock(tuple(dilated), tuple(same_conv(*weights) for weights in convs2)))
    return MRF(tuple(blocks))


def _mel_format(file: NsfFile, bins: int, hop: int) -> MelFormat:
    settings = file.settings
    stated = {
        "sample_rate": settings.sampling_rate,
        "hop": settings.hop_size,
        "fft_size": settings.n_fft,
        "window": settings.win_size or settings.n_fft,
        "bins": settings.num_mels,
        "low_hz": settings.fmin,
        "high_hz": settings.fmax,
    }
    given: dict[str, Any] = {key: value for key, value in stated.items() if value is not None}
    form = replace(OPENVPI, **given)
    if (form.bins, form.hop) != (bins, hop):
        raise _mismatch(
            file, f"it has {bins} mel bins and a hop of {hop}, not {form.bins} and {form.hop}"
        )
    if not (hop <= form.window <= form.fft_size and form.low_hz + 1 < form.high_hz):
        raise _mismatch(file, "its window, FFT size and frequency range contradict each other")
    return form


def _mismatch(file: NsfFile, cause: str) -> InputError:
    return InputError(
        f"{file.label} does not match {file.settings_label or 'the released models'}: {cause}. Put"
        " the model's own config.json beside it."
    )

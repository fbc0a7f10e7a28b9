"""A Supertonic release in miniature, with random weights, for checks that need no download.

It buzzes instead of speaking. The buzz is about as loud as speech and the style sets its spectrum,
so that enrollment has something to fit.
"""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto

from voiceclone_cli.base.types import Array
from voiceclone_cli.checks.miniatures.graph_builder import GraphBuilder, Shape
from voiceclone_cli.ops.norms import unit_length
from voiceclone_cli.tts.supertonic.voice_file import STYLE_SHAPES, style_entries

# The released sizes, at the graphs' boundaries.
_TTS_VERSIONS = {1: "v1.5.0", 2: "v1.6.0", 3: "v1.7.3"}
_SAMPLE_RATE = 44_100
_FRAME_SAMPLES = 512
_FRAME_CHANNELS = 24
_PACKED_FRAMES = 6  # vocoder frames in one latent frame
_LATENT_CHANNELS = _FRAME_CHANNELS * _PACKED_FRAMES
_LATENT_SCALE = 0.25
_, _STYLE_ROWS, _STYLE_WIDTH = STYLE_SHAPES["style_ttl"]
_TEXT_WIDTH = 256
_PRESET_COSINE = 0.87

# The narrow sizes inside.
_CHARACTERS = "".join(map(chr, range(32, 127)))
_WIDTH = 32
_INNER_WIDTH = 48
_DILATIONS = (1, 2, 4)

_CHARACTERS_PER_SECOND = 15.0
_STYLE_GAIN = 6.0  # lets a preset's small share of difference outweigh the text and the noise
_OUTPUT_GAIN = 0.3  # gives an RMS of about 0.07

_SHAPES: dict[str, Shape] = {
    "text_ids": ("batch_size", "text_length"),
    "text_mask": ("batch_size", 1, "text_length"),
    "text_emb": ("batch_size", _TEXT_WIDTH, "text_length"),
    "latent": ("batch_size", _LATENT_CHANNELS, "latent_length"),
    "noisy_latent": ("batch_size", _LATENT_CHANNELS, "latent_length"),
    "denoised_latent": ("batch_size", _LATENT_CHANNELS, "latent_length"),
    "latent_mask": ("batch_size", 1, "latent_length"),
    "current_step": ("batch_size",),
    "total_step": ("batch_size",),
    "duration": ("batch_size",),
    "wav_tts": ("batch_size", "wav_length"),
    **{name: ("batch_size", *shape[1:]) for name, shape in STYLE_SHAPES.items()},
}


def build_tiny_supertonic(folder: Path, version: int = 3, seed: int = 0) -> Path:
    """Write the four graphs, their settings and four presets into `folder`, and return it."""
    rng = np.random.default_rng([seed, version])
    graphs, presets = folder / "onnx", folder / "voice_styles"
    graphs.mkdir(parents=True, exist_ok=True)
    presets.mkdir(exist_ok=True)

    common = {key: unit_length(rng.standard_normal(size))[0] for key, size in STYLE_SHAPES.items()}
    for preset in ("F1", "F2", "M1", "M2"):
        voice = {name: _variation(rng, style) for name, style in common.items()}
        (presets / f"{preset}.json").write_text(json.dumps(style_entries(voice)))

    for name, build, output in [
        ("duration_predictor", _duration_predictor, "duration"),
        ("text_encoder", _text_encoder, "text_emb"),
        ("vector_estimator", _vector_estimator, "denoised_latent"),
        ("vocoder", _vocoder, "wav_tts"),
    ]:
        net = _Network(rng, common["style_ttl"])
        build(net)
        net.save(graphs / f"{name}.onnx", output, _SHAPES[output])

    settings = {
        "tts_version": _TTS_VERSIONS[version],
        "ae": {"sample_rate": _SAMPLE_RATE, "base_chunk_size": _FRAME_SAMPLES},
        "ttl": {"chunk_compress_factor": _PACKED_FRAMES, "latent_dim": _FRAME_CHANNELS},
    }
    (graphs / "tts.json").write_text(json.dumps(settings))
    (graphs / "unicode_indexer.json").write_text(json.dumps(_indexer(version)))
    return folder


class _Network(GraphBuilder):
    """Layers with random weights. Convolutions take [B, C, T], and the others [B, T, C]."""

    def __init__(self, rng: np.random.Generator, common_style: Array) -> None:
        super().__init__()
        self.rng = rng
        self._common_style = common_style

    def inputs(self, *names: str) -> list[str]:
        kinds = {"text_ids": TensorProto.INT64}
        return [
            self.input(name, _SHAPES[name], kinds.get(name, TensorProto.FLOAT)) for name in names
        ]

    def near(self, value: float, *shape: int) -> Array:
        return self.rng.normal(value, 0.1, shape)

    def matrix(self, rows: int, columns: int) -> Array:
        return self.rng.normal(0, rows**-0.5, (rows, columns))

    def swap(self, x: str, scope: str = "") -> str:
        return self(f"{scope}Transpose", x, perm=[0, 2, 1])

    def layer_norm(self, x: str, width: int, scope: str = "") -> str:
        scale, shift = self.near(1, width), self.near(0, width)
        return self(f"{scope}LayerNormalization", x, scale, shift, axis=-1, epsilon=1e-6)

    def conv(
        self, scope: str, x: str, shape: tuple[int, int, int], dilation: int = 1, groups: int = 1
    ) -> str:
        """Causal, by repeating the first frame. `shape` is the weight's."""
        outputs, inputs, kernel = shape
        if kernel > 1:
            x = self(f"{scope}/Pad", x, [0, 0, dilation * (kernel - 1), 0, 0, 0], mode="edge")
            scope += "/net"
        weight = self.rng.normal(0, (inputs * kernel) ** -0.5, shape)
        geometry: dict[str, Any] = {
            "dilations": [dilation],
            "kernel_shape": [kernel],
            "pads": [0, 0],
        }
        return self(f"{scope}/Conv", x, weight, self.near(0, outputs), group=groups, **geometry)

    def style_attention(self, x: str, style: str, width: int) -> str:
        """The keys are constants, and only the values come from the style."""
        weight = self.rng.normal(0, _STYLE_GAIN, (_STYLE_WIDTH, width))
        bias = -self._common_style[0].mean(axis=0) @ weight  # removes what all presets share
        values = self("Add", self("MatMul", style, weight), bias)
        scores = self("Div", self("MatMul", x, self.matrix(width, _STYLE_ROWS)), 4.0)
        return self("MatMul", self("Softmax", scores, axis=-1), values)


def _duration_predictor(net: _Network) -> None:
    ids, style, mask = net.inputs("text_ids", "style_dp", "text_mask")
    size = math.prod(STYLE_SHAPES["style_dp"])
    seconds_each = net.near(1, len(_CHARACTERS), 1) / _CHARACTERS_PER_SECOND
    seconds = net("MatMul", mask, net("Gather", seconds_each, ids))
    x = net("Reshape", style, [-1, size])
    x = net("Gemm", x, net.matrix(size, _WIDTH), net.near(0, _WIDTH))
    x = net("Gemm", net("PRelu", x, [0.25]), net.matrix(_WIDTH, 1) / 2, [0.0])
    net("Mul", net("Squeeze", seconds, [1, 2]), net("Squeeze", net("Exp", x), [1]))


def _text_encoder(net: _Network) -> None:
    ids, style, mask = net.inputs("text_ids", "style_ttl", "text_mask")
    x = net("Gather", net.rng.standard_normal((len(_CHARACTERS), _WIDTH)), ids)
    x = net("Add", x, net.style_attention(x, style, _WIDTH))
    x = net.layer_norm(net("MatMul", x, net.matrix(_WIDTH, _TEXT_WIDTH)), _TEXT_WIDTH)
    net("Mul", net.swap(x), mask)


def _vector_estimator(net: _Network) -> None:
    latent, text, style = net.inputs("noisy_latent", "text_emb", "style_ttl")
    latent_mask, text_mask = net.inputs("latent_mask", "text_mask")
    step, steps = (net("Reshape", n, [-1, 1, 1]) for n in net.inputs("current_step", "total_step"))
    time = net("Div", step, steps)

    x = net("MatMul", net.swap(latent), net.matrix(_LATENT_CHANNELS, _WIDTH))
    x = net("Add", x, net("Sin", net("Mul", time, net.near(0, _WIDTH))))
    scores = net("MatMul", net("MatMul", x, net.matrix(_WIDTH, _TEXT_WIDTH)), text)
    scores = net("Where", net("Equal", text_mask, 0.0), -1e4, net("Div", scores, 16.0))
    values = net("MatMul", net.swap(text), net.matrix(_TEXT_WIDTH, _WIDTH))
    x = net("Add", x, net("MatMul", net("Softmax", scores, axis=-1), values))
    x = net.layer_norm(net("Add", x, net.style_attention(x, style, _WIDTH)), _WIDTH)

    # The frames packed together are alike, so that the style holds steady over time.
    weight = np.eye(_WIDTH, _FRAME_CHANNELS).repeat(_PACKED_FRAMES, axis=1)
    weight += 0.3 * net.matrix(_WIDTH, _LATENT_CHANNELS)
    goal = net.swap(net("MatMul", x, _LATENT_SCALE * weight))
    velocity = net("Div", net("Sub", goal, latent), net("Sub", 1.0, time))  # arrives at time 1
    net("Mul", net("Add", latent, net("Div", velocity, steps)), latent_mask)


def _vocoder(net: _Network) -> None:
    (latent,) = net.inputs("latent")
    x = net("Div", latent, _LATENT_SCALE)
    shape = net("Shape", x)
    batch, length = (net("Unsqueeze", net("Gather", shape, axis, axis=0), [0]) for axis in (0, 2))
    x = net("Reshape", x, net("Concat", batch, [-1], [_PACKED_FRAMES], length, axis=0))
    x = net("Transpose", x, perm=[0, 1, 3, 2])
    x = net("Reshape", x, net("Concat", batch, [_FRAME_CHANNELS], [-1], axis=0))
    x = net("Mul", x, net.near(1, 1, _FRAME_CHANNELS, 1))
    x = net("Add", x, net.near(0, 1, _FRAME_CHANNELS, 1))

    x = net.conv("decoder/embed", x, (_WIDTH, _FRAME_CHANNELS, 7))
    for index, dilation in enumerate(_DILATIONS):
        x = _convnext_block(net, f"decoder/convnext.{index}", x, dilation)
    statistics = [net.near(value, _WIDTH) for value in (1, 0, 0, 1)]  # scale, shift, mean, variance
    x = net("decoder/final_norm/BatchNormalization", x, *statistics, epsilon=1e-5)

    x = net.conv("decoder/head/layer1", x, (_INNER_WIDTH, _WIDTH, 3))
    x = net("decoder/head/act/PRelu", x, [[0.1]])
    x = net("decoder/head/layer2/Conv", x, _band_waveforms(net.rng)[..., None], kernel_shape=[1])
    net("Reshape", net.swap(x, "decoder/head/"), net("Concat", batch, [-1], axis=0))


def _convnext_block(net: _Network, scope: str, x: str, dilation: int) -> str:
    y = net.conv(f"{scope}/dwconv", x, (_WIDTH, 1, 7), dilation, groups=_WIDTH)
    y = net.layer_norm(net.swap(y, f"{scope}/norm/"), _WIDTH, f"{scope}/norm/norm/")
    y = net.conv(f"{scope}/pwconv1", net.swap(y, f"{scope}/norm/"), (_INNER_WIDTH, _WIDTH, 1))
    erf = net(f"{scope}/act/Erf", net(f"{scope}/act/Div", y, math.sqrt(2)))
    y = net(f"{scope}/act/Mul", y, net(f"{scope}/act/Add", erf, 1.0))
    y = net.conv(f"{scope}/pwconv2", net(f"{scope}/act/Mul", y, 0.5), (_WIDTH, _INNER_WIDTH, 1))
    return net(f"{scope}/Add", x, net(f"{scope}/Mul", net.near(0.3, 1, _WIDTH, 1), y))


def _band_waveforms(rng: np.random.Generator) -> Array:
    """[samples, channels]: a frame of sound in one band for each channel, which sets its level."""
    hertz = np.fft.rfftfreq(_FRAME_SAMPLES, 1 / _SAMPLE_RATE)[:, None]
    centres = np.geomspace(1_100, 10_000, _INNER_WIDTH) - 1_000  # roughly even in mels
    bands = np.exp(-(((hertz - centres) / (50 + 0.05 * centres)) ** 2))
    waveforms = np.fft.irfft(bands * np.exp(2j * np.pi * rng.random(bands.shape)), axis=0)
    return _OUTPUT_GAIN * np.linalg.qr(waveforms).Q  # orthogonal, so that no bands cancel


def _variation(rng: np.random.Generator, common: Array) -> Array:
    """A preset. Half of its difference is the same in every row, and so survives attention."""
    own, _ = unit_length(rng.standard_normal(common.shape) + rng.standard_normal(common.shape[-1]))
    return unit_length(math.sqrt(_PRESET_COSINE) * common + math.sqrt(1 - _PRESET_COSINE) * own)[0]


def _indexer(version: int) -> list[int]:
    indexer = [-1] * 0x10000
    for index, character in enumerate(_CHARACTERS):
        if version > 1 or character not in "</>":  # version 1 has no language tags
            indexer[ord(character)] = index
    return indexer

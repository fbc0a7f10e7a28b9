"""A Kokoro release in miniature, for checks that need no download.

It is a channel vocoder behind the real export's inputs and inner tensors. Each phoneme has a random
spectrum, which the timbre colours through AdaIN's dense layers. So its speech has no words, but it
can be aligned with its text and enrolled from. It has no iSTFTNet: onnxruntime plays all of it.
"""

import json
import string
from pathlib import Path

import numpy as np
from onnx import TensorProto

from voiceclone_cli.base.types import Array
from voiceclone_cli.checks.miniatures.graph_builder import GraphBuilder
from voiceclone_cli.tts.kokoro import graph_names as names
from voiceclone_cli.tts.kokoro.style import COLUMNS, SAMPLE_RATE, SAMPLES_PER_DURATION

# What the first four numbers of a style's prosody half set. Each is the logarithm of a factor.
PITCH, PITCH_RANGE, SLOWNESS, VOWEL_LENGTH = range(4)

_PRESET_HERTZ = {"af_heart": 200, "am_adam": 120, "bf_emma": 180, "bm_george": 135, "ef_dora": 190}
_MIDDLE_HERTZ = 160
_MELODY_DEPTH, _MELODY_RATE = 0.15, 0.07  # in ln(hertz), and in radians for each step of the pitch
_SPEECH_ENERGY, _SILENT_ENERGY = 5.0, -9.0  # as the real model has them
_HOP = SAMPLES_PER_DURATION // 2  # samples for each step of the pitch and the energy
_BANDS, _TAPS = 16, 129

_PAUSES = '$;:,.!?—…"()“”'  # the first is the mark at each end of a text
_VOWELS = "AIOQWYaeiouyæøœɐɑɒɔəɚɛɜɪʊʌᵊᵻ"
_VOICELESS = "fhkpstxçʃʧθ"
_SHORT = " ˈˌː\u0303"
_IPA = "".join(map(chr, range(0x250, 0x2B9))) + "ðŋβχ"
_SYMBOLS = list(
    dict.fromkeys(_PAUSES + _VOWELS + _VOICELESS + _SHORT + string.ascii_letters + _IPA)
)


def build_tiny_kokoro(folder: Path) -> Path:
    """Write the graph, its tokenizer and five presets into `folder`, and return it."""
    rng = np.random.default_rng(0)
    for part in ("onnx", "voices"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    vocabulary = {symbol: index for index, symbol in enumerate(_SYMBOLS)}
    (folder / "tokenizer.json").write_text(json.dumps({"model": {"vocab": vocabulary}}))

    for preset, hertz in _PRESET_HERTZ.items():
        style = rng.normal(0, 0.2, 256) + rng.normal(0, 0.002, (510, 256))
        prosody = style[:, COLUMNS["prosody"]]
        prosody[:, :4] = 0
        prosody[:, PITCH] = np.log(hertz / _MIDDLE_HERTZ)
        style.astype("<f4").tofile(folder / "voices" / f"{preset}.bin")

    g = GraphBuilder()
    ids = g.input("input_ids", (1, "sequence_length"), TensorProto.INT64)
    styles = g.input("style", (1, 256))
    for name, columns in (names.TIMBRE, COLUMNS["timbre"]), (names.PROSODY, COLUMNS["prosody"]):
        g("Slice", styles, [columns.start], [columns.stop], [1], output=name)
    _encoder(g, rng, ids, g.input("speed", (1,)))
    _source(g)
    _decoder(g, rng)
    g.save(folder / "onnx" / "model.onnx", names.WAVEFORM, (1, "num_samples"))
    return folder


def _encoder(g: GraphBuilder, rng: np.random.Generator, ids: str, speed: str) -> None:
    """The text and the prosody to durations, and to frames of phonemes, pitch and energy."""
    pause, vowel, voiceless, short = (
        np.isin(_SYMBOLS, list(kind)) for kind in (_PAUSES, _VOWELS, _VOICELESS, _SHORT)
    )

    def factor(control: int) -> str:
        return g("Exp", g("Slice", names.PROSODY, [control], [control + 1], [1]))

    usual = np.select([pause, vowel, short], [10, 3.4, 1.3], 2.4) * rng.uniform(
        0.8, 1.2, len(pause)
    )
    lengthened = g("Mul", g("Gather", 1.0 * vowel, ids), g("Sub", factor(VOWEL_LENGTH), 1.0))
    lengths = g("Mul", g("Gather", usual, ids), g("Add", lengthened, 1.0))
    g("Div", g("Mul", lengths, factor(SLOWNESS)), speed, output=names.DURATIONS)

    whole = g("Transpose", g("Clip", g("Round", names.DURATIONS), 1.0))  # [tokens, 1]
    ends, total = g("CumSum", whole, 0), g("ReduceSum", whole, keepdims=0)
    frames = g("Range", 0.0, total, 1.0)
    within = g("And", g("GreaterOrEqual", frames, g("Sub", ends, whole)), g("Less", frames, ends))
    alignment = g("Cast", within, to=TensorProto.FLOAT)  # [tokens, frames]

    def framed(table: Array, output: str = "") -> str:
        """A table [symbols, channels] to its rows for the text, as [1, channels, frames]."""
        rows = g("Transpose", g("Gather", table, ids), perm=[0, 2, 1])
        return g("MatMul", rows, alignment, output=output)

    def curve(values: Array) -> str:
        return g("Squeeze", _stretched(g, framed(values[:, None]), 2, "nearest"), [1])

    spectra = rng.normal(0, 0.7, (len(_SYMBOLS), _BANDS))
    spectra[:, :4] *= 0.3  # the first harmonics stay, for the pitch to be heard
    framed(spectra + np.outer(voiceless, np.linspace(-2, 0, _BANDS)), names.PHONEMES)

    steps = g("Range", 0.0, g("Mul", total, 2.0), 1.0)
    melody = g("Mul", g("Sin", g("Mul", steps, _MELODY_RATE)), _MELODY_DEPTH)
    pitch = g("Mul", g("Exp", g("Mul", melody, factor(PITCH_RANGE))), factor(PITCH))
    g("Mul", pitch, curve(np.where(pause | voiceless, 0.0, _MIDDLE_HERTZ)), output=names.PITCH)
    energy = np.select([pause, vowel], [_SILENT_ENERGY, _SPEECH_ENERGY + 1], _SPEECH_ENERGY - 1)
    g("Identity", curve(energy), output=names.ENERGY)


def _source(g: GraphBuilder) -> None:
    """A sawtooth at the pitch, or noise where that is 0, in bands: [1, bands, samples]."""
    hertz = _stretched(g, g("Unsqueeze", names.PITCH, [1]), _HOP, "nearest")

    def running_sum(x: str) -> str:  # float32 would drift out of tune
        return g("CumSum", g("Cast", x, to=TensorProto.DOUBLE), 2)

    def sawtooth(x: str) -> str:
        return g("Cast", g("Sub", x, g("Round", x)), to=TensorProto.FLOAT)

    buzz = sawtooth(running_sum(g("Div", hertz, float(SAMPLE_RATE))))
    # A hash of the time, since a random op would give each run other noise.
    time = g("Cast", running_sum(g("Add", g("Mul", hertz, 0.0), 1.0)), to=TensorProto.FLOAT)
    noise = g("Mul", sawtooth(g("Mul", g("Sin", time), 43758.5)), 0.5)
    excitation = g("Where", g("Greater", hertz, 0.0), buzz, noise)

    edges = (np.geomspace(600, 11_000, _BANDS + 1)[:, None] - 600) * 2 / SAMPLE_RATE
    low_passes = edges * np.sinc(edges * (np.arange(_TAPS) - _TAPS // 2)) * np.hanning(_TAPS)
    band_passes = np.diff(low_passes, axis=0)[:, None]
    g("Conv", excitation, band_passes, pads=[_TAPS // 2] * 2, output=names.SOURCE)


def _decoder(g: GraphBuilder, rng: np.random.Generator) -> None:
    """The phonemes and the energy set the gain of each of the source's bands."""

    def adain(x: str, layer: str, output: str = "") -> str:
        """Without the instance norm, so that silence stays silent."""
        weight = rng.normal(0, 0.1, (2, _BANDS, 128))
        weight[0] *= 0.2  # the scales, which would else swamp the shifts
        dense = (
            g.constant(weight.reshape(-1, 128), f"decoder.decoder.{layer}.fc.weight"),
            g.constant(np.zeros(2 * _BANDS), f"decoder.decoder.{layer}.fc.bias"),
        )
        style = g("Reshape", g("Gemm", names.TIMBRE, *dense, transB=1), [2, _BANDS, 1])
        scale, shift = (g("Slice", style, [row], [row + 1], [0]) for row in range(2))
        return g("Add", g("Mul", x, g("Add", scale, 1.0)), shift, output=output)

    features = adain(_stretched(g, names.PHONEMES, 2, "nearest"), "decode.3.norm1", names.FEATURES)
    level = g("Mul", g("Sub", g("Unsqueeze", names.ENERGY, [1]), _SPEECH_ENERGY), 0.5)
    gains = g("Exp", adain(g("Add", features, level), "generator.resblocks.0.adain1.0"))
    bands = g("Mul", _stretched(g, g("Mul", gains, 0.15), _HOP, "linear"), names.SOURCE)
    g("ReduceSum", bands, [1], keepdims=0)


def _stretched(g: GraphBuilder, x: str, factor: float, mode: str) -> str:
    """[1, channels, time], made that many times as long."""
    if mode == "nearest":
        rounding = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
        return g("Resize", x, "", [1.0, 1.0, factor], mode=mode, **rounding)
    return g("Resize", x, "", [1.0, 1.0, factor], mode=mode)

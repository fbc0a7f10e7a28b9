"""Kokoro in NumPy: prosody -> durations and pitch -> harmonic source; timbre -> waveform.

The source is the phase of a 20-point STFT of a sine. In unvoiced frames that phase is rounding
noise, the vocoder reacts to it, and its gradient is NaN. So onnxruntime computes the source from
our pitch curve, as it will when the voice is played, and here it is a constant.
"""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from voiceclone_cli.base.types import Array, Tensors, Vjp
from voiceclone_cli.formats.onnx import OnnxFile, read_onnx
from voiceclone_cli.graph.graph import Graph
from voiceclone_cli.graph.runtime import Session, relative_error
from voiceclone_cli.tts.kokoro.decoder import KokoroDecoder
from voiceclone_cli.tts.kokoro.graph_names import (
    DURATIONS,
    PITCH,
    PROSODY,
    SOURCE,
    TIMBRE,
    WAVEFORM,
)
from voiceclone_cli.tts.kokoro.style import COLUMNS, SAMPLE_RATE, SAMPLES_PER_DURATION, model_inputs
from voiceclone_cli.tts.kokoro.text import Tokenizer
from voiceclone_cli.tts.model import Chunk
from voiceclone_cli.tts.trainable import Prosody
from voiceclone_cli.tts.voice import Voice

if TYPE_CHECKING:
    from voiceclone_cli.tts.kokoro.generator import Generator

SECONDS_PER_DURATION = SAMPLES_PER_DURATION / SAMPLE_RATE
# The marks of stress and length take their share of a vowel's time.
_SOUNDS = "AIOQWYaeiouyæøœɐɑɒɔəɚɛɜɪʊʌᵊᵻˈˌː", "Tbdfhjklmnprstvwxzðŋɡɲɹɾʁʃʎʒʔʤʧβɣθ"


class Dense(NamedTuple):
    output: str
    weight: Array  # [outputs, inputs]
    bias: Array


class DifferentiableKokoro:
    def __init__(
        self,
        path: Path,
        tokenizer: Tokenizer,
        speed: float,
        dtype: DTypeLike,
        threads: int | None,
        optimize: bool,
        generator: "Generator | None",
    ) -> None:
        """`generator` is the player's, and stands in for that part of the graph."""
        self.generator = generator
        file = read_onnx(path)
        self.graph = Graph(file, dtype, threads, optimize)
        self.graph.require_tensors([TIMBRE, PROSODY, DURATIONS, PITCH, SOURCE, WAVEFORM])
        self.source = Session.of_part(file, PITCH, SOURCE)
        self.adain_layers = layers_reading(file, TIMBRE)
        self._held = _held_direction(self.adain_layers.values()).astype(dtype)
        self._path, self._tokenizer, self._speed, self._threads = path, tokenizer, speed, threads
        self._encoded: dict[Chunk, Tensors] = {}

    def inputs(self, prompt: Chunk, voice: Voice) -> Tensors:
        """The graph's inputs, with the text encoders' work done once for each prompt."""
        text = model_inputs(self._tokenizer.ids(prompt.phonemes), voice, self._speed)
        row = text.pop("style")
        if prompt not in self._encoded:
            self._encoded[prompt] = self.graph.precompute(text, [TIMBRE, PROSODY])
        style = {TIMBRE: row[:, COLUMNS["timbre"]], PROSODY: row[:, COLUMNS["prosody"]]}
        return self._encoded[prompt] | style

    @cached_property
    def decoder(self) -> KokoroDecoder:
        return KokoroDecoder(self)

    def synthesize(self, prompt: Chunk, voice: Voice) -> Vjp:
        wav, pullback = self.decoder.vjp(self.decoder.speech(prompt, voice), voice)
        return wav, lambda grad: pullback(grad)["timbre"]

    def project(self, voice: Voice, change: Array) -> Array:
        return self.unheld(change)

    def unheld(self, change: Array) -> Array:
        """The decoder feels one direction three times as much as any other, and all the makers'
        voices lie at one place along it. A voice that strays from there breaks up into noise."""
        return change - self._held * (change @ self._held)[..., None]

    def predict_prosody(self, prompt: Chunk, voice: Voice) -> Prosody:
        outputs, pull = self.graph.vjp(self.inputs(prompt, voice), [PROSODY], [DURATIONS, PITCH])
        weights = np.zeros_like(outputs[DURATIONS])
        weights[:, 1:-2] = SECONDS_PER_DURATION  # the end marks and the full stop are silence

        def pullback(d_seconds: float | Array, d_pitch: Array) -> Array:
            return pull({DURATIONS: d_seconds * weights, PITCH: d_pitch[None]})[PROSODY][0]

        seconds, ids = (weights * outputs[DURATIONS])[0], self._tokenizer.ids(prompt.phonemes)
        vowels, consonants = (np.isin(ids, self._tokenizer.ids(s)[1:-1]) for s in _SOUNDS)
        kinds = vowels.astype(int) - consonants
        return Prosody(float(seconds.sum()), outputs[PITCH][0], pullback, seconds, kinds)

    def errors_against_runtime(self, prompt: Chunk, voice: Voice) -> dict[str, float]:
        feed = model_inputs(self._tokenizer.ids(prompt.phonemes), voice, self._speed)
        expected = Session.open(self._path, self._threads, also=[DURATIONS, PITCH, SOURCE])(feed)

        inputs = self.inputs(prompt, voice)
        ours = self.graph(inputs, [DURATIONS])
        # Theirs go in from here on: a duration near a half could round the other way.
        injected = {name: expected[name] for name in (DURATIONS, SOURCE)}
        ours |= self.graph(inputs | injected, [PITCH, WAVEFORM])
        networks = {"duration predictor": DURATIONS, "pitch predictor": PITCH, "decoder": WAVEFORM}
        return {
            label: relative_error(ours[name], expected[name]) for label, name in networks.items()
        }


def layers_reading(file: OnnxFile, style: str) -> dict[str, Dense]:
    """By the names of their biases."""
    return {
        node.inputs[2]: Dense(node.outputs[0], *(file.initializers[n] for n in node.inputs[1:]))
        for node in file.nodes
        if node.op == "Gemm" and node.inputs[0] == style
    }


def _held_direction(layers: Iterable[Dense]) -> Array:
    """The unit change of their input that most changes their outputs."""
    return np.linalg.eigh(sum(w.T @ w / len(w) for _, w, _ in layers)).eigenvectors[:, -1]

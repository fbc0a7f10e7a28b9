"""Kokoro in NumPy: prosody -> durations and pitch -> harmonic source; timbre -> waveform.

The source is the phase of a 20-point STFT of a sine. In unvoiced frames that phase is rounding
noise, the vocoder reacts to it, and its gradient is NaN. So onnxruntime computes the source from
our pitch curve, as it will when the voice is played, and here it is a constant.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import DTypeLike

from voiceclone_cli.base.types import Array, Tensors, Vjp
from voiceclone_cli.formats.onnx import OnnxFile, read_onnx
from voiceclone_cli.graph.graph import Graph
from voiceclone_cli.graph.runtime import Session, relative_error
from voiceclone_cli.ops.natural_gradient import Layout
from voiceclone_cli.tts.kokoro.decoder import Dense, KokoroDecoder
from voiceclone_cli.tts.kokoro.frames import KokoroFrames
from voiceclone_cli.tts.kokoro.graph_names import (
    DURATIONS,
    PITCH,
    PROSODY,
    SOURCE,
    TIMBRE,
    WAVEFORM,
)
from voiceclone_cli.tts.kokoro.style import COLUMNS, SAMPLE_RATE, SAMPLES_PER_DURATION
from voiceclone_cli.tts.model import Chunk
from voiceclone_cli.tts.trainable import Frames, Prosody
from voiceclone_cli.tts.voice import Voice

if TYPE_CHECKING:
    from voiceclone_cli.tts.kokoro.generator import Generator

SECONDS_PER_DURATION = SAMPLES_PER_DURATION / SAMPLE_RATE
# The marks of stress and length take their share of a vowel's time.
_SOUNDS = "AIOQWYaeiouyæøœɐɑɒɔəɚɛɜɪʊʌᵊᵻˈˌː", "Tbdfhjklmnprstvwxzðŋɡɲɹɾʁʃʎʒʔʤʧβɣθ"

_SPREAD = 0.2  # a layer's outputs vary over the presets by about this, times the length of its rows
_TIMBRE_ALONE = Layout(np.full(128, 1.45, np.float32), [], [], damping=3)
_TIMBRE_RATE = 0.27  # beside an adapter


class DifferentiableKokoro:
    def __init__(
        self,
        path: Path,
        frames: KokoroFrames,
        dtype: DTypeLike,
        threads: int | None,
        optimize: bool,
        generator: "Generator | None",
    ) -> None:
        """`generator` is the player's, and replaces that part of the graph."""
        file = read_onnx(path)
        self.graph = Graph(file, dtype, threads, optimize)
        self.graph.require_tensors([TIMBRE, PROSODY, DURATIONS, PITCH, SOURCE, WAVEFORM])
        self._layers = layers_reading(file, TIMBRE)
        self._decoder = KokoroDecoder(
            self.graph, self._layers, Session.of_part(file, PITCH, SOURCE), generator
        )
        self._stiff = _stiffest_direction(self._layers.values()).astype(dtype)
        # The parameters are the adapter's offsets, layer after layer, and then the timbre.
        weights = [self._without_stiff(layer.weight) for layer in self._layers.values()]
        self._by_timbre = np.concatenate(weights)  # [offsets, 128]
        self._ends = np.cumsum([len(weight) for weight in weights]).tolist()
        spreads = [np.full(len(w), _SPREAD * np.linalg.norm(w) / np.sqrt(len(w))) for w in weights]
        rates = np.concatenate([*spreads, np.full(128, _TIMBRE_RATE)]).astype(np.float32)
        self._layout = Layout(rates, self._ends, self._ends[-1:])
        self._path, self._frames, self._threads = path, frames, threads
        self._encoded: dict[Chunk, Tensors] = {}

    def inputs(self, prompt: Chunk, voice: Voice) -> Tensors:
        """The graph's inputs, with the text encoders' work done once for each prompt."""
        text = self._frames.inputs(prompt, voice)
        row = text.pop("style")
        if prompt not in self._encoded:
            self._encoded[prompt] = self.graph.precompute(text, [TIMBRE, PROSODY])
        style = {TIMBRE: row[:, COLUMNS["timbre"]], PROSODY: row[:, COLUMNS["prosody"]]}
        return self._encoded[prompt] | style

    def layout(self, with_adapter: bool) -> Layout:
        return self._layout if with_adapter else _TIMBRE_ALONE

    def source(self, chunk: Chunk, voice: Voice) -> Frames:
        return self._frames.trimmed(chunk, voice)

    def vjp(self, source: Frames, voice: Voice) -> Vjp:
        wav, pull = self._decoder.vjp(source, voice)

        def pullback(d_wav: Array) -> Array:
            by_layer = pull(d_wav)
            d_offsets = np.hstack([by_layer[name] for name in self._layers])
            return np.hstack([d_offsets, d_offsets @ self._by_timbre])

        return wav, pullback

    def stepped(self, voice: Voice, change: Array) -> Voice:
        style = voice["style"].copy()
        style[:, COLUMNS["timbre"]] += self._without_stiff(change[-128:])
        if len(change) > 128:
            offsets = zip(self._layers, np.split(change, self._ends)[:-1], strict=True)
            voice |= {name: voice.get(name, 0) + offset for name, offset in offsets}
        return voice | {"style": style}

    def synthesize(self, prompt: Chunk, voice: Voice) -> Vjp:
        wav, pull = self._decoder.vjp(self.source(prompt, voice), voice)

        def pullback(d_wav: Array) -> Array:
            grads = pull(d_wav)
            return np.sum(
                [grads[n].sum(axis=0) @ x.weight for n, x in self._layers.items()], axis=0
            )

        return wav, pullback

    def project(self, voice: Voice, change: Array) -> Array:
        return self._without_stiff(change)

    def _without_stiff(self, change: Array) -> Array:
        """Remove the component of `change` [..., 128] along the decoder's most sensitive direction.

        No preset varies along it, and moving there makes noise.
        """
        return change - self._stiff * (change @ self._stiff)[..., None]

    def predict_prosody(self, prompt: Chunk, voice: Voice) -> Prosody:
        outputs, pull = self.graph.vjp(self.inputs(prompt, voice), [PROSODY], [DURATIONS, PITCH])
        weights = np.zeros_like(outputs[DURATIONS])
        weights[:, 1:-2] = SECONDS_PER_DURATION  # the end marks and the full stop are silence

        def pullback(d_seconds: float | Array, d_pitch: Array) -> Array:
            return pull({DURATIONS: d_seconds * weights, PITCH: d_pitch[None]})[PROSODY][0]

        ids_of = self._frames.tokenizer.ids
        seconds, ids = (weights * outputs[DURATIONS])[0], ids_of(prompt.phonemes)
        vowels, consonants = (np.isin(ids, ids_of(s)[1:-1]) for s in _SOUNDS)
        kinds = vowels.astype(int) - consonants
        return Prosody(float(seconds.sum()), outputs[PITCH][0], pullback, seconds, kinds)

    def errors_against_runtime(self, prompt: Chunk, voice: Voice) -> dict[str, float]:
        from voiceclone_cli.formats.onnx_outline import Outline  # onnx is slow to import

        feed, results = self._frames.inputs(prompt, voice), [DURATIONS, PITCH, SOURCE, WAVEFORM]
        expected = Session.of_outline(Outline(self._path), [], results, self._threads)(feed)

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


def _stiffest_direction(layers: Iterable[Dense]) -> Array:
    """The unit change of their input that most changes their outputs."""
    return np.linalg.eigh(sum(w.T @ w / len(w) for _, w, _ in layers)).eigenvectors[:, -1]

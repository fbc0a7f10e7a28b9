"""Kokoro in NumPy: prosody -> durations and pitch -> harmonic source; timbre -> waveform.

The source is the phase of a 20-point STFT of a sine. In unvoiced frames that phase is rounding
noise, the vocoder reacts to it, and its gradient is NaN. So onnxruntime computes the source from
our pitch curve, as it will when the voice is played, and here it is a constant.
"""

from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from voiceclone_cli.formats.onnx import OnnxFile, read_onnx
from voiceclone_cli.graph.graph import Graph
from voiceclone_cli.graph.runtime import Session, relative_error
from voiceclone_cli.tts.interface import Prosody
from voiceclone_cli.tts.kokoro.style import COLUMNS, SAMPLE_RATE, model_inputs
from voiceclone_cli.tts.kokoro.text import Tokenizer
from voiceclone_cli.tts.prompts import Prompt
from voiceclone_cli.tts.voice import Voice
from voiceclone_cli.types import Array, Tensors, Vjp

# Inner tensors of the onnx-community export.
TIMBRE = "/decoder/Slice_output_0"
PROSODY = "/encoder/Slice_output_0"
DURATIONS = "/encoder/Div_output_0"  # [1, tokens], before rounding
PITCH = "/encoder/Squeeze_output_0"  # [1, 2 x the sum of the durations], in hertz
SOURCE = "/decoder/decoder/generator/Concat_3_output_0"
WAVEFORM = "waveform"

SECONDS_PER_DURATION = 600 / SAMPLE_RATE
_LONGEST_DURATIONS = {0: 4, -3: 8, -2: 2}  # of the start mark, the last phoneme and the full stop


class DifferentiableKokoro:
    def __init__(
        self,
        path: Path,
        tokenizer: Tokenizer,
        speed: float,
        dtype: DTypeLike,
        threads: int | None,
        optimize: bool,
    ) -> None:
        file = read_onnx(path)
        self.graph = Graph(file, dtype, threads, optimize)
        self.graph.require_tensors([TIMBRE, PROSODY, DURATIONS, PITCH, SOURCE, WAVEFORM])
        self._source = Session.of_part(file, PITCH, SOURCE)
        self._held = _held_direction(file, TIMBRE).astype(dtype)
        self._path, self._tokenizer, self._speed, self._threads = path, tokenizer, speed, threads
        self._encoded: dict[Prompt, Tensors] = {}

    def inputs(self, prompt: Prompt, voice: Voice) -> Tensors:
        """The graph's inputs, with the text encoders' work done once for each prompt."""
        text = model_inputs(self._tokenizer.ids(prompt.phonemes), voice, self._speed)
        row = text.pop("style")
        if prompt not in self._encoded:
            self._encoded[prompt] = self.graph.precompute(text, [TIMBRE, PROSODY])
        style = {TIMBRE: row[:, COLUMNS["timbre"]], PROSODY: row[:, COLUMNS["prosody"]]}
        return self._encoded[prompt] | style

    def synthesize(self, prompt: Prompt, voice: Voice) -> Vjp:
        """With less silence at the ends, which would be a third of a short prompt.

        That saves time, and gives the instance norms the statistics that longer speech has.
        """
        inputs = self.inputs(prompt, voice)
        durations = self.graph(inputs, [DURATIONS])[DURATIONS].copy()
        for token, most in _LONGEST_DURATIONS.items():
            durations[0, token] = min(durations[0, token], most)
        return self.waveform(inputs | {DURATIONS: durations})

    def waveform(self, inputs: Tensors) -> Vjp:
        timbre = {TIMBRE: inputs[TIMBRE]}
        others = {name: value for name, value in inputs.items() if name != TIMBRE}
        planned = self.graph.precompute(others, [TIMBRE, SOURCE], [WAVEFORM, PITCH])
        source = self._source({PITCH: planned[PITCH]})
        outputs, pullback = self.graph.vjp(planned | source | timbre, [TIMBRE])
        return outputs[WAVEFORM][0], lambda grad: pullback({WAVEFORM: grad[None]})[TIMBRE][0]

    def project(self, voice: Voice, change: Array) -> Array:
        """The decoder feels one direction three times as much as any other, and all the makers'
        voices lie at one place along it. A voice that strays from there breaks up into noise."""
        return change - self._held * (self._held @ change)

    def predict_prosody(self, prompt: Prompt, voice: Voice) -> Prosody:
        outputs, pull = self.graph.vjp(self.inputs(prompt, voice), [PROSODY], [DURATIONS, PITCH])
        weights = np.zeros_like(outputs[DURATIONS])
        weights[:, 1:-2] = SECONDS_PER_DURATION  # the end marks and the full stop are silence

        def pullback(d_seconds: float, d_pitch: Array) -> Array:
            return pull({DURATIONS: d_seconds * weights, PITCH: d_pitch[None]})[PROSODY][0]

        return Prosody(float(np.vdot(weights, outputs[DURATIONS])), outputs[PITCH][0], pullback)

    def errors_against_runtime(self, prompt: Prompt, voice: Voice) -> dict[str, float]:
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


def _held_direction(file: OnnxFile, style: str) -> Array:
    """The unit change of `style` that most changes the scales and shifts made from it."""
    readers = (node for node in file.nodes if node.op == "Gemm" and node.inputs[0] == style)
    weights = (file.initializers[node.inputs[1]] for node in readers)
    return np.linalg.eigh(sum(w.T @ w / len(w) for w in weights)).eigenvectors[:, -1]

"""Kokoro's decoder on its own: frames -> waveform, with a pullback to its AdaIN layers.

The timbre reaches the decoder only through the dense layers that make the scales and shifts of its
instance norms (AdaIN). An adapter adds an offset to each of their outputs.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from voiceclone_cli.base.types import Array, Tensors
from voiceclone_cli.graph.graph import Graph
from voiceclone_cli.graph.runtime import Session
from voiceclone_cli.tts.kokoro.graph_names import (
    ENERGY,
    FEATURES,
    PHONEMES,
    PITCH,
    SOURCE,
    WAVEFORM,
)
from voiceclone_cli.tts.kokoro.style import COLUMNS
from voiceclone_cli.tts.trainable import Frames
from voiceclone_cli.tts.voice import Voice

if TYPE_CHECKING:
    from voiceclone_cli.tts.kokoro.generator import Generator

_Pass = tuple[Array, Callable[[Array], Tensors]]
_SPAN_FRAMES = 2
_AFTER_UPSAMPLING = "decode.3.norm2"  # the one layer before the generator that has twice the frames


class Dense(NamedTuple):
    output: str
    weight: Array  # [outputs, inputs]
    bias: Array


@dataclass(frozen=True, eq=False)
class KokoroDecoder:
    graph: Graph
    layers: Mapping[str, Dense]  # by the names of their biases
    source: Session  # pitch -> the harmonic source
    generator: "Generator | None"  # stands in for that part of the graph

    def vjp(self, frames: Frames, voice: Voice) -> _Pass:
        """The waveform, and its pullback to each layer's output: [spans of time, outputs].

        Without the generator, all the time is one span.
        """
        timbre = voice["style"][0, COLUMNS["timbre"]]  # an enrolled style has one for every row
        outputs = {
            name: layer.weight @ timbre + layer.bias + voice.get(name, 0)
            for name, layer in self.layers.items()
        }
        inputs = {PITCH: frames.pitch[None]}
        inputs |= self.source(inputs) | {
            PHONEMES: frames.phonemes.T[None],
            ENERGY: frames.energy[None],
        }
        if self.generator is None:
            return self._by_graph(inputs, outputs)
        return self._by_generator(self.generator, inputs, outputs, len(frames.phonemes))

    def _by_graph(self, inputs: Tensors, outputs: Tensors) -> _Pass:
        given = {self.layers[name].output: output[None] for name, output in outputs.items()}
        made, pull = self.graph.vjp(inputs | given, given, [WAVEFORM])

        def pullback(d_wav: Array) -> Tensors:
            found = pull({WAVEFORM: d_wav[None]})
            return {name: found[layer.output] for name, layer in self.layers.items()}

        return made[WAVEFORM][0], pullback

    def _by_generator(
        self, generator: "Generator", inputs: Tensors, outputs: Tensors, length: int
    ) -> _Pass:
        from voiceclone_cli.tts.kokoro.generator import Style  # onnx is slow to import

        # Before the generator, each frame gets its own copy of the scale and the shift, and with
        # it its own gradient.
        halves = {
            name: [layer.output.replace("fc/Gemm", half) for half in ("Slice", "Slice_1")]
            for name, layer in self.layers.items()
            if ".generator." not in name
        }
        copies = {
            tensor: np.tile(half, (1, length * (1 + (_AFTER_UPSAMPLING in name)), 1)).mT
            for name, tensors in halves.items()
            for tensor, half in zip(tensors, np.split(outputs[name], 2), strict=True)
        }
        made, pull_features = self.graph.vjp(inputs | copies, copies, [FEATURES])
        # The timbre is already in the layers' outputs, so those go in as the biases.
        style = Style(np.zeros(128, np.float32), outputs, spans=max(length // _SPAN_FRAMES, 1))
        signals = (np.ascontiguousarray(x[0].T) for x in (made[FEATURES], inputs[SOURCE]))
        wav, pull_wav = generator(next(signals), next(signals), style)

        def pullback(d_wav: Array) -> Tensors:
            found = pull_features({FEATURES: pull_wav(d_wav).T[None]})
            for name, tensors in halves.items():
                by_frame = np.concatenate([found[tensor][0] for tensor in tensors]).T
                starts = np.arange(style.spans) * len(by_frame) // style.spans
                style.gradients[name] = np.add.reduceat(by_frame, starts)
            return style.gradients

        return wav, pullback

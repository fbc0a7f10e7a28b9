"""Kokoro's decoder on its own: frames -> waveform, with a pullback to an adapter.

The timbre reaches the decoder only through the dense layers that make the scales and shifts of its
instance norms (AdaIN). An adapter adds an offset to each of their outputs.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from voiceclone_cli.base.types import Array, Tensors
from voiceclone_cli.ops.compose import grad_enabled, no_grad
from voiceclone_cli.tts.kokoro.graph_names import (
    DURATIONS,
    ENERGY,
    FEATURES,
    PHONEMES,
    PITCH,
    SOURCE,
    WAVEFORM,
)
from voiceclone_cli.tts.kokoro.style import COLUMNS, SAMPLES_PER_DURATION
from voiceclone_cli.tts.model import Chunk
from voiceclone_cli.tts.trainable import Frames
from voiceclone_cli.tts.voice import Voice

if TYPE_CHECKING:
    from voiceclone_cli.tts.kokoro.differentiable import DifferentiableKokoro

_Pass = tuple[Array, Callable[[Array], Tensors]]  # with its pullback to the layers, by name

_SPREAD = 0.2  # a layer's outputs vary over the presets by about this, times the length of its rows
# Kept before the first phoneme, and from the start of the last one, which runs on into silence.
_LEAD_FRAMES, _TAIL_FRAMES = 6, 10
_PAUSE_ENERGY = -1  # speech has about 5, and digital silence -9


class KokoroDecoder:
    def __init__(self, model: "DifferentiableKokoro") -> None:
        self._model, self._layers = model, model.adain_layers
        self._spreads = {
            name: _SPREAD * float(np.sqrt(np.mean(np.sum(model.unheld(layer.weight) ** 2, axis=1))))
            for name, layer in self._layers.items()
        }

    def frames(self, prompt: Chunk, voice: Voice) -> tuple[Frames, Array]:
        made = self._model.graph(
            self._model.inputs(prompt, voice), [DURATIONS, PHONEMES, PITCH, ENERGY]
        )
        durations = np.maximum(made[DURATIONS][0].round(), 1).astype(int)
        return Frames(made[PHONEMES][0].T, made[PITCH][0], made[ENERGY][0]), durations

    def speech(self, prompt: Chunk, voice: Voice) -> Frames:
        """The silence would be a third of a short prompt. Without it a step is quicker, and the
        instance norms get the statistics of longer speech. It is cut only now: given less of it,
        the pitch predictor leaves the first word silent."""
        frames, durations = self.frames(prompt, voice)
        start = max(durations[0] - _LEAD_FRAMES, 0)
        return frames.cropped(start, durations[:-3].sum() + _TAIL_FRAMES)

    def pauses(self, frames: Frames) -> Array:
        loud = (frames.energy > _PAUSE_ENERGY).astype(float)
        return (np.convolve(loud, np.ones(5), "same") == 0).repeat(SAMPLES_PER_DURATION // 2)

    def __call__(self, frames: Frames, voice: Voice) -> Array:
        with no_grad():
            return self.vjp(frames, voice)[0]

    def vjp(self, frames: Frames, voice: Voice) -> _Pass:
        inputs = self._inputs(frames, voice)
        run = self._by_graph if self._model.generator is None else self._by_generator
        wav, pull = run(inputs)

        def pullback(d_wav: Array) -> Tensors:
            grads = pull(d_wav)
            d_timbre = np.sum([grads[name] @ self._layers[name].weight for name in grads], axis=0)
            return grads | {"timbre": d_timbre}

        return wav, pullback

    def with_adapter(self, voice: Voice) -> Voice:
        return voice | {name: np.zeros_like(layer.bias) for name, layer in self._layers.items()}

    def moved(self, voice: Voice, changes: Tensors) -> Voice:
        """A change of timbre goes into the offsets too, so that the style stays as it is."""
        timbre = _SPREAD * self._model.unheld(changes["timbre"])
        return voice | {
            name: voice[name] + self._spreads[name] * changes[name] + layer.weight @ timbre
            for name, layer in self._layers.items()
        }

    def _by_graph(self, inputs: Tensors, output: str = WAVEFORM) -> _Pass:
        in_reach = (n for n in self._layers if output == WAVEFORM or ".generator." not in n)
        wrt = {name: self._layers[name].output for name in in_reach if grad_enabled.get()}
        outputs, pull = self._model.graph.vjp(inputs, wrt.values(), [output])

        def pullback(grad: Array) -> Tensors:
            found = pull({output: grad[None]})
            return {name: found[tensor][0] for name, tensor in wrt.items()}

        return outputs[output][0], pullback

    def _by_generator(self, inputs: Tensors) -> _Pass:
        from voiceclone_cli.tts.kokoro.generator import Style  # onnx is slow to import

        assert self._model.generator is not None
        features, pull_features = self._by_graph(inputs, FEATURES)
        # The timbre is already in the layers' outputs, so those go in as the biases.
        outputs = {name: inputs[layer.output][0] for name, layer in self._layers.items()}
        style = Style(np.zeros(128, np.float32), outputs)
        x, source = (np.ascontiguousarray(x.T) for x in (features, inputs[SOURCE][0]))
        wav, pull = self._model.generator(x, source, style)
        return wav, lambda grad: pull_features(pull(grad).T) | style.gradients

    def _inputs(self, frames: Frames, voice: Voice) -> Tensors:
        pitch = {PITCH: frames.pitch[None]}
        given = {PHONEMES: frames.phonemes.T[None], ENERGY: frames.energy[None]}
        # An enrolled style has the same timbre in every row.
        timbre = voice["style"][0, COLUMNS["timbre"]]
        for name, layer in self._layers.items():
            given[layer.output] = (layer.weight @ timbre + layer.bias + voice.get(name, 0))[None]
        return given | pitch | {SOURCE: self._model.source(pitch)[SOURCE]}

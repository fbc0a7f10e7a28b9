"""The cosine between a trained speaker encoder's embeddings."""

import copy
import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from voiceclone_cli.audio.features.fbank import BINS, FrontEnd, fbank
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.input import sha256_of
from voiceclone_cli.base.types import Array, Vjp
from voiceclone_cli.graph.graph import Graph, load_graph
from voiceclone_cli.graph.program import Steps
from voiceclone_cli.graph.runtime import Session, relative_error
from voiceclone_cli.ops.norms import unit_length
from voiceclone_cli.speaker.embedding import SpeakerEncoder

JITTER = 0.3  # of the log energies; 1.3 dB
_RAMP = 0.7  # the half-width of a smoothed ReLU's slope, as a share of its channel's RMS
# CAM++'s features, from its convolutional head to its last block. Other encoders have none here.
_INNER_LAYERS = (
    "/head/layer1/layer1.1/Relu_1_output_0",
    "/head/Relu_1_output_0",
    "/xvector/tdnn/nonlinear/relu/Relu_output_0",
    *(f"/xvector/transit{i}/nonlinear/relu/Relu_output_0" for i in (1, 2, 3)),
)


class OnnxEncoder(SpeakerEncoder):
    """Any ONNX network from Kaldi filterbanks [batch, frames, 80] to one embedding."""

    meaning = "cosine between speaker embeddings"
    same_speaker = 0.45

    def __init__(
        self,
        name: str,
        path: Path,
        front_end: FrontEnd | None = None,
        threads: int | None = None,
        dtype: DTypeLike = np.float32,
    ) -> None:
        self.name, self.files = name, [path]
        self._session, self._dtype, self._threads = Session.open(path, threads), dtype, threads
        shapes = list(self._session.inputs.values())
        if len(shapes) != 1 or len(shapes[0]) != 3 or shapes[0][2] != BINS:
            raise InputError(
                f"{path} takes inputs of shape {shapes}, not filterbanks [batch, frames, {BINS}]."
                " Give a 3D-Speaker or WeSpeaker encoder."
            )
        [self._input], self._output = self._session.inputs, self._session.outputs[-1]
        self._loaded: Graph | None = None
        self._optimize = True
        self._loading = threading.Lock()
        # WeSpeaker's own exports call their input `feats`; sherpa-onnx's name their makers.
        maker = "wespeaker" if self._input == "feats" else self._session.metadata.get("framework")
        self.front_end = front_end or ("wespeaker" if maker == "wespeaker" else "3d-speaker")
        self.digest = f"{sha256_of(path)} {self.front_end}"

    def embed(self, speech: Array, rng: np.random.Generator | None = None) -> Array:
        features, _ = self._features(speech, rng)
        return unit_length(self._session({self._input: features[None]})[self._output].ravel())[0]

    def embed_with_pullback(self, speech: Array, rng: np.random.Generator | None = None) -> Vjp:
        features, pull_features = self._features(speech, rng)
        outputs, pull_graph = self._graph.vjp({self._input: features[None]}, [self._input])
        shape = outputs[self._output].shape
        embedding, pull_unit = unit_length(outputs[self._output].ravel())

        def pullback(grad: Array) -> Array:
            d_features = pull_graph({self._output: pull_unit(grad).reshape(shape)})[self._input]
            return pull_features(d_features[0])

        return embedding, pullback

    def distance(self, embedding: Array, target: Array) -> tuple[float, Array]:
        direction, pullback = unit_length(embedding)  # a mean of embeddings is shorter than 1
        goal, _ = unit_length(target)
        return 1 - float(direction @ goal), pullback(-goal)

    def similarity(self, embedding: Array, target: Array) -> float:
        return 1 - self.distance(embedding, target)[0]

    def smoothed(self) -> "OnnxEncoder":
        """The same embeddings, with a pullback that is as if averaged over disturbed inputs.

        The exact gradient of so many ReLUs is mostly noise, and a fit with few steps follows it.
        """

        def smooth(steps: Steps) -> Steps:
            relus = {n: replace(s, kernel=_smooth_relu) for n, s in steps.items() if s.op == "Relu"}
            return {**steps, **relus}

        smoothed = copy.copy(self)
        smoothed._loaded = self._graph.rewritten(smooth)
        return smoothed

    def layers(self, features: Array) -> list[Array]:
        """The inner features, then the embedding, of a filterbank [frames, 80]."""
        made = self._graph({self._input: features[None]}, names := self._layer_names())
        return [made[name] for name in names]

    def layers_vjp(self, features: Array) -> tuple[list[Array], Callable[[list[Array]], Array]]:
        names = self._layer_names()
        made, pull = self._graph.vjp({self._input: features[None]}, [self._input], names)
        return (
            [made[name] for name in names],
            lambda grads: pull(dict(zip(names, grads, strict=True)))[self._input][0],
        )

    def _layer_names(self) -> list[str]:
        return [*(name for name in _INNER_LAYERS if name in self._graph), self._output]

    def in_float64(self) -> "OnnxEncoder":
        exact = copy.copy(self)
        exact._dtype, exact._loaded = np.float64, None
        return exact

    def set_optimize(self, optimize: bool) -> None:
        if optimize != self._optimize:
            self._optimize, self._loaded = optimize, None

    def errors_against_runtime(self, speech: Array) -> dict[str, float]:
        ours, _ = self.embed_with_pullback(speech)
        return {"speaker encoder": relative_error(ours, self.embed(speech))}

    def _features(self, speech: Array, rng: np.random.Generator | None) -> Vjp:
        features, pullback = fbank(speech, self.front_end)
        if rng is not None:
            features = features + JITTER * rng.standard_normal(features.shape, np.float32)
        return features, pullback

    @property
    def _graph(self) -> Graph:
        """Loaded by whichever view needs it first; `compare` never does."""
        with self._loading:
            self._loaded = self._loaded or load_graph(
                self.files[0], self._dtype, self._threads, self._optimize
            )
        return self._loaded


def _smooth_relu(x: Array) -> Vjp:
    """A ReLU of [batch, channels, ...], whose slope in the pullback is a ramp and not a step."""

    def pullback(grad: Array) -> Array:
        over = tuple(range(2, x.ndim)) if x.shape[-1] > 4 else None  # a pooled one has few frames
        slope = x * (0.5 / (_RAMP * np.sqrt(np.mean(x * x, over, keepdims=True)) + 1e-12)) + 0.5
        return np.multiply(np.clip(slope, 0, 1, out=slope), grad, out=slope)

    return np.maximum(x, 0), pullback

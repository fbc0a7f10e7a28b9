"""A loss that compares two aligned sounds frame by frame, by a speech model's inner features.

It takes a speaker encoder's place in a fit. The early layers of a speech model still tell voices
apart, and lead to a nearer and cleaner voice than log-mels alone.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.remedies import run_command
from voiceclone_cli.base.types import Array, Op, Tensors
from voiceclone_cli.config.settings import Config
from voiceclone_cli.formats.model_file import require_model_file
from voiceclone_cli.ops.compose import no_grad
from voiceclone_cli.parallel.threads import using_threads
from voiceclone_cli.speaker.wav2vec2 import WINDOW, Architecture, stages
from voiceclone_cli.store.catalog import locate

_ARCHITECTURE = Architecture(layers=4)
_LEAST_DEVIATION = 1e-3  # speech's is far larger; digital silence has none


@dataclass(frozen=True)
class FrameFeatures:
    stages: Sequence[Op]  # a network, cut at each place where its features are taken
    threads: int | None = None

    def __call__(self, wav: Array) -> tuple[list[Array], Callable[[Sequence[Array]], Array]]:
        """[samples] at 16 kHz, at any level -> each stage's [frames, channels], 50 a second.

        The pullback takes a gradient for each stage. Memory grows with the length, so this is for
        crops of a few seconds.
        """
        if len(wav) < WINDOW:
            raise ValueError(f"A frame takes {WINDOW} samples, and there are only {len(wav)}.")
        x, features, pullbacks = wav, [], []
        with using_threads(self.threads):
            for stage in self.stages:
                x, pull = stage(x)
                features.append(x)
                pullbacks.append(pull)

        def pullback(grads: Sequence[Array]) -> Array:
            total = np.zeros_like(x)
            with using_threads(self.threads):
                for pull, grad in reversed(list(zip(pullbacks, grads, strict=True))):
                    total = pull(total + grad)
            return total

        return features, pullback

    def loss(self, wav: Array, recording: Array) -> tuple[float, Array]:
        """The distance from `recording`, which is aligned and as long, and its gradient in `wav`.

        Each stage's L1 distance is divided by the recording's mean absolute deviation over time,
        so that the stages count alike. The loss is their mean.
        """
        if wav.shape != recording.shape:
            raise ValueError(f"The crops have {len(wav)} and {len(recording)} samples.")
        with no_grad():
            targets, _ = self(recording)
        features, pullback = self(wav)
        loss, grads = 0.0, []
        for ours, target in zip(features, targets, strict=True):
            deviation = max(float(np.abs(target - target.mean(axis=0)).mean()), _LEAST_DEVIATION)
            weight, gap = 1 / (deviation * target.size * len(targets)), ours - target
            loss += weight * float(np.abs(gap).sum())
            grads.append(weight * np.sign(gap))
        return loss, pullback(grads)


def open_frame_features(config: Config, name: str) -> FrameFeatures:
    """One of the config's feature models, which is downloaded if need be."""
    located = locate(name, config.feature_models)
    if located.path is None:
        raise InputError(f"The config gives the feature model {located.name} no `path`. Add one.")
    try:
        weights = _read_weights(require_model_file(located.path))
    except (SafetensorError, ValueError, TypeError) as error:
        raise InputError(
            f"{located.path} is not the model.safetensors of wav2vec2-base-960h: {error}.",
            run_command("models download --force wav2vec2-base", to="fetch that file"),
        ) from error
    return FrameFeatures(stages(_ARCHITECTURE, weights), config.threads)


def _read_weights(path: Path) -> Tensors:
    """Only those of the layers that are run, which are two fifths of the file."""
    weights = {}
    with safe_open(path, "numpy") as file:
        for name, shape in _ARCHITECTURE.weight_shapes().items():
            weight = file.get_tensor(f"wav2vec2.{name}")
            if weight.shape != shape:
                raise ValueError(f"{name} has the shape {weight.shape}, not {shape}")
            weights[name] = weight.astype(np.float32, copy=False)
    return weights

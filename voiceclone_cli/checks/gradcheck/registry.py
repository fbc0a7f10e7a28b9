"""Every component, by name. Each is imported when it is used, so that listing names is quick."""

import importlib
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.names import suggestion

if TYPE_CHECKING:
    from voiceclone_cli.checks.gradcheck.case import Component

RULE_COMPONENTS = ("onnx-math", "onnx-shapes", "onnx-layers")

# By module of `components`. There, "layer-norm" is the function `layer_norm_cases`.
_NAMES = {
    "supertonic": (
        "denorm",
        "latent-unpack",
        "conv1d-causal",
        "depthwise-causal",
        "layer-norm",
        "gelu",
        "pointwise",
        "panels",
        "convnext",
        "batch-norm",
        "leaky-relu",
        "vocoder",
    ),
    "nsf": ("resblock", "sine-source", "harmonic-source", "nsf-hifigan"),
    "convolutions": ("conv1d", "conv1d-narrow", "conv1d-tiled", "conv2d", "conv-transpose"),
    "ops": (
        "arithmetic",
        "elementary",
        "activations",
        "norms",
        "matmul",
        "reductions",
        "shapes",
        "pad",
        "indexing",
        "lstm",
        "large-arrays",
    ),
    "onnx_rules": (*RULE_COMPONENTS, "onnx-graph"),
    "audio": ("spectrum", "resample", "fbank", "speech", "periodicity", "refine-loss"),
    "frame_features": ("frame-features",),
    "enrollment": (
        "spectral-loss",
        "encoder-loss",
        "crop-loss",
        "pitch-loss",
        "loudness-guard",
        "roughness-guard",
        "reconstruction",
        "treble-loss",
        "echo",
        "prosody-measures",
        "objective",
        "enroll",
        "enroll-step",
    ),
}
_OPTIONS: dict[str, dict[str, Any]] = {
    # The log of a nearly empty bin is sharply curved.
    "refine-loss": {"step": 1e-6},
    "reconstruction": {"step": 1e-6},
    "objective": {"step": 1e-6},
    "crop-loss": {"step": 1e-7},  # a larger one crosses the kinks of its ReLUs and L1 distances
    "enroll": {"directions": 8},
    "enroll-step": {"directions": 4, "most_coordinates": 0},
    "vocoder": {"has_layers": True},
    "nsf-hifigan": {"has_layers": True},
}


class _Registry(Mapping[str, "Component"]):
    def __init__(self) -> None:
        self._modules = {name: module for module, names in _NAMES.items() for name in names}

    def __getitem__(self, name: str) -> "Component":
        from voiceclone_cli.checks.gradcheck.case import Component

        module = importlib.import_module(f"{__package__}.components.{self._modules[name]}")
        cases = getattr(module, f"{name.replace('-', '_')}_cases")
        return Component(name, cases, **_OPTIONS.get(name, {}))

    def __contains__(self, name: object) -> bool:
        return name in self._modules

    def __iter__(self) -> Iterator[str]:
        return iter(self._modules)

    def __len__(self) -> int:
        return len(self._modules)


COMPONENTS: Mapping[str, "Component"] = _Registry()


def select(names: Iterable[str], among: Mapping[str, "Component"]) -> list["Component"]:
    """The named components, each once; or all of them if none is named."""
    chosen = list(dict.fromkeys(names) or among)
    for name in chosen:
        if name not in among:
            raise InputError(f"There is no component '{name}'. {suggestion(name, among)}")
    return [among[name] for name in chosen]

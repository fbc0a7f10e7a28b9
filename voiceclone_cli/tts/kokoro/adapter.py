"""An adapter: offsets to the biases of the layers that read Kokoro's style.

It has one float32 vector for each layer, under the name that the bias has in `onnx/model.onnx`.
"""

from collections.abc import Mapping

import numpy as np

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.remedies import give
from voiceclone_cli.base.types import Array, Tensors
from voiceclone_cli.tts.voice import Voice

STYLE_ALONE = give("adapter", False, to="play the style alone")
EXPORT_KEY = "voiceclone"  # in an exported model's metadata: Apache-2.0 asks that it say so


def offsets(voice: Voice) -> Tensors:
    """The voice's adapter. Empty if it has none."""
    return {name: tensor for name, tensor in voice.items() if name != "style"}


def pytorch_offsets(voice: Voice) -> Tensors:
    """The adapter under `KModel`'s parameter names. The ONNX export wraps it in one more module."""
    return {name.partition(".")[2]: offset for name, offset in offsets(voice).items()}


def are_usable(vectors: Tensors) -> bool:
    """Whether they can be an adapter: finite float32 vectors."""
    return "style" not in vectors and all(
        x.dtype == "<f4" and x.ndim == 1 and np.isfinite(x).all() for x in vectors.values()
    )


def refuse_an_export(metadata: Mapping[str, str], model: object) -> None:
    """An exported model has one voice's adapter or the carrier built in, which would act twice."""
    if EXPORT_KEY in metadata:
        raise InputError(
            f"{model} is itself an export, changed to suit one voice in another program.",
            give("model", to="use the original model"),
        )


def adapted_biases(biases: Mapping[str, Array], voice: Voice, model: object) -> Tensors:
    """The `biases` that the adapter changes, with its offsets added. `model` is for messages."""
    for name, offset in offsets(voice).items():
        if name not in biases or biases[name].shape != offset.shape:
            raise InputError(
                f"The voice's adapter does not fit {model}, which has no such '{name}'. Use the"
                " model that it was enrolled with.",
                STYLE_ALONE,
            )
    return {name: biases[name] + offset for name, offset in offsets(voice).items()}

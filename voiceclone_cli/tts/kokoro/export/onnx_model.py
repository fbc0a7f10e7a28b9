"""A copy of Kokoro's ONNX model, with a voice's adapter and the carrier built in."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.input import read_text, reading
from voiceclone_cli.tts.bundle import Export
from voiceclone_cli.tts.kokoro.adapter import EXPORT_KEY, adapted_biases, refuse_an_export
from voiceclone_cli.tts.kokoro.text import Tokenizer

if TYPE_CHECKING:
    import onnx

QUANTIZED = "onnx/model_quantized.onnx"
_INPUTS = {"input_ids", "style", "speed"}


@dataclass(frozen=True)
class OnnxCopy:
    content: bytes
    tokenizer: str  # the text of tokenizer.json
    vocabulary: dict[str, int]
    originals: list[Path]
    note: str  # on short replies


def onnx_copy(export: Export, metadata: Mapping[str, str] = {}) -> OnnxCopy:
    """`metadata` is added to the model's own."""
    import onnx  # it is slow to import

    from voiceclone_cli.tts.kokoro.export.carrier_graph import add_carrier, takes_carrier

    if export.quantized:
        path, tokenizer_path = map(export.model_file, (QUANTIZED, "tokenizer.json"))
    else:
        path, tokenizer_path = export.model().files
    Tokenizer(tokenizer_path)  # refuses a damaged file
    vocabulary = json.loads(tokenizer := read_text(tokenizer_path))["model"]["vocab"]
    model, changes = _original(path), []
    properties = {entry.key: entry.value for entry in model.metadata_props}
    refuse_an_export(properties, path)

    floats = {t.name: t for t in model.graph.initializer if t.data_type == t.FLOAT}
    biases = {n: onnx.numpy_helper.to_array(t) for n, t in floats.items() if n in export.voice}
    if adapted := adapted_biases(biases, export.voice, path):
        for name, bias in adapted.items():
            floats[name].CopyFrom(onnx.numpy_helper.from_array(bias, name))
        changes.append(f"biases for the voice {export.name!a}")
    if takes_carrier(model.graph):
        add_carrier(model.graph, vocabulary)
        changes.append("carrier sentences around short texts")
        note = "Kokoro garbles short replies, so this copy cuts them out of a longer passage."
    else:
        note = (
            "This model garbles short replies. Join each to a sentence, or use the default model."
        )

    if changes:
        properties[EXPORT_KEY] = f"Changed by voiceclone: {'; '.join(changes)}"
    onnx.helper.set_model_props(model, {**properties, **metadata})
    return OnnxCopy(model.SerializeToString(), tokenizer, vocabulary, [path, tokenizer_path], note)


def _original(path: Path) -> "onnx.ModelProto":
    """Refuses a file that is not Kokoro as its publishers exported it."""
    import onnx
    from google.protobuf.message import DecodeError

    try:
        with reading(path):
            model = onnx.load(path, format="protobuf", load_external_data=False)
    except DecodeError as error:
        raise InputError(f"{path} is not a whole ONNX model. Download it again.") from error
    is_whole = model.opset_import and not any(t.external_data for t in model.graph.initializer)
    if not is_whole or {port.name for port in model.graph.input} != _INPUTS:
        raise InputError(
            f"{path} is not Kokoro in one ONNX file, with the inputs input_ids, style and speed."
            " Use the model that onnx-community publishes."
        )
    return model

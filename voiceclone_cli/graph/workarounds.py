"""Steering old releases of onnxruntime round their faults. Intel Macs have none after 1.23."""

from pathlib import Path

_POOLING_MENDED_IN = (1, 29)


def for_runtime(model: Path | bytes, version: str) -> Path | bytes:
    """A model that means the same, and that this release of onnxruntime runs correctly.

    With `count_include_pad`, old releases divide the short last window of an AveragePool by the
    whole kernel's size, which spoils CAM++. A pool that has no padding does not need the flag.
    """
    if tuple(map(int, version.split(".")[:2])) >= _POOLING_MENDED_IN:
        return model
    content = model if isinstance(model, bytes) else model.read_bytes()
    if b"count_include_pad" not in content:
        return model
    import onnx

    parsed = onnx.load_model_from_string(model) if isinstance(model, bytes) else onnx.load(model)
    for node in parsed.graph.node:
        given = {attribute.name: attribute for attribute in node.attribute}
        is_padded = ("pads" in given and any(given["pads"].ints)) or (
            "auto_pad" in given and given["auto_pad"].s.startswith(b"SAME")
        )
        if node.op_type == "AveragePool" and "count_include_pad" in given and not is_padded:
            given["count_include_pad"].i = 0
    return parsed.SerializeToString()

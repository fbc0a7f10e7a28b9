"""Holding a graph's inputs to the shapes that its file declares."""

from collections import defaultdict
from collections.abc import Mapping

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.types import Tensors
from voiceclone_cli.formats.onnx import Port


def require_shapes(label: str, ports: Mapping[str, Port], inputs: Tensors) -> None:
    """Refuse what NumPy would broadcast in silence."""
    sizes = defaultdict[str, dict[int, str]](dict)  # of each named axis, with an input that has it
    for name, port in ports.items():
        if name not in inputs:
            continue
        shape = inputs[name].shape
        if not port.fits(shape):
            raise InputError(f"'{name}' has shape {shape}, but {label} takes {port}.")
        for axis, size in zip(port.axes or (), shape, strict=False):
            if isinstance(axis, str) and axis:
                sizes[axis][size] = name

    # Some exporters give unrelated axes one name. Only a size of 1 could go unnoticed if they meet.
    for axis, found in sizes.items():
        if 1 in found and len(found) > 1:
            short, long = found[1], found[max(found.keys() - {1})]
            raise InputError(
                f"'{short}' has shape {inputs[short].shape} and '{long}' {inputs[long].shape}, but"
                f" {label} takes {ports[short]} and {ports[long]}. Give '{axis}' one size."
            )

"""The optimising step: a model's plain layers are swapped for fast ones with the same results."""

import copy
from collections.abc import Callable
from dataclasses import fields, is_dataclass, replace
from typing import Any

from voiceclone_cli.ops.conv.fast import FastConv
from voiceclone_cli.ops.conv.layers import Conv, ConvTranspose
from voiceclone_cli.ops.convnext import ConvNext
from voiceclone_cli.ops.fused.convnext import FusedConvNext


def fast_layer(layer: Any) -> Any:
    match layer:
        case Conv():
            return layer if isinstance(layer, FastConv) else FastConv(layer)
        case ConvTranspose():
            layer = copy.copy(layer)
            layer.phases = fast_layer(layer.phases)
            return layer
        case ConvNext():
            return FusedConvNext.of(layer)
    return None


def optimized(model: Any, swap: Callable[[Any], Any] = fast_layer) -> Any:
    """A copy with `swap(layer)` for each layer. Where that is None, the layers within are tried."""
    if (swapped := swap(model)) is not None:
        return swapped
    if isinstance(model, tuple):
        return tuple(optimized(part, swap) for part in model)
    if is_dataclass(model) and not isinstance(model, type):
        parts = {field.name: optimized(getattr(model, field.name), swap) for field in fields(model)}
        return replace(model, **parts)
    return model

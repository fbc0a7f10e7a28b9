"""Rules for operators that make, move or retype values."""

import math
from typing import Literal

import numpy as np

from voiceclone_cli.base.types import Array, Pullback, Vjp
from voiceclone_cli.graph.rules.rule import EVERY_INPUT, Flag, flat_rule, rule
from voiceclone_cli.ops import shapes
from voiceclone_cli.ops.compose import backward, identity

# TensorProto.DataType numbers. Every float becomes the graph's own float type.
_FLOATS = (1, 11)
_WHOLE_TYPES = {6: np.int32, 7: np.int64, 9: np.bool_}

rule("Concat", gradients=EVERY_INPUT)(shapes.concatenate)
rule("Expand")(shapes.broadcast)
rule("Gather")(shapes.gather)
rule("Tile")(shapes.tile)


@flat_rule("Constant")
def _constant(
    *,
    value: Array | None = None,
    value_float: float | None = None,
    value_floats: tuple[float, ...] | None = None,
    value_int: int | None = None,
    value_ints: tuple[int, ...] | None = None,
) -> Array:
    forms = (value, value_float, value_floats, value_int, value_ints)
    return np.asarray(next(form for form in forms if form is not None))


@flat_rule("ConstantOfShape")
def _constant_of_shape(shape: Array, *, value: Array | None = None) -> Array:
    return np.zeros(shape) if value is None else np.full(shape, value.item(), value.dtype)


@flat_rule("Shape")
def _shape(x: Array, *, start: int = 0, end: int | None = None) -> Array:
    return np.array(x.shape[start:end], np.int64)


@flat_rule("NonZero")
def _non_zero(x: Array) -> Array:
    return np.array(np.nonzero(x), np.int64)


@rule("Range", gradients=())
def _range(start: Array, limit: Array, delta: Array) -> tuple[Array]:
    return (np.arange(start.item(), limit.item(), delta.item(), dtype=start.dtype),)


@rule("Identity")
def _identity(x: Array) -> Vjp:
    return x, identity


@rule("Cast", is_flat=lambda attributes: attributes.get("to") in _WHOLE_TYPES)
def _cast(x: Array, *, to: Literal[1, 6, 7, 9, 11], saturate: Flag = 1) -> Vjp | Array:
    if to in _FLOATS:
        return x if x.dtype.kind == "f" else x.astype(float), identity
    return x.astype(_WHOLE_TYPES[to], copy=False)


@rule("Reshape")
def _reshape(x: Array, shape: Array, *, allowzero: Flag = 0) -> Vjp:
    sizes = [size if size or allowzero else x.shape[i] for i, size in enumerate(shape.tolist())]
    return shapes.reshape(x, sizes)


@rule("Flatten")
def _flatten(x: Array, *, axis: int = 1) -> Vjp:
    return shapes.reshape(x, (math.prod(x.shape[:axis]), math.prod(x.shape[axis:])))


@rule("Squeeze")
def _squeeze(x: Array, axes: Array | None = None) -> Vjp:
    return shapes.reshape(x, x.squeeze(None if axes is None else tuple(axes.tolist())).shape)


@rule("Unsqueeze")
def _unsqueeze(x: Array, axes: Array) -> Vjp:
    return shapes.reshape(x, np.expand_dims(x, axes.tolist()).shape)


@rule("Transpose")
def _transpose(x: Array, *, perm: tuple[int, ...] | None = None) -> Vjp:
    return shapes.transpose(x, perm or range(x.ndim)[::-1])


@rule("Slice")
def _slice(
    x: Array, starts: Array, ends: Array, axes: Array | None = None, steps: Array | None = None
) -> Vjp:
    window = [slice(None)] * x.ndim
    for i, axis in enumerate(range(len(starts)) if axes is None else axes.tolist()):
        # Going backward, ONNX clamps a start before the first element onto it; Python does not.
        start = max(int(starts[i]), -x.shape[axis])
        window[axis] = slice(start, int(ends[i]), None if steps is None else int(steps[i]))
    return shapes.crop(x, tuple(window))


@rule("Split")
def _split(
    x: Array,
    sizes: Array | None = None,
    *,
    axis: int = 0,
    num_outputs: int | None = None,
    output: int,
    outputs: int,
) -> Vjp:
    lengths = [-(-x.shape[axis] // outputs)] * outputs if sizes is None else sizes.tolist()
    start = sum(lengths[:output])
    return shapes.crop(x, shapes.along(axis % x.ndim, slice(start, start + lengths[output])))


@rule("ScatterND", gradients=(0, 2))
def _scatter_nd(
    x: Array, indices: Array, updates: Array, *, reduction: Literal["none"] = "none"
) -> tuple[Array, Pullback, None, Pullback]:
    y, pull_x, pull_updates = shapes.scatter(x, indices, updates)
    return y, pull_x, None, pull_updates


@rule("Pad")
def _pad(
    x: Array,
    pads: Array,
    value: Array | None = None,
    axes: Array | None = None,
    *,
    mode: shapes.PadMode = "constant",
) -> Vjp:
    widths = [(0, 0)] * x.ndim
    chosen = range(x.ndim) if axes is None else axes.tolist()
    for axis, before, after in zip(chosen, *pads.reshape(2, -1).tolist(), strict=True):
        widths[axis] = before, after
    return shapes.pad(x, widths, mode, 0 if value is None else value.item())


@rule("Resize")
def _resize(
    x: Array,
    roi: Array | None = None,
    scales: Array | None = None,
    sizes: Array | None = None,
    *,
    mode: Literal["nearest", "linear"] = "nearest",
    coordinate_transformation_mode: Literal["half_pixel", "asymmetric"] = "half_pixel",
    nearest_mode: Literal["round_prefer_floor", "floor"] = "round_prefer_floor",
    cubic_coeff_a: float = -0.75,
    antialias: Literal[0] = 0,
    exclude_outside: Literal[0] = 0,
    extrapolation_value: float = 0.0,
    keep_aspect_ratio_policy: Literal["stretch"] = "stretch",
) -> Vjp:
    if sizes is None:
        assert scales is not None
        # In float32, as runtimes do it: 600 x float32(1 / 300) must floor to the same length.
        sizes = np.multiply(x.shape, scales, dtype=np.float32).astype(np.int64)
    else:
        scales = sizes / x.shape
    offset = 0.5 if coordinate_transformation_mode == "half_pixel" else 0.0

    pullbacks = []
    for axis in np.flatnonzero(scales != 1).tolist():
        positions = (np.arange(sizes[axis]) + offset) / scales[axis] - offset
        if mode == "nearest":
            positions = positions.clip(0, x.shape[axis] - 1)
            nearest = np.floor(positions) if nearest_mode == "floor" else np.ceil(positions - 0.5)
            x, pullback = shapes.gather(x, nearest.astype(int), axis=axis)
        else:
            x, pullback = shapes.interpolate(x, positions, axis)
        pullbacks.append(pullback)
    return x, backward(*pullbacks)

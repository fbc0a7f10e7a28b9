"""Patterns that are fused, and near misses that must not be. Both have to equal onnxruntime."""

import numpy as np
import pytest

from tests.support import distance
from voiceclone_cli.formats.onnx import read_onnx
from voiceclone_cli.graph.graph import load_graph
from voiceclone_cli.graph.passes.fusion import fuse
from voiceclone_cli.graph.program import compile_program
from voiceclone_cli.graph.runtime import Session

CONVNEXT = """
    padded = Pad<mode = "edge">(x, widths)
    mixed = Conv<group = 4, dilations = [2]>(padded, taps, bias)
    rows = Transpose<perm = [0, 2, 1]>(mixed)
    normed = LayerNormalization(rows, gain, bias)
    columns = Transpose<perm = [0, 2, 1]>(normed)
    hidden = Conv(columns, w1)
    scaled = Div(hidden, root_two)
    erf = Erf(scaled)
    raised = Add(erf, one)
    doubled = Mul(hidden, raised)
    gelu = Mul(doubled, half)
    narrow = Conv(gelu, w2)
    branch = Mul(gamma, narrow)
    y = Add(x, branch)
"""
WEIGHTS = {"taps": (4, 1, 5), "bias": (4,), "gain": (4,), "w1": (6, 4, 1), "w2": (4, 6, 1)}
WEIGHTS |= {"root_two": 2**0.5, "one": 1.0, "half": 0.5, "gamma": (1, 4, 1)}
WEIGHTS |= {"widths": [0, 0, 4, 0, 0, 4]}
HALVED_FIRST = (
    "(hidden, raised)\n    gelu = Mul(doubled, half)",
    "(half, raised) gelu = Mul(hidden, doubled)",
)
STACK = "a, b = Split<axis = 2>(x, sizes) c = Unsqueeze(a, at) d = Unsqueeze(b, at)"


def last_op(path, feed):
    feed = {name: value.astype(np.float32) for name, value in feed.items()}
    assert distance(load_graph(path)(feed)["y"], Session.open(path, 1)(feed)["y"]) < 1e-5
    program = compile_program(read_onnx(path), np.float32)
    return fuse(program.steps, program.constants)["y"].op


@pytest.mark.parametrize(
    ("body", "changed", "frames", "op"),
    [
        (CONVNEXT, {}, 9, "ConvNext"),
        (CONVNEXT, {}, 1, "ConvNext"),
        (CONVNEXT.replace(*HALVED_FIRST), {}, 9, "ConvNext"),
        (CONVNEXT, {"widths": [0, 0, 8, 0, 0, 0]}, 9, "ConvNext"),
        (CONVNEXT, {"widths": [0, 0, 9, 0, 0, -1]}, 9, "Add"),
        (CONVNEXT, {"gamma": (9,)}, 9, "Add"),
        (CONVNEXT.replace("edge", "reflect"), {}, 9, "Add"),
        (CONVNEXT.replace("group = 4", "group = 2"), {"taps": (4, 2, 5)}, 9, "Add"),
    ],
    ids=[
        "whole",
        "one frame",
        "other GELU",
        "causal",
        "trimmed",
        "gamma in time",
        "reflect",
        "groups",
    ],
)
def test_convnext(model, rng, body, changed, frames, op):
    path = model(body, "float[2, 4, T] x", **WEIGHTS | changed)
    assert last_op(path, {"x": rng.normal(size=(2, 4, frames))}) == op


@pytest.mark.parametrize(
    ("body", "sizes", "at", "op"),
    [
        (f"{STACK} y = Concat<axis = 0>(c, d)", [3, 3], 0, "Heads"),
        (f"{STACK} y = Concat<axis = 2>(c, d)", [3, 3], 0, "Heads"),
        (f"{STACK} y = Concat<axis = -3>(a, b)", [3, 3], 0, "Heads"),
        (f"{STACK} y = Concat<axis = 2>(a, b)", [3, 3], 0, "Heads"),
        ("a, b = Split(x, sizes) y = Concat<axis = -1>(a, b)", [1, 1], 0, "Heads"),
        (f"{STACK} y = Concat<axis = 0>(d, c)", [3, 3], 0, "Concat"),
        (f"{STACK} y = Concat<axis = 0>(c, d)", [3, 3], 1, "Concat"),
        (f"{STACK} y = Concat<axis = 2>(a, b)", [2, 4], 0, "Concat"),
    ],
)
def test_heads(model, rng, body, sizes, at, op):
    path = model(body, "float[2, 4, 6] x", sizes=sizes, at=[at])
    assert last_op(path, {"x": rng.normal(size=(2, 4, 6))}) == op


@pytest.mark.parametrize(("bias", "op"), [((5,), "Linear"), ((4, 5), "Add"), ((1,), "Add")])
def test_linear(model, rng, bias, op):
    path = model("product = MatMul(x, weight) y = Add(bias, product)", weight=(9, 5), bias=bias)
    assert last_op(path, {"x": rng.normal(size=(1, 4, 9))}) == op

"""The ONNX project's own node tests, for every operator that we have a rule for."""

import warnings
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest
from onnx.backend.test.case.node import collect_testcases

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.formats.onnx import parse_onnx
from voiceclone_cli.graph.graph import Graph
from voiceclone_cli.graph.rules.rule import RULES

TYPES = {np.dtype(name) for name in ("float32", "float64", "int32", "int64", "bool")}


@pytest.fixture(scope="module")
def cases():
    by_op = defaultdict(list)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for case in collect_testcases(None):
            if len(case.model.graph.node) == 1:
                by_op[case.model.graph.node[0].op_type].append(case)
    return by_op


def as_array(value):
    import onnx

    return onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value


def prepared(case, op):
    """The case's file and feed, with a layer's weights made constants, as they are in a model."""
    file = parse_onnx(case.model.SerializeToString(), case.name)
    inputs, expected = ([as_array(value) for value in part] for part in case.data_sets[0])
    if not all(getattr(value, "dtype", None) in TYPES for value in (*inputs, *expected)):
        return None
    feed = dict(zip(file.inputs, inputs, strict=True))
    names = [name for i, name in enumerate(file.nodes[0].inputs) if i in (RULES[op].weights or ())]
    weights = {name: feed.pop(name) for name in names if name}
    outputs = file.outputs[:1] if op == "LayerNormalization" else file.outputs  # no statistics
    # These operators have not changed since the older opset that their cases declare.
    opset = max(file.opset, 13) if op in ("And", "Not") else file.opset
    return replace(file, initializers=weights, outputs=outputs, opset=opset), feed, expected


@pytest.mark.parametrize("op", sorted(RULES))
def test_every_case_that_is_not_refused_passes(op, cases):
    passed = 0
    for case in cases[op]:
        if (ready := prepared(case, op)) is None:
            continue
        file, feed, expected = ready
        try:
            graph = Graph(file, np.float64 if expected[0].dtype == np.float64 else np.float32)
        except InputError as refusal:
            assert f"{op} with " in str(refusal) or "opset" in str(refusal)
            continue
        with np.errstate(all="ignore"):
            results = graph(feed).values()
        for result, wanted in zip(results, expected, strict=False):
            assert (result.dtype, result.shape) == (wanted.dtype, wanted.shape), case.name
            np.testing.assert_allclose(result, wanted, case.rtol, case.atol, err_msg=case.name)
        passed += 1
    assert passed

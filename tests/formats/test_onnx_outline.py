import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx import TensorProto, helper, numpy_helper

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.formats.onnx_outline import Outline
from voiceclone_cli.graph.runtime import Session

WEIGHT = np.random.default_rng(0).standard_normal((40, 40), np.float32)  # stays in the file
BIAS = np.arange(40, dtype=np.float32)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    nodes = [
        helper.make_node("Relu", ["x"], ["positive"]),
        helper.make_node("Gemm", ["positive", "weight", "bias"], ["mixed"]),
        helper.make_node("Neg", ["mixed"], ["y"]),
    ]
    x, y = ([helper.make_tensor_value_info(n, TensorProto.FLOAT, [1, 40])] for n in "xy")
    weights = [numpy_helper.from_array(WEIGHT, "weight"), numpy_helper.from_array(BIAS, "bias")]
    graph = helper.make_graph(nodes, "test", x, y, weights)
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)])
    (path := tmp_path_factory.mktemp("outline") / "model.onnx").write_bytes(
        model.SerializeToString()
    )
    return path


def test_a_part_runs_on_the_files_own_weights_and_takes_others(path, tmp_path):
    (link := tmp_path / "link.onnx").symlink_to(path)  # as in the hub's cache
    model, x = Outline(link), -np.ones((1, 40), np.float32)
    assert np.array_equal(model.array("weight"), WEIGHT)
    assert len(model.part([], ["y"])) < WEIGHT.nbytes
    part = Session.of_outline(model, ["positive"], ["mixed"], 1, ["bias"])
    assert part({"positive": x})["mixed"] == pytest.approx(x @ WEIGHT + BIAS, abs=1e-4)
    changed = part({"positive": x, "bias": 2 * BIAS})["mixed"]
    assert changed == pytest.approx(x @ WEIGHT + 2 * BIAS, abs=1e-4)


@given(st.integers(20, WEIGHT.nbytes))
def test_a_file_that_was_cut_short_is_refused(path, length):
    (cut := path.with_name("cut.onnx")).write_bytes(path.read_bytes()[:length])
    with pytest.raises(InputError, match="not a whole ONNX model"):
        Outline(cut)

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

from voiceclone_cli.graph.runtime import Session
from voiceclone_cli.graph.workarounds import for_runtime


def pool(pads):
    settings = {"kernel_shape": [4], "strides": [4], "ceil_mode": 1, "count_include_pad": 1}
    node = helper.make_node("AveragePool", ["x"], ["y"], pads=pads, **settings)
    x, y = ([helper.make_tensor_value_info(name, TensorProto.FLOAT, None)] for name in "xy")
    opsets = [helper.make_opsetid("", 17)]
    model = helper.make_model_gen_version(helper.make_graph([node], "", x, y), opset_imports=opsets)
    return model.SerializeToString()


@pytest.mark.parametrize(
    ("pads", "flag", "means"), [([0, 0], 0, [1, 1]), ([1, 1], 1, [0.75, 0.75])]
)
def test_an_old_runtime_gets_a_pool_that_means_the_same(pads, flag, means):
    mended = for_runtime(pool(pads), "1.23.2")
    [node] = onnx.load_model_from_string(mended).graph.node
    assert helper.get_node_attr_value(node, "count_include_pad") == flag
    for model in (mended, pool(pads)):
        assert Session(model, "pool", 1)({"x": np.ones((1, 1, 6))})["y"].ravel().tolist() == means

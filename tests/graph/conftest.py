import numpy as np
import onnx
import pytest


@pytest.fixture
def model(tmp_path, rng):
    def write(body, inputs="float[1, 4, T] x", opset=17, **constants):
        text = f'<ir_version: 9, opset_import: ["" : {opset}]> g ({inputs}) => (y) {{{body}}}'
        proto = onnx.parser.parse_model(text)
        for name, value in constants.items():
            array = rng.standard_normal(value) if isinstance(value, tuple) else np.asarray(value)
            array = array.astype(np.float32) if array.dtype.kind == "f" else array
            proto.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
        onnx.save(proto, tmp_path / "model.onnx")
        return tmp_path / "model.onnx"

    return write

"""`gradcheck --onnx`: checking an arbitrary ONNX graph."""

"""`gradcheck --onnx`: the check of a graph that we know nothing about."""

"""One rule for each ONNX operator."""

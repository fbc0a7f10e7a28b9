"""ONNX file -> plan -> forward pass and pullback."""

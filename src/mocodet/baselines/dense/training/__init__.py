"""Training the heads with PyTorch, and writing them as one ONNX graph."""

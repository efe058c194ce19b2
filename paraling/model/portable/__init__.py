"""A model as one ONNX file. Each module restates a step of prediction in operators, and tests hold the two equal."""

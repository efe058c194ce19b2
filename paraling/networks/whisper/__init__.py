"""Whisper's encoder: written once, and run by torch in floating point or by ONNX Runtime in int8."""

"""Agents in other formats: ONNX and video."""

"""Agents in other formats: ONNX, C and video."""

"""Agents to and from other formats: ONNX, Stable-Baselines3's files, and video."""

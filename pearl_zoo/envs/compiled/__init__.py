"""Simulators written in PyTorch, which the engine compiles together with the policy. Only `ids` works without torch."""

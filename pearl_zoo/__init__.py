"""Reinforcement learning, evolution and their hybrids behind one Stable-Baselines3-style interface."""

import lazy_loader

from pearl_zoo import envs
from pearl_zoo.utils.version import VERSION

__version__ = VERSION

# Each name in __init__.pyi is imported on first use, so that `pearl-zoo --help` does not wait for torch.
__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
_SUBPACKAGES = {"buffers", "callbacks", "engine", "evolution", "logger", "models", "signals"}
__all__ = [name for name in _names if name not in _SUBPACKAGES]

envs.register_built_in()

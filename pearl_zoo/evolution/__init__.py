"""The parts of an evolutionary algorithm: fitness evaluation, fitness shaping, noise and the genetic operators."""

import lazy_loader

# Lazy, as some parts bring torch, which a worker that only calls a function would wait for in vain.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

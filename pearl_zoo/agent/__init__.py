"""The base class of every algorithm, and the small objects that it delegates to."""

import lazy_loader

# Lazy, so that the command line can read the registry without waiting for torch.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

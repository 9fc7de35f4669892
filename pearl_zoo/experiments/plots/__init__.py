"""Learning curves from the logs of runs."""

import lazy_loader

_NAMES = ["make_panels"]
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs={"panels": _NAMES})

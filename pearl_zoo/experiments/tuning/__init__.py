"""The search for better settings."""

import lazy_loader

_NAMES = ["Search", "is_search_result", "tune"]
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs={"study": _NAMES})

"""Training runs and their folders."""

import lazy_loader

_NAMES = ["DEFAULT_LOG_FOLDER", "Run", "create_run", "find_runs", "open_run", "safe_name"]
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs={"folders": _NAMES})

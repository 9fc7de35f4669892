"""Config files and `key:value` arguments, read and validated."""

import lazy_loader

_NAMES = ["DEFAULT_ENTRY", "RunConfig", "RunOptions", "read_entry", "resolve_config"]
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs={"run_config": _NAMES})

"""The stored state of replay buffers and off-policy algorithms."""

from typing import Any


def migrate(manifest: dict[str, Any], state: dict[str, Any]) -> None:
    pass

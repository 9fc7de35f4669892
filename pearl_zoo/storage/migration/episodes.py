"""The stored state of the episodes in progress."""

from typing import Any


def migrate(manifest: dict[str, Any], state: dict[str, Any]) -> None:
    pass

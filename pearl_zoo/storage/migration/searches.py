"""The stored state of evolutionary algorithms."""

from typing import Any


def migrate(manifest: dict[str, Any], state: dict[str, Any]) -> None:
    pass

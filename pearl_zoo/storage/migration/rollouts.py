"""The stored state of rollout buffers and on-policy algorithms."""

from typing import Any


def migrate(manifest: dict[str, Any], state: dict[str, Any]) -> None:
    pass

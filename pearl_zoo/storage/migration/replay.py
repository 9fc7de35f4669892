"""The stored state of replay buffers and off-policy algorithms."""

from collections.abc import Iterator
from typing import Any

import numpy as np

_OF_A_BUFFER = {"count", "columns", "tails", "free_tails", "latest"}


def migrate(manifest: dict[str, Any], state: dict[str, Any]) -> None:
    """Algorithms are recognised by their keys, because a user's subclass is stored under a name of its own."""
    training = state.get("training", {}).get("algorithm", {})
    if {"actor_optimizer", "critic_optimizer", "_critic_steps"} <= training.keys():  # TD3
        training["_gradient_steps"] = training.pop("_critic_steps")
    elif {"optimizer", "_since_target_update"} <= training.keys():  # DQN, which does not depend on the count
        training["_gradient_steps"] = 0

    experience = state.get("replay", {}).get("algorithm", {})
    if {"replay_buffer", "_feed"} <= experience.keys():
        experience["_update_schedule"] = experience.pop("_feed")
        experience.setdefault("_exploration", {})
        if "_priorities" in experience:
            next(_buffers(experience["replay_buffer"]), {})["priorities"] = experience.pop("_priorities")
    for buffer in _buffers(experience):
        buffer.setdefault("priorities", {"values": np.zeros((0, 128)), "highest": 1.0, "count": 0})
        if "blocks" in buffer:
            _migrate_frames(buffer)


def _buffers(tree: Any) -> Iterator[dict[str, Any]]:
    """Find the replay buffers, which a team or a user's algorithm may keep under any name."""
    if isinstance(tree, dict) and tree.keys() >= _OF_A_BUFFER:
        yield tree
    elif isinstance(tree, dict | list | tuple):
        for part in tree.values() if isinstance(tree, dict) else tree:
            yield from _buffers(part)


def _migrate_frames(buffer: dict[str, Any]) -> None:
    """Frames are now kept for each image of an observation, whose frame numbers are a record stored as bytes."""
    pool = {"blocks": buffer.pop("blocks"), "count": buffer.pop("planes"), "known": buffer.pop("known")}
    buffer["frames"], buffer["tails"] = {"observation": pool}, buffer["tails"].view(np.uint8)
    if buffer["columns"]:
        buffer["columns"]["observations"] = buffer["columns"]["observations"].view(np.uint8)

"""When a run spends its whole budget. This module must not import torch, so that a wrong flag is refused at once."""

import os
from collections.abc import Collection


def drops_stop_reward(conf_file: str | os.PathLike[str] | None, given_keys: Collection[str]) -> bool:
    """Whether the user gave a budget, which the `stop_reward` of our tuned settings must not cut short."""
    return conf_file is None and "n_timesteps" in given_keys and "stop_reward" not in given_keys

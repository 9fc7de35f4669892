"""Our counterparts of the buffer classes and the action noise that scripts for SB3 pass as settings."""

import copy
from collections.abc import Iterable
from typing import Any

import numpy as np

from pearl_zoo.signals.explorers import Exploring, Masks, NormalActionNoise, OrnsteinUhlenbeckActionNoise


def setting_value(value: Any) -> Any:
    """Return the name of a stock buffer class, or our version of a stock noise. Other values are unchanged."""
    if isinstance(value, type):
        return value.__name__ if value.__module__.startswith("stable_baselines3.") else value
    if not type(value).__module__.startswith("stable_baselines3."):
        return value
    noise = vars(getattr(value, "base_noise", value))  # theirs would draw from NumPy's global generator
    if "_theta" in noise:
        return OrnsteinUhlenbeckActionNoise(*map(noise.get, ("_mu", "_sigma", "_theta", "_dt", "initial_noise")))
    return NormalActionNoise(noise["_mu"], noise["_sigma"]) if "_mu" in noise else value


def as_explorer(value: Any) -> Any:
    return _ActionNoiseExplorer(value) if any(base.__name__ == "ActionNoise" for base in type(value).__mro__) else value


class _ActionNoiseExplorer:
    """Runs a user's subclass of SB3's ActionNoise. As there, each environment has a copy, reset with its episode."""

    def __init__(self, noise: Any) -> None:
        self._noise = noise
        self._copies: dict[int, Any] = {}

    def __call__(self, agent: Exploring, actions: np.ndarray, masks: Masks, slots: np.ndarray) -> np.ndarray:
        for slot in set(slots.tolist()) - set(self._copies):
            self._copies[slot] = self._noise if agent.n_envs == 1 else copy.deepcopy(self._noise)
        noise = np.array([self._copies[slot]() for slot in slots.tolist()]).reshape(len(slots), -1)
        return (actions + noise).clip(-1, 1)

    def end_episodes(self, slots: Iterable[int] | None) -> None:
        for slot in self._copies.keys() & (self._copies if slots is None else slots):
            self._copies[slot].reset()

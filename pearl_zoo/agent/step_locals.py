"""What a callback sees of a step, under SB3's names. Nothing is worked out until it is read."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from pearl_zoo.envs.batch import EnvBatch, Step
from pearl_zoo.envs.episodes import Episode
from pearl_zoo.envs.transitions import Transitions
from pearl_zoo.models.runner import PolicyRunner
from pearl_zoo.sb3.vec_env import sb3_infos
from pearl_zoo.utils.arrays import on_host

Makers = dict[str, Callable[[], Any]]


class Locals(dict[str, Any]):
    """A callback's `self.locals`."""

    def __init__(self) -> None:
        super().__init__()
        self._makers: Makers = {}

    def offer(self, makers: Makers) -> None:
        for name in self._makers:
            self.pop(name, None)
        self._makers = makers

    def has_changed(self, name: str) -> bool:
        """Whether a callback has written to this array."""
        is_made = name in self._makers and super().__contains__(name)
        return is_made and not np.array_equal(self[name], self._makers[name]())

    def __missing__(self, name: str) -> Any:
        self[name] = self._makers[name]()
        return self[name]

    def __contains__(self, name: object) -> bool:
        return name in self._makers or super().__contains__(name)

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401 (that is this method)

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def keys(self) -> Any:
        return {**dict.fromkeys(super().keys()), **self._makers}.keys()

    def items(self) -> Any:
        return {name: self[name] for name in self.keys()}.items()


def batch_locals(
    runner: PolicyRunner,
    envs: EnvBatch,
    observations: np.ndarray,
    actions: np.ndarray,
    step: Step,
    episodes: dict[int, Episode],
    new_observations: np.ndarray,
) -> Makers:
    def infos() -> list[dict[str, Any]]:
        rows = sb3_infos(envs, step)
        for row, episode in episodes.items():
            rows[row].setdefault("episode", {"r": episode.reward, "l": episode.length})
        return rows

    return {
        "rewards": step.rewards.copy,
        "dones": lambda: step.terminated | step.truncated,
        "infos": infos,
        "actions": lambda: envs.action_codec.batch(on_host(actions)),
        "clipped_actions": lambda: envs.action_codec.batch(on_host(actions)),
        "new_obs": lambda: envs.codec.unpack(new_observations),
        "last_obs": lambda: envs.codec.unpack(observations),
        "obs_tensor": lambda: torch.as_tensor(runner.features(observations)),
    }


def learner_locals(
    trainee: Any, envs: EnvBatch, notes: dict[str, np.ndarray], observations: np.ndarray, *outcome: Any
) -> Makers:
    """Return `batch_locals`, and what an on-policy learner adds to them."""
    makers = batch_locals(trainee.runner, envs, observations, *outcome)
    if "log_probs" in notes:

        def values() -> np.ndarray:
            if "memory" in notes:
                return trainee.learner._values.map_rows(notes["observations"])
            return trainee.learner.predict_values(envs.codec.unpack(observations))

        makers["log_probs"] = lambda: torch.as_tensor(notes["log_probs"])
        makers["values"] = lambda: torch.as_tensor(values())[:, None]
    return makers


def last_step_locals(trainee: Any, envs: EnvBatch, transitions: Transitions, episodes: dict[int, Episode]) -> Makers:
    """Return the same for the last of several steps."""
    last = transitions if transitions.steps == 1 else transitions.select(np.arange(-envs.n_envs, 0))
    ended = np.flatnonzero(last.terminated | last.truncated).tolist()
    infos = [{} for _ in last.slots] if last.infos is None else last.infos
    step = Step(last.next_observations, last.rewards, last.terminated, last.truncated, last.next_masks, infos, ended)
    actions = trainee.runner.action_codec.to_env(last.actions)
    return learner_locals(trainee, envs, last.notes, last.observations, actions, step, episodes, envs.observations)

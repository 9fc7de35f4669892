"""A compiled simulator as a batch of environments, for all that takes one step at a time."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pearl_zoo.envs.batch import EnvBatch, Step
from pearl_zoo.envs.compiled.copies import Copies, EpisodeNoise
from pearl_zoo.errors import UsageError


class SimulatorBatch(EnvBatch):
    seeds_each_episode = True

    def __init__(self, simulator: Any, n_envs: int) -> None:
        if simulator.agents:
            raise UsageError(f"{type(simulator).__name__} has several agents. Train on it with MultiAgent(PPO, env).")
        self.copies = Copies(simulator, n_envs)
        super().__init__(simulator.observation_space, simulator.action_space, n_envs, self.copies.name)
        self.reads_masks = False

    def widen(self, n_episodes: int) -> None:
        if n_episodes != self.n_envs:
            self.n_envs = self.copies.count = n_episodes
            self.copies.use(self.copies.engine)
            self.resets += 1

    def reset(self, seeds: Sequence[int]) -> None:
        self.resets += 1
        self._noise = EpisodeNoise(np.resize(seeds, self.n_envs), self.copies.noise_size)
        self._restarts = np.random.default_rng([seeds[0], 1])
        self.observations = self.packed(self.copies.checked("observe", self.copies.begin(self._noise.draw(1))))

    def step(self, actions: np.ndarray, draw_seed: Callable[[int], int]) -> Step:
        noise = self._noise.draw(1)
        outcome = self.copies.advance(actions, np.hstack([noise, self._restarts.random(noise.shape, np.float32)]))
        self.observations = self.packed(self.copies.observations())
        return self._step_of(self.copies.check_outcome(outcome), slice(None))

    def step_some(self, rows: np.ndarray, actions: np.ndarray) -> Step:
        everyone = actions[np.zeros(self.n_envs, int)]
        everyone[rows] = actions
        noise = self._noise.draw(1)
        return self._step_of(self.copies.check_outcome(self.copies.advance(everyone, np.hstack([noise, noise]))), rows)

    def packed(self, observations: Any) -> Any:
        return (
            observations.astype(self.codec.dtype, copy=False) if isinstance(observations, np.ndarray) else observations
        )

    def _step_of(self, outcome: dict[str, np.ndarray], rows: Any) -> Step:
        terminated, truncated = outcome["terminated"][rows], outcome["truncated"][rows]
        following, rewards = self.packed(outcome["next_observations"][rows]), outcome["rewards"][rows].astype(float)
        ended = np.flatnonzero(terminated | truncated).tolist()
        return Step(following, rewards, terminated, truncated, None, [{} for _ in rewards], ended)

    def get_attr(self, name: str) -> list[Any]:
        return [getattr(self.copies.simulator, name)] * self.n_envs

    def has_attr(self, name: str) -> bool:
        simulator = self.copies.simulator
        return simulator.max_episode_steps is not None if name == "_max_episode_steps" else hasattr(simulator, name)

    def set_attr(self, name: str, value: Any, rows: Sequence[int]) -> None:
        if len(set(rows)) < self.n_envs:
            raise UsageError("All copies of a TensorEnv share its attributes, so a change reaches all. Omit `indices`.")
        setattr(self.copies.simulator, name, value)

    def call(self, name: str, rows: Sequence[int], *args: Any, **kwargs: Any) -> list[Any]:
        return [getattr(self.copies.simulator, name)(*args, **kwargs)] * len(rows)

    def render(self) -> None:
        """A simulator draws nothing."""

    def close(self) -> None:
        """It holds nothing but memory."""

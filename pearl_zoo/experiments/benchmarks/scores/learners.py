"""Adapters that give the agents of pearl_zoo and of SB3 one interface. Each imports only its own library."""

import copy
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

from pearl_zoo.experiments.benchmarks.sb3_settings import sb3_arguments
from pearl_zoo.experiments.benchmarks.scores.results import RunSpec


class OurLearner:
    def __init__(self, spec: RunSpec) -> None:
        from pearl_zoo.agent.registry import algorithm_class

        settings = {key: value for key, value in spec.settings.items() if key != "n_timesteps"}
        self.model = algorithm_class(spec.algo)(env=spec.env, seed=spec.seed, device="cpu", **settings)

    def learn(self, steps: int, checkpoint: Callable[[], None], next_due: Callable[[int], int]) -> None:
        """Train, and call `checkpoint` when it is due. `next_due` maps a checkpoint's step to that of the next one."""
        from pearl_zoo.callbacks import ConvertCallback, EveryNTimesteps

        def on_due(*_: Any) -> bool:
            checkpoint()
            timer.n_steps = next_due(self.model.num_timesteps)  # it triggers at the multiples of n_steps
            return True

        # Unlike a plain callback, EveryNTimesteps leaves the native training loop on. It also waits for the end of a
        # generation, which is when the policy changes.
        timer = EveryNTimesteps(next_due(0), ConvertCallback(on_due))
        self.model.learn(steps, timer)

    def snapshot(self) -> Any:
        """Return a copy of the weights and of the observation statistics."""
        return self.model.get_parameters()

    def restore(self, snapshot: Any) -> None:
        self.model.set_parameters(snapshot)

    def act(self, observations: Any, masks: np.ndarray | None) -> np.ndarray:
        """Return the deterministic actions for a batch of raw observations."""
        masks = masks if self.model.action_masking else None
        return self.model.predict(observations, deterministic=True, action_masks=masks)[0]


class SB3Learner:
    """An SB3 agent, built from an entry of the RL Baselines3 Zoo in the same way as by the Zoo's `train`."""

    def __init__(self, spec: RunSpec) -> None:
        import stable_baselines3
        from stable_baselines3.common.env_util import make_vec_env
        from stable_baselines3.common.vec_env import VecNormalize

        settings = {key: value for key, value in spec.settings.items() if key != "n_timesteps"}
        env = make_vec_env(lambda: gymnasium.make(spec.env), settings.pop("n_envs", 1), seed=spec.seed)
        self._normalizer = None
        if (normalize := settings.pop("normalize", False)) is not False:
            options = {} if normalize is True else normalize
            discount = {"gamma": settings["gamma"]} if "gamma" in settings else {}
            env = self._normalizer = VecNormalize(env, **options | discount)
        arguments = sb3_arguments(settings, env.action_space.shape)
        self.model = getattr(stable_baselines3, spec.algo.upper())(env=env, seed=spec.seed, device="cpu", **arguments)

    def learn(self, steps: int, checkpoint: Callable[[], None], next_due: Callable[[int], int]) -> None:
        due = next_due(0)

        def on_step(*_: Any) -> bool:
            nonlocal due
            if self.model.num_timesteps >= due:
                checkpoint()
                due = next_due(self.model.num_timesteps)
            return True

        self.model.learn(steps, on_step)

    def snapshot(self) -> Any:
        return copy.deepcopy((self.model.policy.state_dict(), getattr(self._normalizer, "obs_rms", None)))

    def restore(self, snapshot: Any) -> None:
        weights, statistics = snapshot
        self.model.policy.load_state_dict(weights)
        if self._normalizer is not None and statistics is not None:
            self._normalizer.obs_rms = statistics

    def act(self, observations: Any, masks: np.ndarray | None) -> np.ndarray:
        if self._normalizer is not None:
            observations = self._normalizer.normalize_obs(observations)
        return self.model.predict(observations, deterministic=True)[0]


Learner = OurLearner | SB3Learner

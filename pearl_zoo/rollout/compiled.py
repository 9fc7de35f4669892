"""The compiled back end of `rollout`: a policy and a simulator take many steps in one call of the engine."""

from abc import abstractmethod
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pearl_zoo.engine import Engine
from pearl_zoo.envs.batch import Step
from pearl_zoo.envs.compiled.batch import SimulatorBatch
from pearl_zoo.envs.episodes import LONG_EPISODE, Episode
from pearl_zoo.errors import DivergedError
from pearl_zoo.models.runner import PolicyRunner
from pearl_zoo.rollout.episodes import Episodes, Finished, FiniteEpisodes
from pearl_zoo.rollout.loop import RolloutPolicy
from pearl_zoo.spaces.actions import NAN_ACTION
from pearl_zoo.spaces.normalize import Normalizer, merged_moments
from pearl_zoo.utils.arrays import on_host

IN_ONE_CALL = "many steps in one call, with the policy"  # as `engine_paths` reports it
ON_ANOTHER_DEVICE = "a step at a time, as its tensors are on another device than the agent"
_FEWEST_STEPS, _MOST_STEPS = 32, LONG_EPISODE // 10  # of one call, when episodes are played to their ends
_ON_THE_HOST = ("rewards", "terminated", "truncated", "returns", "lengths")


class TensorNormalizer:
    """A normaliser's statistics in tensors, which a compiled rollout reads and updates between two steps."""

    def __init__(self, source: Normalizer, device: torch.device) -> None:
        self._source = source
        self.moments = torch.zeros(3, len(source.mean), dtype=torch.float64, device=device)  # mean, variance and count

    def fetch(self) -> None:
        source = self._source
        self.moments.copy_(torch.from_numpy(np.stack(np.broadcast_arrays(source.mean, source.variance, source.count))))

    def store(self) -> None:
        self._source.mean, self._source.variance, counts = self.moments.numpy(force=True).copy()
        self._source.count = float(counts[0])

    def update(self, features: Tensor) -> None:
        (mean, variance, count), rows = self.moments, features.double()
        new_mean = rows.mean(0)
        merged = merged_moments(mean, variance, count, new_mean, (rows - new_mean).square().mean(0), len(rows))
        self.moments.copy_(torch.stack(merged))

    def __call__(self, features: Tensor) -> Tensor:
        # A Box is one part, so either all of its columns are scaled or none.
        return self._source.standardized(features, *self.moments[:2]).float() if self._source.scales_all else features


class TensorPolicy(RolloutPolicy):
    """A policy that can also act inside a compiled rollout."""

    runner: PolicyRunner

    @abstractmethod
    def draw_noise(self, n_steps: int) -> np.ndarray | None:
        """Return the random numbers for the actions of so many steps, one step after the other."""

    @abstractmethod
    def act_on_tensors(
        self, features: Tensor, normalizer: TensorNormalizer | None, noise: Tensor | None, is_active: Tensor
    ) -> dict[str, Tensor]:
        """Return the flat `actions` for features that are not normalised yet, and whatever else is to be recorded."""

    def observe_chunk(self, recorded: dict[str, Any], step: Step, finished: Finished) -> None:
        """In training, take in many steps as one, with their `observations` and what `act_on_tensors` gave."""


class CompiledRollout:
    def __init__(self, policy: TensorPolicy, envs: SimulatorBatch, engine: Engine) -> None:
        self.envs, self._policy, self._device, runner = envs, policy, engine.device, policy.runner
        envs.copies.use(engine)
        self._normalizer = None if runner.normalizer is None else TensorNormalizer(runner.normalizer, engine.device)
        self._bounds = torch.as_tensor(runner.action_codec.stacked_bounds(), device=engine.device)
        self._longest = _FEWEST_STEPS  # of the last episodes that were played to their ends
        self._program = engine.compile(self._rollout_step)

    def __call__(self, episodes: Episodes, n_steps: int) -> None:
        if self._normalizer is not None:
            self._normalizer.fetch()
        if isinstance(episodes, FiniteEpisodes):
            self._play_to_the_end(episodes)
        else:
            self._collect(episodes, n_steps)

    def _collect(self, episodes: Episodes, n_steps: int) -> None:
        envs, copies, rows = self.envs, self.envs.copies, self._scan(n_steps, autoreset=True)
        if self._normalizer is not None:
            self._normalizer.store()
        rows = {name: x if envs.keeps_tensors and name not in _ON_THE_HOST else on_host(x) for name, x in rows.items()}
        rows["observations"] = envs.packed(copies.checked("observe", rows["observations"]))
        if bool((rows["actions"] != rows["actions"]).any()):
            raise DivergedError(NAN_ACTION)
        step = envs.step_of(copies.check_outcome(rows))
        totals = rows["returns"][step.ended].tolist(), rows["lengths"][step.ended].tolist()
        episodes.observations = envs.observations = envs.packed(copies.observations())
        self._policy.observe_chunk(rows, step, dict(zip(step.ended, map(Episode, *totals), strict=True)))

    def _play_to_the_end(self, episodes: FiniteEpisodes) -> None:
        copies, steps = self.envs.copies, self._longest
        limits = episodes.limit and episodes.limit.steps, copies.simulator.max_episode_steps
        while True:
            # A call ends at each length at which an endless episode is reported.
            length = episodes.length
            steps = min(steps, _MOST_STEPS - length % _MOST_STEPS, *(limit - length for limit in limits if limit))
            self._scan(steps, autoreset=False)
            if not copies.is_active.any() or episodes.count_steps(steps):
                break
            steps = max(_FEWEST_STEPS, episodes.length // 2)
        returns, lengths = (totals.tolist() for totals in copies.totals())
        played = zip(map(Episode, returns, lengths), returns, strict=True)
        episodes.results, self._longest = dict(zip(episodes.numbers.tolist(), played, strict=True)), max(lengths)

    def _scan(self, steps: int, autoreset: bool) -> Any:
        drawn = {"policy_noise": self._policy.draw_noise(steps), "noise": self.envs.draw_noise(steps)}
        pieces: dict[str, Any] = {name: noise for name, noise in drawn.items() if noise is not None}
        if self._device.type != "cpu":  # so that the results stay there
            pieces = {name: torch.as_tensor(x.astype(np.float32), device=self._device) for name, x in pieces.items()}
        return self._program.scan(steps, pieces, autoreset=autoreset)

    def _rollout_step(self, noise: Tensor, autoreset: bool, policy_noise: Tensor | None = None) -> Any:
        runner, copies = self._policy.runner, self.envs.copies
        observations: Any = copies.seen.clone() if autoreset else copies.seen
        features: Any = runner.observation_codec.features(observations)
        recorded = self._policy.act_on_tensors(features, self._normalizer, policy_noise, copies.is_active)
        actions = runner.action_codec.tensor_to_env(recorded["actions"], self._bounds)
        if not autoreset:
            return copies.step_until_done(actions, noise)
        return {"observations": observations, **recorded, **copies.simulator_step(actions, noise)}

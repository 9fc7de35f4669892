"""Checks a learner a few times during a run, and warns once about each common training problem."""

from typing import Any, Protocol

import numpy as np
import torch

from pearl_zoo.agent.run_state import RunState
from pearl_zoo.errors import TrainingWarning, warn
from pearl_zoo.models.actors import QNetwork
from pearl_zoo.models.builder import NetworkBuilder
from pearl_zoo.models.networks import ActorCritic, Critics
from pearl_zoo.models.runner import PolicyRunner
from pearl_zoo.rollout.source import EnvSource
from pearl_zoo.signals import symptoms
from pearl_zoo.utils.arrays import on_host

_SAMPLE_ROWS, _SAMPLE_VALUES, _MIN_ROWS = 512, 2**20, 32
_CHECKS_IN_A_RUN, _MIN_GAP = 8, 2_000
_FIRST_EPISODES = 10
_GRACE_PERIOD = 10_000  # steps before a lack of progress means anything


class MonitoredLearner(Protocol):
    """The parts of an agent that `Health` reads."""

    run_state: RunState
    env_source: EnvSource
    policy_runner: PolicyRunner
    networks: NetworkBuilder


class Health:
    """The checks take no steps and draw no random numbers, so they do not affect training."""

    def __init__(self, learner: MonitoredLearner, *, is_curious: bool = False, scales_rewards: bool = False) -> None:
        self._learner, self._is_curious, self._scales_rewards = learner, is_curious, scales_rewards
        self._run, self._envs, self._runner = learner.run_state, learner.env_source, learner.policy_runner
        self._warned_of: set[str] = set()
        self._first_returns: list[float] | None = None  # of the untrained agent
        self._largest_reward = 0.0
        self._first_weights: float | None = None
        self._sample: list[tuple[np.ndarray, np.ndarray | None]] = []
        self.rows_wanted, self.due_at = 0, 0
        self.sees_rewards = self.is_silent = False

    def note_first_weights(self) -> None:
        self._first_weights = self._weight_sum()

    def check_setup(self) -> None:
        networks = self._learner.networks
        if self._envs.task is None:
            self._warn_once("actions", symptoms.unscaled_actions(self._runner.action_codec))
        if not networks.is_convolutional and not networks.has_own_encoder and networks.options.policy_class is None:
            self._warn_once("images", symptoms.mlp_on_images(self._runner.observation_codec))

    def begin(self, *, in_team: bool = False) -> None:
        """A call of `learn` starts. Returns say nothing about an agent whose teammates or opponents learn too."""
        self.check_setup()
        if not self._run.num_timesteps:
            is_untrained = not in_team and self._weight_sum() == self._first_weights
            self._first_returns = [] if is_untrained else None
        self.due_at = 0 if self._envs.task is None else 2**63
        self._ask_for_sample()

    def see(self, packed: np.ndarray, masks: np.ndarray | None) -> None:
        """Add observations to the sample. Call it while `rows_wanted` is above zero."""
        if not isinstance(packed, np.ndarray):  # they are meant to stay on their GPU
            self.rows_wanted, self._sample = 0, [(np.zeros(0), None)]
            return
        rows = slice(None, None, max(1, len(packed) // self.rows_wanted))
        self._sample.append((packed[rows].copy(), None if masks is None else masks[rows].copy()))
        self.rows_wanted = max(0, self.rows_wanted - len(self._sample[-1][0]))

    def see_rewards(self, rewards: np.ndarray) -> None:
        """Track the largest reward. Call it at every step until a reward is non-zero, and then only while sampling."""
        self._largest_reward = max(self._largest_reward, float(np.abs(rewards).max()))
        self.sees_rewards = not self._largest_reward

    def next_check(self) -> int:
        """Return the count of steps before which `check` has nothing to do."""
        return max(self.due_at, self._run.num_timesteps + self.rows_wanted)

    def check(self, *, is_last: bool = False) -> None:
        """Call it after an iteration, once the count of steps has reached `due_at`."""
        run = self._run
        if self._envs.task is not None:
            return
        if is_last and run.settings.has_cost_limit and run.n_updates:
            costs = run.progress.costs
            self._warn_once("cost", symptoms.unmet_cost_limit(run.settings.cost_limit, costs.lowest, costs.latest))
        if not (self._sample or self.rows_wanted or is_last):
            self._ask_for_sample()
            return
        if self.rows_wanted and self._sample and not is_last:
            return
        recent = run.progress.recent
        if self._first_returns == [] and (len(recent) >= _FIRST_EPISODES or len(recent) == recent.maxlen):
            self._first_returns = [episode["r"] for episode in recent]
        if sum(len(packed) for packed, _ in self._sample) >= _MIN_ROWS:
            self._check_sample()
        self._check_returns()
        gap = _MIN_GAP if self._first_returns == [] else max(_MIN_GAP, run.total_timesteps // _CHECKS_IN_A_RUN)
        self._sample, self.rows_wanted, self.due_at = [], 0, run.num_timesteps + gap

    def _ask_for_sample(self) -> None:
        self._sample, self.sees_rewards = [], not self._largest_reward
        self.rows_wanted = int(np.clip(_SAMPLE_VALUES // self._runner.observation_codec.size, _MIN_ROWS, _SAMPLE_ROWS))

    def _check_sample(self) -> None:
        run, runner, networks = self._run, self._runner, self._learner.networks
        packed, masks = zip(*self._sample, strict=True)
        features = runner.observation_codec.features(np.concatenate(packed))
        if runner.normalizer is None and self._envs.normalization is None and not networks.has_own_encoder:
            self._warn_once("observations", symptoms.unscaled_observations(runner.observation_codec, features))
        if not run.n_updates or run.num_timesteps < _MIN_GAP or runner.has_memory:
            return
        varies, is_masked = bool(np.ptp(features, axis=0).any()), any(part is not None for part in masks)
        inputs = torch.as_tensor(runner.features(np.concatenate(packed)), device=networks.device)
        with torch.no_grad():
            if (values := self._values(inputs)) is not None:
                self._warn_once("values", symptoms.diverging_values(on_host(values), self._reachable_value()))
            if varies and not is_masked and self._is_past_grace_period():
                actions = on_host(runner.policy.actor(inputs))
                self._warn_once("constant", symptoms.constant_action(runner.action_codec, actions))
            is_early = run.num_timesteps >= _GRACE_PERIOD / 2 and run.progress_remaining > 0.75
            if isinstance(runner.policy, ActorCritic) and varies and not is_masked and (is_early or self._is_stuck()):
                self._warn_once("entropy", self._entropy_symptom(inputs))

    def _check_returns(self) -> None:
        run = self._run
        latest = [episode["r"] for episode in run.progress.recent]
        self._largest_reward = max([self._largest_reward, *(abs(e["r"]) / max(e["l"], 1) for e in run.progress.recent)])
        is_late = run.num_timesteps >= _GRACE_PERIOD / 2 and run.progress_remaining <= 0.75
        if is_late and not (self._largest_reward or self._is_curious):  # curiosity is the remedy for sparse rewards
            self._warn_once("rewards", symptoms.no_rewards(run.num_timesteps))
        elif self._first_returns and self._is_past_grace_period() and self._is_stuck():
            self._warn_once("random", symptoms.no_better_than_random(run.num_timesteps, self._first_returns, latest))

    def _is_past_grace_period(self) -> bool:
        run = self._run
        return run.num_timesteps >= _GRACE_PERIOD and run.progress_remaining <= 0.25

    def _is_stuck(self) -> bool:
        """Whether the latest returns are not clearly above the untrained agent's."""
        if self._run.settings.has_cost_limit:  # meeting the limit may well lower the returns
            return False
        progress, first = self._run.progress, self._first_returns
        latest = [episode["r"] for episode in progress.recent][-len(first or ()) :]
        return bool(first) and progress.episodes >= 2 * len(latest) and not symptoms.has_improved(first or (), latest)

    def _entropy_symptom(self, inputs: torch.Tensor) -> str | None:
        actor, codec = self._runner.policy.actor, self._runner.action_codec
        if codec.squashed or self._learner.networks.options.policy_class is not None:  # there is no closed form
            return None
        return symptoms.collapsed_entropy(codec, float(actor.distribution(actor.latent(inputs)).entropy().mean()))

    def _values(self, inputs: torch.Tensor) -> torch.Tensor | None:
        policy = self._runner.policy
        if isinstance(policy, ActorCritic):
            return policy.values(inputs) if self._learner.networks.state_size is None else None
        if isinstance(policy.actor, QNetwork):
            return policy.actor.q_values(inputs)
        return policy.greedy_values(inputs) if isinstance(getattr(policy, "critic", None), Critics) else None

    def _reachable_value(self) -> float:
        """Return the largest plausible value, allowing at least 1 per step for new networks and entropy bonuses."""
        gamma = getattr(self._run.settings, "gamma", 1.0)
        is_scaled = self._scales_rewards or self._envs.normalization is not None
        steady = (10.0 if is_scaled else max(1.0, self._largest_reward)) / max(1 - gamma, 1e-4)
        return max([steady, *(abs(episode["r"]) for episode in self._run.progress.recent if not is_scaled)])

    def _weight_sum(self) -> float:
        return sum(float(weight.numpy(force=True).sum()) for weight in self._runner.policy.actor.parameters())

    def _warn_once(self, topic: str, message: str | None) -> None:
        if message is not None and topic not in self._warned_of and not self.is_silent:
            self._warned_of.add(topic)
            warn(message, TrainingWarning)

    def state_dict(self) -> dict[str, Any]:
        return {
            "said": sorted(self._warned_of),
            "first_returns": self._first_returns,
            "is_paid": bool(self._largest_reward),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        first = state["first_returns"]
        self._warned_of, self._first_returns = set(state["said"]), first and list(map(float, first))
        self._largest_reward, self._first_weights = 1e-12 * bool(state["is_paid"]), None

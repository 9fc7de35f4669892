"""Initialises an agent's normalisation statistics from recorded data, or from an earlier VecNormalize."""

from typing import Any

import numpy as np

from pearl_zoo.agent.learner import Learner
from pearl_zoo.buffers.datasets import Dataset
from pearl_zoo.buffers.replay import ReplayBuffer
from pearl_zoo.envs import vec_normalize
from pearl_zoo.errors import warn
from pearl_zoo.spaces.normalize import Normalizer, RewardScaler, merged_moments

_ROWS_AT_ONCE = 1024


def update_statistics(agent: Learner, dataset: Dataset) -> None:
    update_observation_statistics(agent, dataset.observations)
    if dataset.rewards is not None:
        successors = np.arange(1, len(dataset.rewards) + 1, dtype=np.int32)
        if dataset.ends is not None:
            successors[dataset.ends] = -1
        update_reward_statistics(agent, dataset.rewards, successors)


def update_observation_statistics(agent: Learner, packed: np.ndarray) -> None:
    codec, outer = agent.observation_codec, agent.env_source.normalization
    for rows in np.split(packed, range(_ROWS_AT_ONCE, len(packed), _ROWS_AT_ONCE)):
        if agent.normalizer is not None:
            agent.normalizer.update(codec.features(rows))
        elif outer is not None and outer.wrapper.training:
            statistics, batch = vec_normalize.statistics_of(outer.wrapper), codec.unpack(rows)
            for key, moments in statistics["observations"].items():
                _merge(moments, batch if key == vec_normalize.WHOLE else batch[key])
            vec_normalize.fill(outer.wrapper, statistics)


def update_reward_statistics(agent: Learner, rewards: np.ndarray, successors: np.ndarray) -> None:
    """Update the reward statistics. `successors` holds the row of each row's next step, or a negative number."""
    outer, scaler = agent.env_source.normalization, agent.step_preprocessor.reward_scaler
    if outer is not None:
        if outer.wrapper.training:
            statistics = vec_normalize.statistics_of(outer.wrapper)
            _merge(statistics["returns"], _returns_so_far(rewards, successors, outer.wrapper.gamma))
            vec_normalize.fill(outer.wrapper, statistics)
        rewards = outer.wrapper.normalize_reward(rewards)
    if scaler is not None:
        returns = _returns_so_far(rewards, successors, agent.settings.gamma)
        scaler.merge(returns.mean(keepdims=True), returns.var(), len(returns))


def initialize_statistics(agent: Learner, buffer: ReplayBuffer) -> None:
    """Start the normalisers from a buffer that the user has filled, if they have seen nothing yet."""
    outer = agent.env_source.normalization
    own = [part for part in (agent.normalizer, agent.step_preprocessor.reward_scaler) if part is not None]
    are_fresh = [part.count < 1 for part in own] + ([] if outer is None else [vec_normalize.is_fresh(outer.wrapper)])
    if not (len(buffer) and are_fresh and all(are_fresh)):
        return
    update_observation_statistics(agent, buffer.column("observations")[: len(buffer)])
    oldest = buffer.count - len(buffer)
    rows = np.arange(oldest, buffer.count) % buffer.buffer_size
    links = buffer.column("links")[rows].astype(np.int64)
    successors = np.where(links < 0, -1, (links - oldest) % buffer.buffer_size)
    update_reward_statistics(agent, buffer.column("rewards")[rows], successors)


def take_over_vec_normalize(agent: Learner) -> None:
    """Move the statistics into the agent's own normalisers, if training continues without its earlier VecNormalize."""
    envs, settings = agent.env_source, agent.settings
    statistics, changes = envs.earlier_statistics, {}
    if statistics is not None and envs.normalization is None:
        if statistics["norm_obs"] and agent.normalizer is None:
            normalizer = Normalizer.of(agent.observation_codec)
            vec_normalize.adopt(normalizer, statistics, agent.observation_codec)
            agent.normalizer, changes["normalize_observations"] = normalizer, True
            warn(
                "The agent was trained with VecNormalize, but the new environment has none. Training continues with "
                "normalize_observations=True and the saved statistics, so pass raw observations to `predict` from "
                "now on."
            )
        if statistics["norm_reward"] and not getattr(settings, "normalize_rewards", True):
            scaler, returns = RewardScaler(envs.n_envs), statistics["returns"]
            scaler.load_state_dict({**scaler.state_dict(), **returns, "variance": returns["var"]})
            agent.step_preprocessor.reward_scaler, changes["normalize_rewards"] = scaler, True
        agent.settings = settings.model_copy(update=changes)
    envs.earlier_statistics = None


def _returns_so_far(rewards: np.ndarray, successors: np.ndarray, gamma: float) -> np.ndarray:
    """Return the discounted sums whose standard deviation scales rewards."""
    returns: Any = rewards.astype(float).data  # it is as fast as a list, and much smaller
    for row, successor in enumerate(successors.data):
        if 0 <= successor < len(returns):
            returns[successor] += gamma * returns[row]
    return np.asarray(returns)


def _merge(moments: vec_normalize.Statistics, rows: np.ndarray) -> None:
    new = rows.mean(0, np.float64), rows.var(0, np.float64), len(rows)
    mean, variance, moments["count"] = merged_moments(moments["mean"], moments["var"], moments["count"], *new)
    moments["mean"], moments["var"] = np.asarray(mean), np.asarray(variance)

"""An off-policy learner's replay buffer: building it, its own file, when to learn and from which batch."""

import contextlib
import os
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np
from gymnasium.spaces import Box

from pearl_zoo.agent.learner import Learner
from pearl_zoo.agent.loading import read, stored_space
from pearl_zoo.agent.saving import versions
from pearl_zoo.buffers.hindsight import HerReplayBuffer
from pearl_zoo.buffers.on_device import DeviceReplayBuffer
from pearl_zoo.buffers.pixels import FrameReplayBuffer
from pearl_zoo.buffers.replay import Batch, ReplayBuffer
from pearl_zoo.buffers.sequences import SequenceReplayBuffer
from pearl_zoo.envs.episodes import LONG_EPISODE, EpisodeLimit
from pearl_zoo.envs.transitions import Transitions
from pearl_zoo.errors import MALFORMED, UsageError
from pearl_zoo.models.actors import SoftDiscreteActor
from pearl_zoo.sb3.model import attach
from pearl_zoo.spaces.observations import ObservationCodec
from pearl_zoo.spaces.structure import is_large_picture, same_layout, space_to_data
from pearl_zoo.storage.model_file import ModelFile, Source, with_zip_suffix
from pearl_zoo.storage.state import capture, from_bytes, restore
from pearl_zoo.utils.descriptors import Method

_VALUES_AT_ONCE, _STEPS_AT_ONCE = 2**17, 64  # so that a draw stays in the cache, and Ctrl-C never waits long


def make_replay_buffer(agent: Learner) -> ReplayBuffer:
    """Build the buffer that the agent's `ReplaySettings` ask for."""
    kind, options = agent.settings.buffer_recipe()
    if agent.policy_runner.has_memory:
        if kind is not ReplayBuffer or getattr(agent.settings, "prioritized_replay", False):
            other = "prioritized_replay" if kind is ReplayBuffer else kind.__name__
            raise UsageError(
                f"A memory learns from sequences, and {other} replays single steps. Leave one of them out."
            )
        kind = SequenceReplayBuffer
    elif kind is ReplayBuffer and is_large_picture(agent.observation_space):
        kind, options = FrameReplayBuffer, {"new_share": 1 / agent.env_source.stacked_frames()}
    elif kind is ReplayBuffer and agent.device.type != "cpu" and isinstance(agent.observation_space, Box):
        kind, options = DeviceReplayBuffer, {"device": agent.device}
    try:
        buffer = kind(agent.settings.buffer_size, agent.observation_codec, agent.action_codec, **options)
    except TypeError as error:
        raise UsageError(f"{kind.__name__} cannot be built with replay_buffer_kwargs={options}: {error}") from None
    buffer.keeps_own_masks = hasattr(agent, "policy") and isinstance(agent.policy.actor, SoftDiscreteActor)
    if isinstance(buffer, HerReplayBuffer):
        buffer.connect(agent.env_source.require)
        boxes = {leaf.path: leaf.columns for leaf in agent.observation_codec.leaves if isinstance(leaf.space, Box)}
        desired, achieved = boxes.get(("desired_goal",)), boxes.get(("achieved_goal",))
        if agent.normalizer is not None and desired and achieved:
            agent.normalizer.expect_swap(desired, achieved)  # real goals may vary far less than those of hindsight
    # An agent that is loaded only to act must not need the memory, or the environment.
    if agent.env_source.batch is not None:
        buffer.reserve()
        if isinstance(buffer, HerReplayBuffer):
            buffer.check_env()
    return buffer


def save_buffer(agent: Learner, path: Source) -> None:
    manifest = {"algorithm": None, "observation_space": space_to_data(agent.observation_space), "versions": versions()}
    ModelFile(manifest, {"replay": {"algorithm": {"replay_buffer": capture(agent.replay_buffer)}}}).write(path)
    # A script for SB3 looks for the file under the very name that it gave. A pickle of that name is left alone.
    if isinstance(path, str | os.PathLike) and (given := Path(path).expanduser()).suffix == ".pkl":
        with contextlib.suppress(OSError):
            if zipfile.is_zipfile(given):
                given.unlink()
            given.hardlink_to(with_zip_suffix(given))


def load_buffer(agent: Learner, path: Source, end_episodes: bool) -> None:
    file, buffer = read(path), make_replay_buffer(agent)
    try:
        space, state = stored_space(file.manifest["observation_space"]), file.state["replay"]["algorithm"]
        if not same_layout(space, agent.observation_space):
            raise ValueError("its observations are those of another space")
        restore(buffer, _repacked(state["replay_buffer"], ObservationCodec(space), agent.observation_codec))
    except MALFORMED as error:
        message = f"{file.name} holds no replay buffer that fits, and the agent's is unchanged: {error}"
        raise UsageError(message) from error
    if end_episodes:
        buffer.end_episodes()
    agent.replay_buffer = buffer
    attach(agent)


def _repacked(state: Any, stored: ObservationCodec, ours: ObservationCodec) -> Any:
    """Equal Dict spaces may order their keys differently, and so lay out the bytes of an observation differently."""
    if not isinstance(state, dict) or stored.dtype == ours.dtype or not ours.nested:
        return state

    def convert(name: str, value: Any) -> Any:
        if name not in ("observations", "next_observations", "tails"):
            return _repacked(value, stored, ours)
        return ours.pack_batch(stored.unpack(from_bytes(value, stored.dtype)), len(value))

    return {name: convert(name, value) for name, value in state.items()}


def only_with_buffer(method: Method) -> Method:
    """Make a method one that an agent without a replay buffer lacks. Scripts for SB3 tell agents apart by that."""
    return cast(Method, _OnlyWithBuffer(method))


class _OnlyWithBuffer:
    def __init__(self, method: Any) -> None:
        self._method = method

    def __get__(self, agent: Any, owner: Any = None) -> Any:
        if agent is not None and "replay_buffer" not in agent.saved_with_replay:
            raise AttributeError
        return self._method.__get__(agent, owner)


def stored_features(agent: Learner, stored: np.ndarray) -> np.ndarray:
    """Raw observations pass through a VecNormalize around the environments too, if there is one."""
    outer = agent.env_source.normalization
    return agent.features(stored if outer is None else outer.observations(stored, agent.observation_codec))


class ReplayFeed:
    """Fills `agent.replay_buffer`, keeps the rhythm of `train_freq` and `gradient_steps`, and draws batches."""

    def __init__(self, agent: Learner) -> None:
        self._agent, self._run, self._envs = agent, agent.run_state, agent.env_source
        self._new_transitions = 0
        self._new_episodes = 0
        self._ends_at_limits = not (agent.settings.replay_buffer_kwargs or {}).get("handle_timeout_termination", True)
        self.ordered_steps: int | None = None  # by a call of `train`, in place of those earned

    @property
    def is_warming_up(self) -> bool:
        return self._run.num_timesteps < self._run.settings.learning_starts

    def add(self, transitions: Transitions) -> None:
        if self._envs.normalization is not None:
            transitions = self._envs.normalization.raw(transitions, self._agent.observation_codec)
        self._agent.replay_buffer.add(self.with_time_limits(transitions) if self._ends_at_limits else transitions)
        self._new_transitions += len(transitions.slots)
        if True in transitions.terminated.tolist() or True in transitions.truncated.tolist():
            self._new_episodes += int(np.count_nonzero(transitions.terminated | transitions.truncated))

    def with_time_limits(self, transitions: Transitions) -> Transitions:
        """With `handle_timeout_termination=False`, an episode that was cut off counts as over."""
        ended = transitions.terminated | transitions.truncated
        return replace(transitions, terminated=ended) if self._ends_at_limits else transitions

    def end_episodes(self) -> None:
        """The episodes in progress were dropped. That counts as an end, or the next update might never be due."""
        self._agent.replay_buffer.end_episodes()
        self._new_episodes += bool(self._new_transitions)

    def is_due(self) -> bool:
        period = self._period()
        if period:
            return self._new_transitions >= period
        return self._new_episodes >= self._agent.settings.train_freq[0] or self._is_episode_endless()

    def steps_until_due(self, limit: int) -> int:
        """Return how many steps of all environments can be taken as one, up to `limit`: none in the warm-up."""
        period = 0 if self.is_warming_up else self._period()
        return period and min(limit, -((self._new_transitions - period) // self._agent.n_envs))

    def _is_episode_endless(self) -> bool:
        """An update that waits for an episode's end must not wait for ever."""
        steps, rest = divmod(self._new_transitions, self._agent.n_envs)
        if rest or self._new_episodes or steps < LONG_EPISODE:
            return False
        batch = self._agent.env_source.batch
        env: Any = (
            ("the team's game",) if batch is None else (batch.name, partial(batch.has_attr, "_max_episode_steps"))
        )
        return EpisodeLimit().is_reached(steps, *env)

    def _period(self) -> int:
        """Return the transitions from one update to the next, or 0 if updates follow episodes."""
        frequency = getattr(self._run.settings, "train_freq", (1, "episode"))
        if type(frequency) is int:
            return frequency * self._envs.n_envs
        return frequency[0] * self._envs.n_envs if frequency[1] == "step" else 0

    def take_gradient_steps(self) -> int:
        """Return how many gradient steps to take now."""
        steps = self.earned_steps() if self.ordered_steps is None else self.ordered_steps
        if steps > 1:
            self._run.count_passes(steps)
        return steps

    def earned_steps(self) -> int:
        """Return how many gradient steps the new transitions have earned, and start counting afresh."""
        agent, settings = self._agent, self._agent.settings
        period = self._period()
        # Where some environments spend a step on a reset, the count overshoots. The excess goes to the next update.
        excess = self._new_transitions % period if period else 0
        new, self._new_transitions, self._new_episodes = self._new_transitions - excess, excess, 0
        # The buffer can lag behind the count: hindsight waits for an episode's end, and a file may lack replay.
        enough = max(1, min(settings.batch_size, settings.learning_starts, settings.buffer_size))
        if agent.num_timesteps <= settings.learning_starts or len(agent.replay_buffer) < enough:
            return 0
        return new if settings.gradient_steps < 0 else settings.gradient_steps

    def runs_of_batches(self) -> Iterator[tuple[int, Batch]]:
        """Yield the batches that the new transitions have earned, for `Program.scan`: a count, and the rows of all."""
        agent, steps = self._agent, self.take_gradient_steps()
        values = agent.settings.batch_size * agent.observation_codec.size
        # Hindsight changes the goals of a share of each draw, and a user's buffer may have its own rules too.
        is_ours = type(agent.replay_buffer) in (ReplayBuffer, FrameReplayBuffer, SequenceReplayBuffer)
        at_once = max(1, min(_VALUES_AT_ONCE // values, _STEPS_AT_ONCE)) if is_ours else 1
        keeps_bytes = agent.policy_runner.takes_bytes and self._envs.normalization is None
        for first in range(0, steps, at_once):
            count = min(at_once, steps - first)
            yield count, self.batch(count=count, keeps_bytes=keeps_bytes)

    def batch(self, rows: np.ndarray | None = None, count: int = 1, *, keeps_bytes: bool = False) -> Batch:
        """Return `count` uniform samples end to end, or the given rows, as the networks read them."""
        agent, settings = self._agent, self._agent.settings
        buffer, how = agent.replay_buffer, (agent.rng, settings.n_steps, settings.gamma)
        if isinstance(buffer, SequenceReplayBuffer):
            return self._windows(buffer, count)
        if isinstance(buffer, DeviceReplayBuffer) and self._envs.normalization is None:
            batch = buffer.read_on_device(rows, count * settings.batch_size, *how)
        else:
            batch = buffer.sample(count * settings.batch_size, *how) if rows is None else buffer.read(rows, *how)
        del batch["terminated"]  # it is in the discounts
        for name in ("observations", "next_observations"):
            batch[name] = batch[name].reshape(len(batch[name]), -1) if keeps_bytes else self.features(batch[name])
        batch["rewards"] = self.rewards(batch["rewards"])
        return batch

    def _windows(self, buffer: SequenceReplayBuffer, count: int) -> Batch:
        agent, settings = self._agent, self._agent.settings
        how = agent.rng, settings.n_steps, settings.gamma, settings.sequence_length, settings.burn_in
        batch = buffer.sample_windows(count, settings.batch_size, *how)
        del batch["terminated"]
        stored = batch["observations"]
        features = self.features(stored.reshape(-1, *stored.shape[2:])).reshape(*stored.shape[:2], -1)
        return {**batch, "observations": features, "rewards": self.rewards(batch["rewards"])}

    def features(self, stored: np.ndarray) -> np.ndarray:
        return stored_features(self._agent, stored)

    def rewards(self, stored: np.ndarray) -> np.ndarray:
        outer = self._envs.normalization
        return self._agent.scaled_rewards(stored if outer is None else outer.wrapper.normalize_reward(stored))

    def state_dict(self) -> dict[str, Any]:
        return {"transitions": self._new_transitions, "episodes": self._new_episodes}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._new_transitions, self._new_episodes = int(state["transitions"]), int(state["episodes"])

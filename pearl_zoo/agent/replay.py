"""Builds, saves and loads an off-policy agent's replay buffer."""

import contextlib
import os
from pathlib import Path
from typing import Any, TypeGuard, cast

import numpy as np
from gymnasium.spaces import Box

from pearl_zoo.agent.learner import Learner
from pearl_zoo.agent.loading import read, stored_space
from pearl_zoo.agent.saving import versions
from pearl_zoo.buffers.frames import SharedFrames, has_large_images
from pearl_zoo.buffers.replay import ReplayBuffer
from pearl_zoo.errors import MALFORMED, UsageError
from pearl_zoo.models.actors import SoftDiscreteActor
from pearl_zoo.signals.curiosity import CURIOSITY
from pearl_zoo.spaces.observations import ObservationCodec
from pearl_zoo.spaces.structure import same_layout, space_to_data
from pearl_zoo.storage.model_file import ModelFile, Source, buffer_file, refuse_two_readings
from pearl_zoo.storage.state import capture, from_bytes, restore
from pearl_zoo.utils.descriptors import Method
from pearl_zoo.utils.file_kinds import REPLAY_BUFFER, file_kind


def make_replay_buffer(agent: Learner, size: int | None = None) -> ReplayBuffer:
    """Build the buffer that the agent's `ReplaySettings` ask for, or else a standard one of this `size`.

    It gets the storage that suits the agent's observations.
    """
    settings, codec, envs = agent.settings, agent.observation_codec, agent.env_source
    kind, options = settings.buffer_recipe() if size is None else (ReplayBuffer, {})
    size = size or settings.buffer_size
    try:
        buffer: ReplayBuffer = kind(size, codec, agent.action_codec, **options)
    except TypeError as error:
        raise UsageError(f"{kind.__name__} cannot be built with replay_buffer_kwargs={options}: {error}") from None
    has_memory, has_images = agent.policy_runner.has_memory, has_large_images(codec)
    if has_memory and not buffer.has_stock_sampling:
        raise UsageError(
            f"A recurrent policy trains on sequences, but {kind.__name__} overrides the sampling of single steps. Use "
            "the default replay buffer, or a policy that is not recurrent."
        )
    if has_memory and len(buffer):
        raise UsageError(
            f"A recurrent policy needs a replay buffer that starts empty. Fill {kind.__name__} after the agent is "
            "built."
        )
    if buffer.relabels and settings.declares("curiosity", CURIOSITY) and settings.curiosity is not None:
        raise UsageError(
            "HER recomputes the rewards, which would discard the curiosity bonus. Use either HER or curiosity."
        )
    if buffer.relabels and settings.has_cost_limit:
        raise UsageError("HER does not support cost_limit, as it recomputes the rewards but not the costs. Remove one.")
    can_mirror = agent.device.type != "cpu" and isinstance(codec.space, Box) and not (has_images or has_memory)
    can_share_frames = has_images and not len(buffer)  # a subclass's constructor may have stored whole images
    buffer.configure(
        frames=SharedFrames(codec, size, 1 / envs.stacked_frames()) if can_share_frames else None,
        device=agent.device if can_mirror else None,
        sequences=has_memory,
        own_masks=isinstance(agent.policy.actor, SoftDiscreteActor),
        time_limits_terminate=not (settings.replay_buffer_kwargs or {}).get("handle_timeout_termination", True),
        costs=settings.has_cost_limit,
    )
    buffer.connect(envs.require, agent.normalizer)
    if envs.batch is not None:  # an agent that is loaded only to act must not need the memory, or the environment
        buffer.reserve()
        buffer.check_env()
    return buffer


def save_buffer(agent: Learner, path: Source) -> None:
    manifest = {"algorithm": None, "observation_space": space_to_data(agent.observation_space), "versions": versions()}
    if (codec := agent.observation_codec).sets:
        manifest["padded_space"] = space_to_data(codec.padded_space)
    file = ModelFile(manifest, {"replay": {"algorithm": {"replay_buffer": capture(agent.replay_buffer)}}})
    if not _is_local(path):
        return file.write(path)
    file.write(target := buffer_file(path))
    # SB3 scripts expect the file under exactly the name that they gave. An unrelated file of that name is kept.
    if (given := Path(path).expanduser()).suffix == ".pkl":
        with contextlib.suppress(OSError):
            if file_kind(given) == REPLAY_BUFFER:
                given.unlink()
            given.hardlink_to(target)
    return None


def _is_local(path: Source) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(path, str | os.PathLike) and not str(path).startswith("hf://")


def load_buffer(agent: Learner, path: Source, end_episodes: bool) -> None:
    if _is_local(path) and (own_file := buffer_file(path)).is_file():
        if (given := Path(path).expanduser()).is_file():
            refuse_two_readings(given, given)
        path = own_file
    file, buffer = read(path), make_replay_buffer(agent)
    try:
        space, state = stored_space(file.manifest["observation_space"]), file.state["replay"]["algorithm"]
        if not same_layout(space, agent.observation_space):
            raise ValueError("it was saved with a different observation space")
        stored = ObservationCodec(space, agent.observation_codec.padding)
        if stored.sets and not same_layout(stored_space(file.manifest["padded_space"]), stored.padded_space):
            raise ValueError("it was saved with a different max_items or max_edges")
        restore(buffer, _repacked(state["replay_buffer"], stored, agent.observation_codec))
    except MALFORMED as error:
        message = f"{file.name} holds no compatible replay buffer, so the agent's buffer is unchanged: {error}"
        raise UsageError(message) from error
    if end_episodes:
        buffer.end_episodes()
    previous = getattr(agent, "replay_buffer", None)  # a script may have deleted it, to free the memory first
    if previous is not None and not buffer.prioritized_sampler.count:
        buffer.prioritized_sampler = previous.prioritized_sampler  # format version 1 kept priorities in the model file
    agent.replay_buffer = buffer


def _repacked(state: Any, stored: ObservationCodec, ours: ObservationCodec) -> Any:
    """Equal Dict spaces may order their keys differently, and so lay out the bytes of an observation differently."""
    if not isinstance(state, dict) or stored.dtype == ours.dtype or not ours.nested:
        return state

    def convert(name: str, value: Any) -> Any:
        if "frames" in state and name != "waiting":  # records with shared frames have one layout
            return value
        if name not in ("observations", "next_observations", "tails"):
            return _repacked(value, stored, ours)
        return ours.pack_batch(stored.unpack(from_bytes(value, stored.dtype)), len(value))

    return {name: convert(name, value) for name, value in state.items()}


def only_with_buffer(method: Method) -> Method:
    """Hide a method on agents that have no replay buffer, because SB3 scripts test for it with `hasattr`."""
    return cast(Method, _OnlyWithBuffer(method))


class _OnlyWithBuffer:
    def __init__(self, method: Any) -> None:
        self._method = method

    def __get__(self, agent: Any, owner: Any = None) -> Any:
        if agent is not None and "replay_buffer" not in agent.saved_with_replay:
            raise AttributeError
        return self._method.__get__(agent, owner)


def stored_features(agent: Learner, stored: np.ndarray) -> np.ndarray:
    """Convert stored observations to network inputs, applying the environments' VecNormalize if there is one."""
    outer = agent.env_source.normalization
    return agent.features(stored if outer is None else outer.observations(stored, agent.observation_codec))


def window_features(agent: Learner, windows: np.ndarray) -> np.ndarray:
    """Apply `stored_features` to observations of the shape `[windows, steps, ...]`."""
    return stored_features(agent, windows.reshape(-1, *windows.shape[2:])).reshape(*windows.shape[:2], -1)

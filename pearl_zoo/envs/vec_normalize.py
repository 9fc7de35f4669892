"""SB3's VecNormalize around the environments: its raw values, and its statistics as plain data."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from pearl_zoo.envs.wrapper_state import read_moments, write_moments
from pearl_zoo.errors import UsageError
from pearl_zoo.spaces.normalize import Normalizer
from pearl_zoo.spaces.observations import ObservationCodec

Statistics = dict[str, Any]
OPTIONS = ("norm_obs", "norm_reward", "clip_obs", "clip_reward", "gamma", "epsilon")
WHOLE = ""  # the key for the moments of an observation that is no Dict


def is_vec_normalize(value: Any) -> bool:
    return any(kind.__name__ == "VecNormalize" for kind in type(value).__mro__)


def statistics_of(wrapper: Any) -> Statistics:
    options = {name: np.asarray(getattr(wrapper, name)).item() for name in OPTIONS}
    observations = {key: read_moments(moments) for key, moments in _moments(wrapper).items()}
    return {**options, "observations": observations, "returns": read_moments(wrapper.ret_rms)}


def fill(wrapper: Any, statistics: Statistics) -> None:
    """Give a VecNormalize these moments. Its options stay as they are."""
    own, stored = _moments(wrapper), statistics["observations"]
    write_moments(wrapper.ret_rms, statistics["returns"])
    for key in own.keys() & stored:
        write_moments(own[key], stored[key])


def is_fresh(wrapper: Any) -> bool:
    return all(moments.count < 1 for moments in (wrapper.ret_rms, *_moments(wrapper).values()))


def normalizer_for(statistics: Statistics | None, codec: ObservationCodec) -> Normalizer | None:
    """Return a normaliser equivalent to the VecNormalize, or None if that does not normalise observations."""
    if statistics is None or not statistics["norm_obs"]:
        return None
    columns, mean, variance = np.zeros(codec.size, bool), np.zeros(codec.size), np.ones(codec.size)
    leaves = {"".join(map(str, leaf.path)): leaf for leaf in codec.leaves}
    for key, moments in statistics["observations"].items():
        if key not in leaves or moments["mean"].shape != leaves[key].shape or leaves[key].is_image:
            raise UsageError(
                f"The VecNormalize does not match the observation space {codec.space}. It must be the one from "
                "training, and must come after any frame stacking. Otherwise, run the agent with all of its original "
                "wrappers."
            )
        at = leaves[key].columns
        columns[at], mean[at], variance[at] = True, moments["mean"].ravel(), moments["var"].ravel()
    normalizer = Normalizer(columns, float(statistics["clip_obs"]), float(statistics["epsilon"]))
    normalizer.mean, normalizer.variance, normalizer.count = mean, variance, float(moments["count"])
    return normalizer


def adopt(normalizer: Normalizer, statistics: Statistics, codec: ObservationCodec) -> None:
    """Make an agent's own normaliser do the VecNormalize's work."""
    theirs = normalizer_for(statistics, codec)
    if theirs is None or (theirs.columns != normalizer.columns).any():
        raise UsageError(
            f"The VecNormalize does not match the observation space {codec.space}. To be converted to the agent's own "
            "normaliser, it must cover every Box that is not an image. Otherwise, keep it as a wrapper of the "
            "environment."
        )
    normalizer.load_state_dict(theirs.state_dict())


def normalized_space(space: Space, wrapper: Any) -> Space:
    """VecNormalize gives floats, but leaves a Box of integers as its space."""

    def floats(part: Any) -> Space:
        is_whole = isinstance(part, spaces.Box) and part.dtype.kind != "f"
        return spaces.Box(-wrapper.clip_obs, wrapper.clip_obs, part.shape) if is_whole else part

    keys = _moments(wrapper) if wrapper.norm_obs else {}
    if isinstance(space, spaces.Dict):
        return spaces.Dict([(key, floats(part) if key in keys else part) for key, part in space.items()])
    return floats(space) if keys else space


class Normalization:
    """The replay buffer stores raw values. They are normalised with the current statistics when they are sampled."""

    def __init__(self, wrapper: Any) -> None:
        self.wrapper = wrapper
        self._before: Any = None

    def before_step(self) -> None:
        self._before = copy.deepcopy(getattr(self.wrapper, "old_obs", None))

    def raw(self, transitions: Any, codec: ObservationCodec) -> Any:
        """Return the transitions of the last step as they were beneath the wrapper."""
        wrapper, count = self.wrapper, len(transitions)
        try:
            before, after = (codec.pack_batch(batch, count) for batch in (self._before, wrapper.get_original_obs()))
        except UsageError:
            raise UsageError(
                "The replay buffer needs the unnormalised observations, but a wrapper outside VecNormalize changes "
                "their shape. Make VecNormalize the outermost wrapper, outside VecFrameStack and similar wrappers."
            ) from None
        if (ended := np.flatnonzero(transitions.terminated | transitions.truncated)).size:
            last = wrapper.unnormalize_obs(codec.unpack(transitions.next_observations[ended]))
            after[ended] = codec.pack_batch(last, len(ended))
        rewards = np.array(wrapper.get_original_reward(), float)
        return replace(transitions, observations=before, next_observations=after, rewards=rewards)

    def observations(self, packed: np.ndarray, codec: ObservationCodec) -> np.ndarray:
        return codec.pack_batch(self.wrapper.normalize_obs(codec.unpack(packed)), len(packed))


def _moments(wrapper: Any) -> dict[str, Any]:
    moments = vars(wrapper).get("obs_rms", {})
    return moments if isinstance(moments, dict) else {WHOLE: moments}

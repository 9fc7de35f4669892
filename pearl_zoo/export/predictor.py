"""`predict(deterministic=True)` as one torch module, which each export format traces."""

import copy
import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from pearl_zoo.agent import Agent
from pearl_zoo.envs.vec_normalize import normalizer_for
from pearl_zoo.errors import UsageError, warn
from pearl_zoo.models.distributions import actions_of
from pearl_zoo.models.encoders import set_precision
from pearl_zoo.models.recall import recall
from pearl_zoo.spaces.actions import ActionCodec
from pearl_zoo.spaces.leaves import Leaf
from pearl_zoo.spaces.normalize import Normalizer
from pearl_zoo.spaces.observations import tensor_features


def agent_to_export(model: Agent, policy: str | None) -> Agent:
    """Return the agent itself or one policy of a team, and warn of the wrappers that an export leaves out."""
    if names := model.env_source.converting_wrappers():
        warn(
            f"The agent was trained with the wrappers {', '.join(names)}, which are not part of the exported policy. "
            "It works with the wrapped observations and actions, so apply the same transformations when you run it."
        )
    if model.env_source.task is not None:
        raise UsageError(
            "This agent optimises a function, so it has no policy to export. Its result is the attribute `solution`."
        )
    if not model.team_members:
        if policy is not None:
            raise UsageError("`policy` selects one policy of a team, but this is a single agent. Remove the argument.")
        return model
    learners = model.learners
    if policy is None and len(learners) == 1:
        return next(iter(learners.values()))
    if policy not in learners:
        raise UsageError(
            "An exported file holds only one of the team's policies. Choose one with `policy` (--policy): "
            f"{', '.join(learners)}."
        )
    return learners[policy]


class Predictor(nn.Module):
    """The codecs and the normaliser, which the agent runs in NumPy, as torch operators around its actor.

    Its inputs are the observation's `leaves`, the state if it has a memory, and the masks if it `takes_masks`.
    By default, it takes them only if training had masks outside the observation.
    """

    def __init__(self, model: Agent, *, always_takes_masks: bool = False) -> None:
        super().__init__()
        codec, self.actions = model.observation_codec, model.action_codec
        normalizer = model.normalizer or normalizer_for(model.env_source.outer_statistics(), codec)
        self.actor = copy.deepcopy(model.policy.actor).cpu().requires_grad_(False)
        set_precision(self.actor, "float32")
        self.codec, self.leaves = codec, codec.actor_leaves
        self.category_runs = {leaf: leaf.category_runs for leaf in self.leaves}
        obeys_masks = model.settings.action_masking and bool(self.actions.choices)
        self.mask_position = self.leaves.index(codec.mask_leaf) if obeys_masks and codec.mask_leaf else None
        self.takes_masks = model.policy_runner.was_masked and self.mask_position is None
        self.takes_masks |= always_takes_masks and bool(self.actions.choices)
        self.state_size = 0 if (memory := model.policy_runner.memory) is None else memory.state_size
        self.parts = [(part, _to_env(part.codec)) for part in self.actions.parts]
        self.output_names = [".".join(["action", *map(str, part.path)]) for part in self.actions.parts]
        self.output_names += ["next_state"] * bool(self.state_size)
        self.statistics = None if normalizer is None else _in_float32(normalizer)
        self.eval()

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        rows = [value.reshape(-1, math.prod(value.shape[1:])) for value in inputs]
        given = {leaf: self._features(leaf, rows[at]) for at, leaf in enumerate(self.leaves)}
        blank = given[self.leaves[0]].new_zeros(rows[0].shape[0], 1)  # for the keys that only the critic reads
        features = torch.cat([given.get(leaf, blank.expand(-1, leaf.width)) for leaf in self.codec.leaves], 1)
        masks = rows[-1] if self.takes_masks else None
        if self.mask_position is not None:
            masks = rows[self.mask_position].bool() if masks is None else masks & rows[self.mask_position].bool()
        if self.codec.selected is not None:
            masks = self.codec.selected.tensor_masks(features, masks)
        features, states = self._normalized(features), list[Tensor]()
        if self.state_size:
            features, *states = recall([self.actor.encoder], features, rows[len(self.leaves)])
        actions = self.actor(features, masks, None)
        return *(to_env(actions_of(part, actions)) for part, to_env in self.parts), *states

    def _features(self, leaf: Leaf, values: Tensor) -> Tensor:
        runs, has_pixels = self.category_runs[leaf], leaf.is_image and self.codec.scale_images
        return tensor_features([(values.long() if runs else values, runs, has_pixels)])

    def _normalized(self, features: Tensor) -> Tensor:
        if self.statistics is None:
            return features
        mean, rest_of_mean, std, clip = self.statistics
        return ((features - mean - rest_of_mean) / std).maximum(-clip).minimum(clip)


def _in_float32(normalizer: Normalizer) -> list[Tensor]:
    """The mean in two float32 parts keeps the precision of float64, which many runtimes lack."""
    mean = np.where(normalizer.columns, normalizer.mean, 0)
    std = np.where(normalizer.columns, np.sqrt(normalizer.variance + normalizer.epsilon), 1)
    clip = np.where(normalizer.columns, normalizer.clip, np.inf)
    return [torch.as_tensor(part.astype(np.float32)) for part in (mean, mean - mean.astype(np.float32), std, clip)]


def _to_env(codec: ActionCodec) -> Callable[[Tensor], Tensor]:
    """Return `codec.tensor_to_env`, in a float type that runtimes have and that holds the bounds."""
    if not codec.is_continuous:
        return codec.tensor_to_env
    bounds = torch.as_tensor(codec.stacked_bounds().astype(np.promote_types(codec.low.dtype, np.float32)))
    rows = bounds.unbind()
    return lambda actions: codec.tensor_to_env(actions.to(bounds.dtype), rows)

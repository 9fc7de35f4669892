"""Converts observations to actions. It holds everything that acting needs, and no training state."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from pearl_zoo.engine import Engine, Program
from pearl_zoo.errors import UsageError, warn
from pearl_zoo.models.memory import Memory
from pearl_zoo.models.networks import ActorCritic, Policy
from pearl_zoo.models.recall import RecurrentEncoder, memory_of, recall
from pearl_zoo.models.states import UsersStates
from pearl_zoo.spaces.actions import ActionCodec
from pearl_zoo.spaces.normalize import Normalizer
from pearl_zoo.spaces.observations import ObservationCodec
from pearl_zoo.spaces.structure import is_large_image
from pearl_zoo.utils.arrays import on_host


class PolicyRunner:
    """Agents, their workers and their opponents all act through one of these. Give it its `policy` before use."""

    policy: Policy

    def __init__(
        self,
        observation_codec: ObservationCodec,
        action_codec: ActionCodec,
        normalizer: Normalizer | None,
        engine: Engine,
        reads_masks: bool = True,
        epsilon: Callable[[], float] | None = None,
    ) -> None:
        self.observation_codec, self.action_codec = observation_codec, action_codec
        self.normalizer, self.engine = normalizer, engine
        self.reads_masks = reads_masks and bool(action_codec.choices)
        self.was_masked = False  # whether training met action masks, which a user of `predict` must then pass
        self.epsilon = epsilon  # a Q-network has no distribution, so it samples epsilon-greedily
        self.forward = engine.compile(self._predict)
        self._users_states = UsersStates()
        self._has_large_images = observation_codec.is_pixels and is_large_image(observation_codec.space)

    def take(self, policy: Policy) -> None:
        """Use this policy for acting and training from now on. Any `torch.compile` wrapper is removed."""
        self.policy = self.engine.networks = getattr(policy, "_orig_mod", policy)
        self.engine.follow_weights()
        vars(self).pop("has_memory", None)

    def late_bound(self, function: Any) -> Any:
        """Wrap a method of one of the policy's modules, so that it still works after that module is replaced."""
        owner = getattr(function, "__self__", None)
        modules = self.policy.named_modules() if isinstance(owner, nn.Module) and hasattr(self, "policy") else ()
        place = next((name for name, module in modules if module is owner), None)
        if place is None or getattr(owner, function.__name__, None) != function:
            return function
        path = (*filter(None, place.split(".")), function.__name__)

        def call(*args: Any, **kwargs: Any) -> Any:
            found: Any = self.policy
            for name in path:
                found = getattr(found, name)
            return found(*args, **kwargs)

        call.__name__ = function.__name__
        return call

    def features(self, packed: np.ndarray) -> np.ndarray:
        """Return packed observations as the networks read them."""
        features = self.observation_codec.features(packed)
        return features if self.normalizer is None else self.normalizer(features)

    def flat_actions(
        self, features: np.ndarray, masks: np.ndarray | None, rng: np.random.Generator | None, is_query: bool = False
    ) -> Any:
        """Return the most likely actions, or with `rng` sampled ones. A user's query may have any number of rows."""
        forward = self.forward.query if is_query else self.forward.padded
        if rng is not None and self.epsilon is not None:
            return self.action_codec.partly_random(forward(features, masks, None), masks, self.epsilon(), rng)
        draw_noise = None if rng is None else getattr(self.policy.actor, "draw_noise", None)
        return forward(features, masks, None if draw_noise is None else draw_noise(rng, len(features)))

    def act(
        self,
        packed: np.ndarray,
        masks: np.ndarray | None,
        rng: np.random.Generator | None,
        outer: Normalizer | None = None,
        states: dict[int, np.ndarray] | None = None,
        slots: Iterable[int] = (),
    ) -> np.ndarray:
        """Return actions in the environment's form. `outer` replaces a normalising wrapper that is missing.

        A recurrent policy reads and updates the `states` of the rows' `slots`. A slot without one starts an episode.
        """
        packed = self.observation_codec.widened(packed)
        features = self.features(packed) if outer is None else outer(self.features(packed))
        if self.has_memory and (memory := self.memory) is not None:
            assert states is not None
            blank, slots = np.zeros(memory.state_size, np.float32), list(map(int, slots))
            before = np.stack([blank if state is None else state for state in map(states.get, slots)])
            features, after = self.recall(features, before)
            states.update(zip(slots, after, strict=True))
        return self.action_codec.to_env(self.flat_actions(features, masks, rng))

    def predict(
        self,
        observation: Any,
        action_masks: Any,
        rng: np.random.Generator,
        deterministic: bool,
        state: Any = None,
        episode_start: Any = None,
    ) -> tuple[Any, Any]:
        """Return the action for a user's observation, or the actions for a batch, and the next hidden state."""
        packed, single = self.observation_codec.parse_for_actor(observation)
        masks, features = self.masks_for(packed, action_masks), self.features(packed)
        if self.has_memory and (memory := self.memory) is not None:
            features, flat = self.recall(features, self._users_states.read(memory, state, episode_start, len(packed)))
            state = self._users_states.write(memory, flat)
        actions = self.action_codec.to_env(self.flat_actions(features, masks, None if deterministic else rng, True))
        return self.action_codec.each(actions)[0] if single else self.action_codec.batch(actions), state

    @property
    def takes_bytes(self) -> bool:
        """Whether an update may be given images as rows of bytes, to turn into floats itself."""
        return self._has_large_images and not self.has_memory

    def on_bytes(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **batch: Any) -> Any:
            for name in ("observations", "next_observations"):
                if getattr(batch.get(name), "dtype", None) == torch.uint8:
                    batch[name] = batch[name].float().div_(255)
            return function(*args, **batch)

        call.__name__ = function.__name__
        return call

    @cached_property
    def has_memory(self) -> bool:
        return hasattr(self, "policy") and self.memory is not None  # an algorithm may build its buffer first

    @property
    def memory(self) -> Memory | None:
        return memory_of(self.policy.actor)

    def recurrent_encoders(self, with_critic: bool) -> list[RecurrentEncoder]:
        """Return the encoders whose memories run at each step. In training, a critic of states has its own."""
        critic = self.policy.critic.encoder if with_critic and isinstance(self.policy, ActorCritic) else None
        encoders = dict.fromkeys([self.policy.actor.encoder, critic])
        return [encoder for encoder in encoders if isinstance(encoder, RecurrentEncoder)]

    def recall(
        self, features: np.ndarray, state: np.ndarray, with_critic: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Advance the recurrent modules by one step. Return the networks' inputs and the next hidden state."""
        both = self._recalling.map_rows(np.concatenate([on_host(features), state], 1, dtype=np.float32), with_critic)
        return both[:, : -state.shape[1]], both[:, -state.shape[1] :]

    @cached_property
    def _recalling(self) -> Program:
        return self.engine.compile(self._recall, may_wait=True)

    def _recall(self, both: Tensor, with_critic: bool) -> Tensor:
        size = self.observation_codec.size
        return torch.cat(recall(self.recurrent_encoders(with_critic), both[:, :size], both[:, size:]), 1)

    def note_masks(self, packed: np.ndarray, masks: np.ndarray | None) -> None:
        """Training has met these masks. Those that only exclude absent items do not count, as `predict` knows them."""
        if masks is not None and not self.was_masked:
            selected = self.observation_codec.selected
            self.was_masked = selected is None or not np.array_equal(masks, selected.masks(packed))

    def parse_masks(self, packed: np.ndarray, given: Any) -> np.ndarray | None:
        """Return the masks that a user gave, or else those inside the observations, if they are to be obeyed."""
        if given is None and not self.reads_masks:
            return None
        return self.observation_codec.masks(packed, given, self.action_codec)

    def masks_for(self, packed: np.ndarray, given: Any) -> np.ndarray | None:
        """Return the masks to act with, each of which allows some action."""
        masks = self.parse_masks(packed, given)
        if self.was_masked and given is None and (masks is None or self.observation_codec.mask_leaf is None):
            message = "This agent was trained with action masks. Pass action_masks, or it may choose illegal actions."
            warn(message)
        if masks is None:
            return None
        empty = self.action_codec.first_empty_mask(masks)
        if empty is not None:
            raise UsageError(f"The action mask of row {empty} allows no action. Every mask must allow at least one.")
        return masks

    def _predict(self, observations: Tensor, masks: Tensor | None, noise: Tensor | None) -> Any:
        return self.policy.actor(observations, masks, noise)

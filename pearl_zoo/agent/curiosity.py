"""Adds a bonus for novelty to the rewards that a learner gets, and trains the networks behind it."""

import copy
import math
from dataclasses import replace
from typing import Any

import numpy as np
from torch import Tensor, nn

from pearl_zoo.agent.learner import Learner
from pearl_zoo.engine import Optimizer
from pearl_zoo.envs.transitions import Transitions
from pearl_zoo.errors import DivergedError, UsageError
from pearl_zoo.signals.curiosity import BONUSES, CURIOSITY, EMBEDDING_SIZE, E3b, elliptical_bonus
from pearl_zoo.spaces.normalize import Normalizer
from pearl_zoo.storage.state import capture, from_bytes, restore

_BATCH_SIZE, _LEARNING_RATE = 64, 1e-3
_HORIZON = 2_000  # transitions over which the typical bonus is taken
_LARGEST = 10.0  # times the typical bonus


def is_curious(settings: Any) -> bool:
    """An algorithm of a user's own may have a setting of this name, with another meaning."""
    field = type(settings).model_fields.get("curiosity")
    return field is not None and CURIOSITY in field.metadata and settings.curiosity is not None


class Curiosity:
    """Raw bonuses shrink as their networks learn, so they are divided by their recent root mean square."""

    def __init__(self, agent: Learner) -> None:
        self._agent, self._codec = agent, agent.observation_codec
        self.module = _module_for(agent).to(agent.device).eval()
        weights = [weight for weight in self.module.parameters() if weight.requires_grad]
        self._optimizer = Optimizer(weights) if weights else None
        self._normalizer = Normalizer(self._codec.continuous_columns(), clip=5.0)
        self._mean_square, self._count = 0.0, 0
        self._waiting: list[tuple[np.ndarray, ...]] = []  # transitions that the networks are yet to learn from
        self._inverses = np.zeros((0, EMBEDDING_SIZE, EMBEDDING_SIZE))  # E3B's, for each slot
        self._is_new = np.ones(0, bool)
        engine = agent.policy_runner.engine
        self._score = engine.compile(self._curiosity_bonus, may_wait=True)
        self._train = engine.compile(self._curiosity_step, trains=self.module, may_wait=True)

    def rewarded(self, transitions: Transitions) -> Transitions:
        """Return the transitions of one step with the bonus in their rewards."""
        agent = self._agent
        if "replay_buffer" in agent.saved_with_replay and agent.env_source.normalization is not None:
            raise UsageError(
                "Under VecNormalize the replay buffer keeps the environment's own rewards, without curiosity's bonus. "
                "Use normalize_observations and normalize_rewards in its place."
            )
        seen = transitions.observations, transitions.actions, transitions.next_observations
        self._normalizer.update(self._codec.features(transitions.next_observations))
        raw = self._score(*self._inputs(*seen)).astype(float)
        if isinstance(self.module, E3b):
            raw = self._within_episodes(raw, transitions)
        bonuses = agent.scheduled("curiosity_coef") * self._scaled(raw)
        agent.logger.record_mean("Reward/curiosity_bonus", float(bonuses.mean()))
        self._learn_from(seen)
        return replace(transitions, rewards=transitions.rewards + bonuses)

    def end_episodes(self, n_slots: int) -> None:
        if isinstance(self.module, E3b):
            self._inverses, self._is_new = np.zeros((n_slots, *self._inverses.shape[1:])), np.ones(n_slots, bool)

    def _inputs(self, packed: np.ndarray, actions: np.ndarray, following: np.ndarray) -> tuple[np.ndarray, ...]:
        return (
            self._normalizer(self._codec.features(packed)),
            actions,
            self._normalizer(self._codec.features(following)),
        )

    def _within_episodes(self, embeddings: np.ndarray, transitions: Transitions) -> np.ndarray:
        slots, is_new = transitions.slots, self._is_new[transitions.slots]
        self._inverses[slots[is_new]] = np.eye(EMBEDDING_SIZE) / E3b.RIDGE
        bonuses, self._inverses[slots] = elliptical_bonus(embeddings, self._inverses[slots])
        self._is_new[slots] = transitions.terminated | transitions.truncated
        return bonuses * ~is_new  # anything is far from nothing

    def _scaled(self, raw: np.ndarray) -> np.ndarray:
        square = float(raw @ raw) / len(raw)
        if not math.isfinite(square):
            raise DivergedError("Curiosity's bonus is not a finite number. Check its module, or scale the actions.")
        self._count = min(self._count + len(raw), _HORIZON)
        self._mean_square += (square - self._mean_square) * min(1, len(raw) / self._count)
        return np.clip(raw / (math.sqrt(self._mean_square) + 1e-12), -_LARGEST, _LARGEST)

    def _learn_from(self, seen: tuple[np.ndarray, ...]) -> None:
        if self._optimizer is None:
            return
        self._waiting.append(seen)
        if sum(len(actions) for _, actions, _ in self._waiting) >= _BATCH_SIZE:
            columns = self._joined()
            whole = len(columns[0]) // _BATCH_SIZE * _BATCH_SIZE
            self._waiting = [tuple(column[whole:] for column in columns)]
            for start in range(0, whole, _BATCH_SIZE):
                loss = self._train(*self._inputs(*(column[start : start + _BATCH_SIZE] for column in columns)))
            self._agent.logger.record("Loss/curiosity_loss", loss)

    def _joined(self) -> list[np.ndarray]:
        return [np.concatenate(column) for column in zip(*self._waiting, strict=True)]

    def _outputs(self, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        result = self.module(*inputs)
        shapes = [getattr(part, "shape", None) for part in result] if isinstance(result, tuple) else None
        if not isinstance(self.module, E3b) and shapes != [(len(inputs[0]),), ()]:
            raise UsageError("A curiosity module must return a bonus for each row, and a loss of one number.")
        return result

    def _curiosity_bonus(self, *inputs: Tensor) -> Tensor:
        return self._outputs(*inputs)[0]

    def _curiosity_step(self, *inputs: Tensor) -> Tensor:
        assert self._optimizer is not None
        loss = self._outputs(*inputs)[1]
        self._optimizer.minimize(loss, _LEARNING_RATE)
        return loss

    def state_dict(self) -> dict[str, Any]:
        parts = {"module": self.module, "optimizer": self._optimizer, "normalizer": self._normalizer}
        return {**capture(parts), "mean_square": self._mean_square, "count": self._count}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name, part in (("module", self.module), ("optimizer", self._optimizer), ("normalizer", self._normalizer)):
            restore(part, state[name])
        self._mean_square, self._count = float(state["mean_square"]), int(state["count"])

    def experience(self) -> dict[str, Any]:
        """Return what belongs to the episodes in progress."""
        return {"waiting": self._joined(), "inverses": self._inverses, "is_new": self._is_new}

    def go_on_from(self, experience: dict[str, Any] | None) -> None:
        if experience is None:  # curiosity was switched on at loading
            return self.end_episodes(self._agent.n_envs)
        self._inverses, self._is_new = np.array(experience["inverses"], float), np.array(experience["is_new"], bool)
        if experience["waiting"]:
            packed, actions, following = experience["waiting"]
            self._waiting = [(from_bytes(packed, self._codec.dtype), actions, from_bytes(following, self._codec.dtype))]
        return None


def _module_for(agent: Learner) -> nn.Module:
    chosen = agent.settings.curiosity
    if isinstance(chosen, str):
        return BONUSES[chosen](agent.networks.encoder, agent.action_codec)
    try:
        return (
            chosen(agent.observation_space, agent.action_space) if isinstance(chosen, type) else copy.deepcopy(chosen)
        )
    except TypeError as error:
        raise UsageError(
            f"A class given as curiosity is built as cls(observation_space, action_space): {error}"
        ) from error

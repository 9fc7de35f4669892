"""Members play their episodes, in this process or in a worker."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from pearl_zoo.envs.batch import EnvBatch, Step
from pearl_zoo.envs.episodes import Episode, play
from pearl_zoo.evolution.evaluators.population import Players
from pearl_zoo.spaces.normalize import RunningMoments
from pearl_zoo.utils.arrays import joined

if TYPE_CHECKING:
    from pearl_zoo.agent import Agent

_MERGE_EVERY = 256  # steps whose observations wait, so that the normaliser's statistics come in large batches

# The observations, the flat actions, the masks, and the actions as the environments took them.
Moves = tuple[np.ndarray, np.ndarray, np.ndarray | None, np.ndarray]
OnStep = Callable[[np.ndarray, Moves, Step, list[Episode]], None]


def play_members(
    agent: "Agent", players: Players, envs: EnvBatch, seeds: list[int], on_step: OnStep
) -> tuple[list[Episode], np.ndarray, "ObservationTally"]:
    """Play an episode for each seed, and return them with their returns and with what was observed."""
    seen, hooks = ObservationTally(agent), agent._hooks
    moves: Any = None

    def act(running: np.ndarray, observations: np.ndarray, masks: np.ndarray | None) -> np.ndarray:
        nonlocal moves
        hooks.release_step()
        actions = players.act(running, seen.features(observations, masks), masks)
        moves = observations, actions, masks, agent.action_codec.to_env(actions)
        return moves[-1]

    return *play(envs, seeds, act, lambda running, step, ended: on_step(running, moves, step, ended)), seen


class ObservationTally:
    """Collects a generation's observations for the normaliser, which must not move while members are compared."""

    def __init__(self, agent: "Agent") -> None:
        self._agent = agent
        self._waiting: list[np.ndarray] = []
        self._total = RunningMoments(0 if agent.normalizer is None else len(agent.normalizer.mean), count=0)

    def features(self, packed: np.ndarray, masks: np.ndarray | None) -> np.ndarray:
        agent = self._agent
        if masks is not None and not agent._was_masked:
            agent._was_masked = True
        features = agent.observation_codec.features(packed)
        if agent.normalizer is None:
            return features
        self._waiting.append(features)
        if len(self._waiting) >= _MERGE_EVERY or features.nbytes > 2**17:
            self._summarise()
        return agent.normalizer(features)

    def moments(self) -> tuple[np.ndarray, np.ndarray, float] | None:
        """Return the mean, variance and count of all that was observed, if there is a normaliser to take them."""
        self._summarise()
        return (self._total.mean, self._total.variance, self._total.count) if self._total.count else None

    def commit(self) -> None:
        if (moments := self.moments()) is not None:
            self._agent.normalizer.merge(*moments)  # type: ignore[union-attr]

    def _summarise(self) -> None:
        if self._waiting:
            rows, self._waiting = joined(self._waiting), []
            self._total.update(rows)

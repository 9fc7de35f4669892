"""Many members acting at once, each in its own episode."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from pearl_zoo.agent.health import Health
from pearl_zoo.evolution.noise import ActionNoise
from pearl_zoo.models.population import Population
from pearl_zoo.models.recall import Stepper
from pearl_zoo.models.runner import PolicyRunner
from pearl_zoo.spaces.normalize import RunningMoments
from pearl_zoo.utils.arrays import joined

_MERGE_EVERY = 256  # steps whose observations wait, so that the normaliser's statistics come in large batches


class PopulationRunner:
    """Seats the members whose episodes run in a Population, and closes the ranks as episodes end."""

    def __init__(self, runner: PolicyRunner) -> None:
        self.runner = runner
        self.health: Health | None = None  # of the agent, if that is in this process
        self._population: Population | None = None
        self._sources: np.ndarray | None = None  # the row of the inputs that each seat gets
        self._forward = runner.engine.compile(self._population_act)

    def begin(self, members: np.ndarray, owners: np.ndarray, seed: int, numbers: np.ndarray | None = None) -> None:
        """Episode i will be played by the member `owners[i]`.

        Its sampled actions depend on `seed` and on `numbers[i]`, its place in a generation of which this is a share.
        """
        self._noise = ActionNoise(
            self.runner.policy.actor, seed, np.arange(len(owners)) if numbers is None else numbers
        )
        self._members, self._owners = members, owners
        memory = self.runner.memory
        self._states = None if memory is None else np.zeros((len(owners), memory.state_size), np.float32)
        self._seated = self._seats = np.zeros(0, int)  # the seated episodes, and the seats of those still running

    def act(
        self, episodes: np.ndarray, features: np.ndarray, masks: np.ndarray | None, acting: Any = slice(None)
    ) -> np.ndarray:
        """Return flat actions. `episodes` rises, and is either a new wave or part of the last call's.

        Only the memories of the rows in `acting` move on.
        """
        seated = self._seated
        if not len(seated) or episodes[0] > seated[-1] or 2 * len(episodes) <= self._width:
            self._seat(episodes)
        inputs = features, masks, self._noise.draw(episodes)
        if self._states is None:
            return self._in_seats(episodes, inputs)
        actions, states = self._in_seats(episodes, (*inputs, self._states[episodes]))
        self._states[episodes[acting]] = states[acting]
        return actions

    def _in_seats(self, episodes: np.ndarray, inputs: tuple[np.ndarray | None, ...]) -> Any:
        if len(episodes) == self._width:
            return self._forward(*inputs)
        if len(episodes) != len(self._seats) or self._sources is None:
            self._seats = self._seated.searchsorted(episodes)
            self._sources = np.zeros(self._width, int)  # an empty seat repeats the first row
            self._sources[self._seats] = np.arange(len(episodes))
        result = self._forward(*(None if rows is None else rows[self._sources] for rows in inputs))
        return tuple(part[self._seats] for part in result) if isinstance(result, tuple) else result[self._seats]

    def _seat(self, episodes: np.ndarray) -> None:
        if self._population is None or len(self._population) < len(episodes):
            self._population = population_of(self.runner, len(episodes))
        # Widths go down by halves, so there are few shapes to trace and under half of the work is wasted.
        width = len(self._population)
        while width > 1 and (width + 1) // 2 >= len(episodes):
            width = (width + 1) // 2
        self._seated, self._width, self._sources = episodes, width, None
        self._seats, members = np.arange(len(episodes)), self._members[self._owners[episodes]]
        if self._population.weights.is_cpu:  # torch would wake its threads, which then spin beside the simulators
            self._population.matrix[: len(episodes)] = members
        else:
            self._population.weights[: len(episodes)] = torch.as_tensor(members)

    def _population_act(self, *inputs: Tensor | None) -> Any:
        assert self._population is not None
        return one_row_each(self._population, *inputs)


def population_of(runner: PolicyRunner, size: int) -> Population:
    """Members with a memory take a state after the actor's arguments, and return the next one beside their actions."""
    actor = runner.policy.actor
    return Population(Stepper(actor) if runner.has_memory else actor, size).requires_grad_(False)


def one_row_each(population: Population, *inputs: Tensor | None) -> Any:
    result = population(*(None if part is None else part.unsqueeze(1) for part in inputs))
    return tuple(part.squeeze(1) for part in result) if isinstance(result, tuple) else result.squeeze(1)


class ObservationTally:
    """Collects a generation's observations for the normaliser, which must not move while members are compared."""

    def __init__(self, runner: PolicyRunner) -> None:
        self._runner = runner
        self._waiting: list[np.ndarray] = []
        self._total = RunningMoments(0 if runner.normalizer is None else len(runner.normalizer.mean), count=0)

    def features(self, packed: np.ndarray, masks: np.ndarray | None) -> np.ndarray:
        runner = self._runner
        if masks is not None:
            runner.was_masked = True
        features = runner.observation_codec.features(packed)
        if runner.normalizer is None:
            return features
        self._waiting.append(features)
        if len(self._waiting) >= _MERGE_EVERY or features.nbytes > 2**17:
            self._summarise()
        return runner.normalizer(features)

    def moments(self) -> tuple[np.ndarray, np.ndarray, float] | None:
        """Return the mean, variance and count of all that was observed, if there is a normaliser to take them."""
        self._summarise()
        return (self._total.mean, self._total.variance, self._total.count) if self._total.count else None

    def commit(self) -> None:
        if (moments := self.moments()) is not None:
            self._runner.normalizer.merge(*moments)  # type: ignore[union-attr]

    def _summarise(self) -> None:
        if self._waiting:
            rows, self._waiting = joined(self._waiting), []
            self._total.update(rows)

"""The endless run of episodes that a single agent trains on: where they end, and how they resume."""

from collections import deque
from functools import partial
from typing import Any

import numpy as np
import torch

from pearl_zoo.agent.collector import Outcome, Trainee
from pearl_zoo.agent.step_locals import Makers, batch_locals
from pearl_zoo.envs.batch import EnvBatch, Step
from pearl_zoo.envs.episodes import MAX_REPLAYED_STEPS
from pearl_zoo.envs.monitors import Episode, Scorer
from pearl_zoo.envs.transitions import Transitions
from pearl_zoo.envs.wrapper_state import learned_names
from pearl_zoo.utils.arrays import on_host


class BatchStream:
    """An `EpisodeStream` that keeps the seed and the actions of each episode in progress."""

    def __init__(self, trainee: Trainee, rng: np.random.Generator, envs: EnvBatch) -> None:
        self.envs, self._trainee, self._rng = envs, trainee, rng
        self._slots, self._scorer = np.arange(envs.n_envs), Scorer(envs)
        self._resets_seen = -1
        self._seeds = [0] * envs.n_envs
        self._returns = np.zeros(envs.n_envs)
        self._steps = 0
        self._starts = np.zeros(envs.n_envs, np.int64)  # the count of steps before each episode
        self._actions: deque[np.ndarray] = deque(maxlen=MAX_REPLAYED_STEPS)

    @property
    def is_running(self) -> bool:
        return self._resets_seen == self.envs.resets

    def restart(self) -> None:
        self.envs.reset([self._draw_seed(row) for row in range(self.envs.n_envs)])
        self._resets_seen = self.envs.resets
        self._returns, self._starts[:] = np.zeros_like(self._returns), self._steps
        self._actions.clear()

    def step(self) -> Outcome:
        envs, trainee = self.envs, self._trainee
        observations, masks = envs.observations, envs.masks
        actions, notes = trainee.decide(observations, masks, self._slots)
        env_actions = trainee.runner.action_codec.to_env(actions)
        step, episodes = self._advance(env_actions)
        transitions = Transitions.of(self._slots, observations, actions, masks, step)
        transitions.notes = notes
        if step.valid is not None:
            transitions = transitions.select(step.valid)
        count = len(transitions.slots)
        step_locals = partial(self._locals, notes, observations, env_actions, step, episodes, envs.observations)
        return count, ((trainee, transitions),) if count else (), episodes.values(), step_locals

    def _locals(self, notes: dict[str, np.ndarray], observations: np.ndarray, *outcome: Any) -> Makers:
        makers = batch_locals(self._trainee.runner, self.envs, observations, *outcome)
        if "log_probs" in notes:
            learner, unpack = self._trainee.learner, self.envs.codec.unpack
            makers["log_probs"] = lambda: torch.as_tensor(notes["log_probs"])
            makers["values"] = lambda: torch.as_tensor(learner.predict_values(unpack(observations)))[:, None]
        return makers

    def _advance(self, actions: np.ndarray) -> tuple[Step, dict[int, Episode]]:
        # An environment may change the array that it is given.
        given = actions.copy() if self.envs.seeds_each_episode else None
        seeds = self._seeds.copy()
        step = self.envs.step(actions, self._draw_seed)
        if given is not None:
            self._actions.append(given)
        self._returns = self._returns + step.rewards
        self._steps += 1
        if step.valid is not None:  # the other environments have spent it on a reset
            self._starts += 1
            self._starts[step.valid] -= 1
        if not step.ended:
            return step, {}
        episodes = {}
        for row in step.ended:
            length = self._steps - self._starts.item(row)
            if episode := self._scorer.episode(step, row, row, self._returns.item(row), length):
                episodes[row], self._returns[row], self._starts[row] = episode, 0, self._steps
            else:  # a life was lost, and the game goes on
                self._seeds[row] = seeds[row]
        for _ in range(len(self._actions) - (self._steps - min(self._starts.tolist()))):
            self._actions.popleft()
        return step, episodes

    def snapshot(self) -> dict[str, Any]:
        return {
            "seeds": list(self._seeds),
            "returns": self._returns,
            "lengths": self._steps - self._starts,
            "actions": np.array(self._actions),
            "observations": on_host(self.envs.observations),
            "masks": self.envs.masks,
            "resetting": self.envs.resetting,
        }

    def resume(self, snapshot: dict[str, Any], *, replay: bool) -> str | None:
        envs, lengths, actions = self.envs, snapshot["lengths"], snapshot["actions"]
        if len(lengths) != envs.n_envs:
            return f"they ran in {len(lengths)} environment(s), and now there are {envs.n_envs}"
        observations = np.frombuffer(snapshot["observations"].tobytes(), envs.codec.dtype)
        if observations.size != envs.n_envs * np.prod(envs.codec.shape, dtype=int):
            return "the observations have another dtype now"
        observations = observations.reshape(envs.n_envs, *envs.codec.shape).copy()
        if replay:
            if not envs.seeds_each_episode or len(actions) < lengths.max():
                return f"they ran in a vector environment, or for more than {MAX_REPLAYED_STEPS:,} steps"
            if not self._replays_to(observations, snapshot):
                return f"{envs.name} did not repeat them from the same seeds and actions"
        envs.observations, envs.masks, envs.resetting = observations, snapshot["masks"], snapshot.get("resetting")
        self._resets_seen, self._seeds = envs.resets, list(snapshot["seeds"])
        self._returns, self._starts = snapshot["returns"], self._steps - lengths
        self._actions = deque(actions, maxlen=MAX_REPLAYED_STEPS)
        return None

    def _replays_to(self, expected: np.ndarray, snapshot: dict[str, Any]) -> bool:
        self.envs.reset(snapshot["seeds"])
        reached = self.envs.observations
        for steps_left in range(int(snapshot["lengths"].max()), 0, -1):
            rows = np.flatnonzero(snapshot["lengths"] >= steps_left)
            try:
                step = self.envs.step_some(rows, snapshot["actions"][-steps_left][rows])
            except Exception:  # in an episode that has gone another way, it may refuse the action in any manner
                return False
            if step.ended and not self._scorer.is_monitored:
                return False
            reached[rows] = step.observations
            for row in rows[step.ended].tolist():
                reached[row] = self.envs.go_on(row, snapshot["seeds"][row])[0][0]
        # Wrappers that learn have moved on since these episodes began, so they show them differently now.
        return reached.tobytes() == expected.tobytes() or bool(learned_names(self.envs))

    def _draw_seed(self, row: int) -> int:
        self._seeds[row] = int(self._rng.integers(2**31))
        return self._seeds[row]

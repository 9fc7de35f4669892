"""The endless run of episodes that a single agent trains on: where they end, and how they resume."""

from collections import deque
from functools import partial
from operator import add
from typing import Any

import numpy as np

from pearl_zoo.agent.action_plan import ActionPlan
from pearl_zoo.agent.collector import Outcome
from pearl_zoo.agent.preprocessor import Preprocessor
from pearl_zoo.agent.step_locals import last_step_locals, learner_locals
from pearl_zoo.agent.stretch import Pace, Stretch
from pearl_zoo.envs.batch import EnvBatch, EnvList, Step
from pearl_zoo.envs.episodes import MAX_REPLAYED_STEPS
from pearl_zoo.envs.monitors import Episode, Scorer
from pearl_zoo.envs.transitions import Transitions
from pearl_zoo.envs.wrapper_state import learned_names
from pearl_zoo.utils.arrays import on_host


class BatchStream:
    """An `EpisodeStream` that keeps the seed and the actions of each episode in progress."""

    replays = True

    def __init__(self, trainee: Preprocessor, rng: np.random.Generator, envs: EnvBatch) -> None:
        self.envs, self._trainee, self._rng = envs, trainee, rng
        self._slots, self._scorer = np.arange(envs.n_envs), Scorer(envs)
        self._resets_seen = -1
        self._seeds, self._drawn = [0] * envs.n_envs, [0] * envs.n_envs  # of each episode, and of each last reset
        self._returns = [0.0] * envs.n_envs
        self._steps = 0
        self._starts = np.zeros(envs.n_envs, np.int64)  # the count of steps before each episode
        self._actions: deque[np.ndarray] = deque(maxlen=MAX_REPLAYED_STEPS)
        self._pace = Pace() if type(envs) is EnvList else None
        self.failure: BaseException | None = None

    @property
    def is_running(self) -> bool:
        return self._resets_seen == self.envs.resets

    def restart(self) -> None:
        self.envs.reset([self._draw_seed(row) for row in range(self.envs.n_envs)])
        self._resets_seen, self._seeds = self.envs.resets, self._drawn.copy()
        self._returns, self._starts[:] = [0.0] * len(self._slots), self._steps
        self._actions.clear()

    def step(self, limit: int) -> Outcome:
        trainee, pace = self._trainee, self._pace
        if limit > 1 and pace is not None and trainee.acts_ahead and not trainee.runner.engine.is_too_soon():
            if (behaviour := trainee.learner.plan_actions(self._slots, min(limit, pace.steps))) is not None:
                pace.start()
                outcome = self._stretch(behaviour)
                pace.stop(outcome[0] // len(self._slots))
                return outcome
        return self._single_step()

    def _single_step(self) -> Outcome:
        envs, trainee = self.envs, self._trainee
        observations, masks = envs.observations, envs.masks
        actions, notes = trainee.decide(observations, masks, self._slots)
        env_actions = trainee.runner.action_codec.to_env(actions)
        given = env_actions.copy() if envs.seeds_each_episode else None  # an environment may change what it is given
        step = envs.step(env_actions, self._draw_seed)
        if given is not None:
            self._actions.append(given)
        episodes = self._account_for(step)
        transitions = Transitions.of(self._slots, observations, actions, masks, step)
        transitions.notes = notes
        if step.valid is not None:
            transitions = transitions.select(step.valid)
        count = len(transitions.slots)
        seen = partial(
            learner_locals, trainee, envs, notes, observations, env_actions, step, episodes, envs.observations
        )
        return count, ((trainee, transitions),) if count else (), episodes.values(), seen

    def _stretch(self, behaviour: ActionPlan) -> Outcome:
        """Take the steps that the behaviour is for, with as little as possible between them."""
        envs: Any = self.envs
        trainee, stretch, width = self._trainee, Stretch(behaviour, self._slots), len(self._slots)
        to_env, look_at, draw_seed = trainee.runner.action_codec.to_env, trainee.look_at, self._draw_seed
        noise, with_log_probs = behaviour.noise, behaviour.with_log_probs
        act: Any = None
        episodes: list[Episode] = []
        latest: dict[int, Episode] = {}
        try:
            for start in range(0, len(noise), width):
                observations, masks = envs.observations, envs.masks
                arguments = look_at(observations, masks), masks, noise[start : start + width]
                act = act or behaviour.act.repeater(len(noise) // width, *arguments)
                result = act(arguments)
                env_actions = to_env(result[0] if with_log_probs else result)
                given = env_actions.copy()
                step = envs.step_quickly(env_actions, draw_seed)
                self._actions.append(given)
                if type(step) is tuple:
                    stretch.rewards += step[0]
                    stretch.infos += step[1]
                    self._returns, following, latest = list(map(add, self._returns, step[0])), envs.observations, {}
                    self._steps += 1
                else:
                    stretch.add_event(masks, step)
                    following, latest = step.observations, self._account_for(step)
                    episodes += latest.values()
                    act = act if (masks is None) == (envs.masks is None) else None
                stretch.moves.append((observations, arguments[0], result, following))
        except BaseException as error:
            if not stretch.moves:
                raise
            self.failure = error
            del stretch.rewards[len(stretch.moves) * width :], stretch.infos[len(stretch.moves) * width :]
        transitions = stretch.transitions()
        seen = partial(last_step_locals, trainee, envs, transitions, latest)
        return len(transitions.slots), ((trainee, transitions),), episodes, seen

    def _account_for(self, step: Step) -> dict[int, Episode]:
        """Count a step, and return the episodes that it has ended, by row."""
        self._returns = list(map(add, self._returns, step.rewards.tolist()))
        self._steps += 1
        if step.valid is not None:  # the other environments have spent it on a reset
            self._starts += 1
            self._starts[step.valid] -= 1
        if not step.ended:
            return {}
        episodes = {}
        for row in step.ended:
            length = self._steps - self._starts.item(row)
            if episode := self._scorer.episode(step, row, row, self._returns[row], length):
                episodes[row], self._returns[row], self._starts[row] = episode, 0.0, self._steps
                self._seeds[row] = self._drawn[row]  # after a lost life the game goes on, and so does its seed
        for _ in range(len(self._actions) - (self._steps - min(self._starts.tolist()))):
            self._actions.popleft()
        return episodes

    def snapshot(self) -> dict[str, Any]:
        return {
            "seeds": list(self._seeds),
            "returns": np.array(self._returns),
            "lengths": self._steps - self._starts,
            "actions": np.array(self._actions),
            "observations": on_host(self.envs.observations),
            "masks": self.envs.masks,
            "resetting": self.envs.resetting,
        }

    def resume(self, snapshot: dict[str, Any], *, replay: bool) -> str | None:
        if "simulator" in snapshot:
            return "they ran in a compiled simulator"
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
        self._returns, self._starts = snapshot["returns"].tolist(), self._steps - lengths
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
        self._drawn[row] = int(self._rng.integers(2**31))
        return self._drawn[row]

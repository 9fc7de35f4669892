"""Scores a policy on whole episodes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pearl_zoo.envs.batch import EnvBatch, Step
from pearl_zoo.envs.build import as_batch
from pearl_zoo.envs.episodes import Episode, play
from pearl_zoo.envs.recipe import Recipe
from pearl_zoo.errors import UsageError

_MAX_SIDE_BY_SIDE = 16


def evaluate_policy(
    model: Any,
    env: Any,
    n_eval_episodes: int = 10,
    deterministic: bool = True,
    render: bool = False,
    callback: Callable[[dict[str, Any], dict[str, Any]], None] | None = None,
    reward_threshold: float | None = None,
    return_episode_rewards: bool = False,
    warn: bool = True,
    seed: int | None = None,
) -> Any:
    """Return the mean and standard deviation of the return, or with `return_episode_rewards` returns and lengths.

    `model` is one of ours or anything with SB3's `predict`. `env` is anything that an agent takes; the id that
    the model was trained on brings its keywords and wrappers along. Episode i starts from `seed + i`. `callback`
    gets `reward`, `done`, `info` and `i` after each step. `warn` has no effect, as no Monitor is needed.
    """
    evaluator = Evaluator(model, env, 1 if render or callback else n_eval_episodes)
    try:
        episodes = evaluator.play(n_eval_episodes, seed, deterministic, render, callback)
    finally:
        if isinstance(env, str):
            evaluator.close()
    rewards = [episode.reward for episode in episodes]
    mean = float(np.mean(rewards))
    if reward_threshold is not None and not mean > reward_threshold:
        raise AssertionError(f"The mean return {mean:.2f} is not above the threshold {reward_threshold:.2f}")
    if return_episode_rewards:
        return rewards, [episode.length for episode in episodes]
    return mean, float(np.std(rewards))


class Evaluator:
    """Keeps a model's evaluation environments between evaluations."""

    def __init__(self, model: Any, env: Any, side_by_side: int) -> None:
        self._model = model
        self._is_ours = hasattr(model, "internals")
        count = max(1, min(side_by_side, _MAX_SIDE_BY_SIDE))
        self._envs: EnvBatch
        if self._is_ours:
            # A function may hand out one and the same environment, so only an id is built several times.
            self._envs = model.internals.envs.open_matching(env, default_n_envs=count if isinstance(env, str) else 1)
        else:
            self._envs = as_batch(Recipe(env) if isinstance(env, str) else env)

    def play(
        self,
        count: int,
        seed: int | None,
        deterministic: bool,
        render: bool = False,
        callback: Callable[[dict[str, Any], dict[str, Any]], None] | None = None,
    ) -> list[Episode]:
        model, envs = self._model, self._envs
        seeds = episode_seeds(count, seed)
        if not isinstance(envs, EnvBatch):  # a team's games
            return model.internals.runner.evaluate(model, envs, seeds, deterministic, render, callback)
        rng = None if deterministic else action_stream(seeds)
        states: dict[int, Any] = {}  # of a recurrent model from another library

        def act(numbers: np.ndarray, observations: np.ndarray, masks: np.ndarray | None) -> np.ndarray:
            if self._is_ours:
                return model.internals.runner.act(observations, masks, rng)
            actions = []
            for row, number in enumerate(numbers.tolist()):
                action, states[number] = model.predict(
                    envs.codec.unpack(observations[row : row + 1]),
                    state=states.get(number),
                    episode_start=np.array([number not in states]),
                    deterministic=deterministic,
                )
                actions.append(action[0])
            return np.array(actions)

        def on_step(numbers: np.ndarray, step: Step, ended: list[Episode]) -> None:
            if render:
                envs.render()
            for row, number in enumerate(numbers.tolist() if callback else ()):
                seen = {"reward": step.rewards[row], "done": row in step.ended, "info": step.infos[row]}
                callback({**seen, "i": number % envs.n_envs, "model": model}, {})  # type: ignore[misc]

        return play(envs, seeds, act, on_step if render or callback else None)[0]

    def close(self) -> None:
        self._envs.close()


def action_stream(seeds: range) -> np.random.Generator:
    """Sampled actions repeat with the seed too, and leave the agent's own streams alone."""
    return np.random.default_rng([seeds[0], 1])


def episode_seeds(count: int, seed: int | None) -> range:
    if not isinstance(count, int | np.integer) or count < 1:
        raise UsageError(f"The number of evaluation episodes must be a whole number from 1 up, not {count!r}.")
    if seed is not None and (not isinstance(seed, int | np.integer) or seed < 0):
        raise UsageError(f"The seed must be a whole number from 0 up, not {seed!r}.")
    first = int(np.random.default_rng().integers(2**30) if seed is None else seed)
    return range(first, first + count)

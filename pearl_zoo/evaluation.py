"""Evaluates a policy on whole episodes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import gymnasium as gym
import numpy as np

from pearl_zoo.envs import vec_normalize
from pearl_zoo.envs.batch import BatchView, EnvBatch, Step, layers
from pearl_zoo.envs.build import as_batch
from pearl_zoo.envs.compiled.interface import Simulator
from pearl_zoo.envs.costs import required_episode_costs
from pearl_zoo.envs.episodes import Episode, EpisodeLimit
from pearl_zoo.envs.monitors import is_monitor
from pearl_zoo.envs.recipe import Recipe
from pearl_zoo.envs.team_ids import is_team_id
from pearl_zoo.envs.wrapper_state import freeze, has_learned_nothing, write_state
from pearl_zoo.errors import UsageError, warn
from pearl_zoo.rollout.frozen import SlotStates
from pearl_zoo.rollout.loop import FunctionPolicy, RolloutPolicy, play_episodes
from pearl_zoo.rollout.rules import Rule
from pearl_zoo.rollout.source import EnvSource
from pearl_zoo.spaces.actions import ActionCodec
from pearl_zoo.spaces.normalize import Normalizer
from pearl_zoo.spaces.observations import ObservationCodec

_MAX_SIDE_BY_SIDE = 16
_REWARD_WRAPPERS = (gym.RewardWrapper, gym.wrappers.NormalizeReward)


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
    max_episode_steps: int | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
    return_costs: bool = False,
    select_from: Any = None,
) -> Any:
    """Run a policy for some episodes, and return the mean and standard deviation of the episode returns.

    - `model`: A pearl_zoo agent, any object with SB3's `predict` method, a function from one observation to one action,
      or "random". A function with a parameter named `action_masks` also receives the current mask.
    - `env`: The environment, in any form that an agent accepts. An id gets the wrappers that were used in training, and
      the training id also gets its `env_kwargs`. The id of a compiled version of an environment is evaluated on the
      original.
    - `n_eval_episodes`: The number of episodes.
    - `deterministic`: Whether to use deterministic actions instead of sampling them.
    - `render`: Whether to render each step.
    - `callback`: A function of `(locals, globals)` to call after each step. `locals` holds `reward`, `done`, `info`,
      `model` and the environment's index `i`.
    - `reward_threshold`: If given, an `AssertionError` is raised unless the mean return is above it.
    - `return_episode_rewards`: Whether to return two lists instead, with the return and the length of each episode.
    - `warn`: Whether to warn about wrappers that hide the environment's original rewards.
    - `seed`: The seed of the first episode. Episode `i` uses `seed + i`.
    - `max_episode_steps`: A time limit at which episodes are truncated.
    - `env_kwargs`: Keyword arguments for the environment, if it is an id. For the training id, they are merged into the
      `env_kwargs` of training.
    - `return_costs`: Whether to return a third value, which is the mean sum of `info["cost"]` in an episode. With
      `return_episode_rewards`, it is a list with the cost of each episode.
    - `select_from`: For a function or "random", the key of the set whose items the action chooses from, as in an
      agent's `policy_kwargs`. The actions of absent items are then masked.
    """
    if max_episode_steps is not None and not (isinstance(max_episode_steps, Integral) and max_episode_steps > 0):
        raise UsageError(f"max_episode_steps must be an integer of at least 1, not {max_episode_steps!r}.")
    if select_from is not None and (hasattr(model, "predict") or isinstance(env, BatchView)):
        raise UsageError("An agent and its environments take select_from from its policy_kwargs. Remove the keyword.")
    side_by_side = 1 if render or callback else n_eval_episodes
    evaluator = Evaluator(
        model, env, side_by_side, max_episode_steps, warn=warn, env_kwargs=env_kwargs, select_from=select_from
    )
    if seed is None and isinstance(env, BatchView):
        seed = env.draw_seed()
    try:
        episodes = evaluator.play(n_eval_episodes, seed, deterministic, render, callback)
    finally:
        if isinstance(env, str):
            evaluator.close()
    rewards = [episode.reward for episode in episodes]
    mean = float(np.mean(rewards))
    if reward_threshold is not None and not mean > reward_threshold:
        raise AssertionError(f"The mean return {mean:.2f} is not above the threshold {reward_threshold:.2f}")
    costs = [required_episode_costs(episodes, evaluator.name, "return_costs")] if return_costs else []
    if return_episode_rewards:
        return rewards, [episode.reported_length for episode in episodes], *(own.tolist() for own in costs)
    return mean, float(np.std(rewards)), *(float(own.mean()) for own in costs)


class Evaluator:
    """Keeps a model's evaluation environments between evaluations."""

    def __init__(
        self,
        model: Any,
        env: Any,
        side_by_side: int,
        max_episode_steps: int | None = None,
        *,
        warn: bool = False,
        n_envs: int | None = None,
        env_kwargs: Mapping[str, Any] | None = None,
        select_from: Any = None,
    ) -> None:
        self._model, self._is_by_id = model, isinstance(env, str)
        self._source = source if isinstance(source := getattr(model, "env_source", None), EnvSource) else None
        env = _with_keywords(env, env_kwargs, self._source)
        self._envs: EnvBatch
        self._rule: Rule | None = None
        if self._source is None:
            self._envs = as_batch(env).selecting(select_from)
            if not hasattr(model, "predict"):
                self._rule = Rule(model, *self.codecs)
        else:
            # Any other environment may carry something from one reset to the next, so one of them plays all episodes.
            are_alike = isinstance(env, Simulator) or (self._is_by_id and env.forgets_episodes)
            count = max(1, min(side_by_side, n_envs or (_MAX_SIDE_BY_SIDE if are_alike else 1)))
            self._envs = self._source.open_matching(env, default_n_envs=count, only_to_act=True)
            if "max_episode_steps" not in (env_kwargs or ()):
                max_episode_steps = max_episode_steps or model.settings.max_episode_steps
        self.name, self.limit = self._envs.name, EpisodeLimit(max_episode_steps)
        is_another = self._source is not None and self._envs is not self._source.batch
        self._follows_training = is_another and has_learned_nothing(self._envs)
        self.syncs_vec_normalize = False  # even one that has statistics of its own
        if warn:
            _warn_of_changed_rewards(self._envs)

    @property
    def codecs(self) -> tuple[ObservationCodec, ActionCodec]:
        """The codecs of a single agent or, for any other policy, those of the environment."""
        if self._source is None:
            return self._envs.codec, self._envs.action_codec
        return self._model.observation_codec, self._model.action_codec

    def play(
        self,
        count: int,
        seed: int | None,
        deterministic: bool,
        render: bool = False,
        callback: Callable[[dict[str, Any], dict[str, Any]], None] | None = None,
        wrap: Callable[[RolloutPolicy], RolloutPolicy] = lambda policy: policy,
    ) -> list[Episode]:
        model, envs = self._model, self._envs
        seeds = episode_seeds(count, seed)
        if envs.agents:
            return model.team_runner(envs).evaluate(model, envs, seeds, deterministic, render, callback, self.limit)
        if self._source is not None and self._follows_training and (learned := self._source.learned_state()):
            write_state(envs, learned, first_only=True)
            if self._is_by_id:
                freeze(envs)
        rng, outer = action_stream(seeds), self._sync_vec_normalize()
        slot_states, states = SlotStates(), dict[int, Any]()  # the latter are those of a model that is not ours

        def act(numbers: np.ndarray, observations: np.ndarray, masks: np.ndarray | None) -> np.ndarray:
            if self._source is not None:
                own_rng = None if deterministic else rng
                return slot_states.act(model.policy_runner, numbers, observations, masks, own_rng, outer)
            if self._rule is not None:
                return self._rule.act(observations, masks, rng)
            actions = []
            for row, number in enumerate(numbers.tolist()):
                action, states[number] = model.predict(
                    envs.codec.unpack(observations[row : row + 1]),
                    state=states.get(number),
                    episode_start=np.array([number not in states]),
                    deterministic=deterministic,
                )
                actions.append(envs.action_codec.rows(action)[0])
            return np.array(actions)

        def on_step(numbers: np.ndarray, step: Step, ended: dict[int, Episode]) -> None:
            if ended:
                slot_states.forget(numbers[list(ended)])
            if render:
                envs.render()
            for row, number in enumerate(numbers.tolist() if callback else ()):
                seen = {"reward": step.rewards[row], "done": row in step.ended, "info": step.infos[row]}
                callback({**seen, "i": number % envs.n_envs, "model": model}, {})  # type: ignore[misc]

        return play_episodes(wrap(FunctionPolicy(act, on_step)), envs, seeds, self.limit, with_costs=True)[0]

    def rate(self, episodes: list[Episode], seed: int | None, deterministic: bool) -> dict[str, float]:
        """Return the values to log for games against fixed opponents, such as win rates and an Elo rating."""
        if not (results := [episode.result for episode in episodes if episode.result is not None]):
            return {}
        seeds = episode_seeds(len(episodes), seed)
        return self._model.team_runner(self._envs).rate(self._envs, results, seeds, deterministic, self.limit)

    def _sync_vec_normalize(self) -> Normalizer | None:
        """Copy the training statistics to these environments' VecNormalize, or return a normaliser to replace it."""
        statistics, own = self._source and self._source.outer_statistics(), self._envs.normalization
        if not statistics:
            return None
        if own is None:
            return vec_normalize.normalizer_for(statistics, self._model.observation_codec)
        if self.syncs_vec_normalize or vec_normalize.is_fresh(own.wrapper):
            vec_normalize.fill(own.wrapper, statistics)
        return None

    def close(self) -> None:
        self._envs.close()


def _with_keywords(env: Any, env_kwargs: Mapping[str, Any] | None, source: EnvSource | None) -> Any:
    """Return the recipe for an id, or any other environment as it is."""
    if not isinstance(env_kwargs, Mapping | None):
        raise UsageError(f"env_kwargs must be a dict of keyword arguments, not {env_kwargs!r:.80}.")
    if source is None and (is_team_id(env) if isinstance(env, str) else hasattr(env, "possible_agents")):
        raise UsageError(
            "Only a MultiAgent team can be evaluated on a multi-agent environment. To compare a team with random "
            "agents, use its `agent_returns` method."
        )
    if isinstance(env, str):
        recipe = Recipe(env) if source is None else source.evaluation_recipe(env)
        return replace(recipe.original(), kwargs={**recipe.kwargs, **(env_kwargs or {})})
    if env_kwargs:
        raise UsageError("env_kwargs applies only when `env` is an id. Pass an id, or build the environment yourself.")
    return env


def _warn_of_changed_rewards(envs: EnvBatch) -> None:
    first = envs.first_env()
    changing = [layer for layer in layers(first) if isinstance(layer, _REWARD_WRAPPERS)] if first else []
    if changing and not any(map(is_monitor, layers(changing[-1]))):
        warn(
            f"These returns are computed from rewards that {type(changing[-1]).__name__} has modified. To get the "
            "environment's original returns, apply gymnasium.wrappers.RecordEpisodeStatistics before that wrapper."
        )


def action_stream(seeds: Sequence[int]) -> np.random.Generator:
    """Return a generator for sampling actions, so that evaluation is reproducible and does not affect training."""
    return np.random.default_rng([seeds[0], 1])


def episode_seeds(count: int, seed: int | None) -> range:
    if not isinstance(count, int | np.integer) or count < 1:
        raise UsageError(f"The number of evaluation episodes must be an integer of at least 1, not {count!r}.")
    if seed is not None and (not isinstance(seed, int | np.integer) or seed < 0):
        raise UsageError(f"The seed must be an integer of at least 0, not {seed!r}.")
    first = int(np.random.default_rng().integers(2**30) if seed is None else seed)
    return range(first, first + count)

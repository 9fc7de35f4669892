"""Checks an environment before training: runs Gymnasium's checker and a random policy, and reports common problems."""

import contextlib
import re
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import fmean, pstdev
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils.env_checker import check_env

from pearl_zoo.envs.batch import EnvBatch, Step
from pearl_zoo.envs.build import as_batch
from pearl_zoo.envs.compiled.adapters import SimulatorDriver
from pearl_zoo.envs.compiled.ids import simulator_for
from pearl_zoo.envs.env_list import EnvList
from pearl_zoo.envs.recipe import Recipe, bare_id
from pearl_zoo.envs.team_ids import is_team_id
from pearl_zoo.errors import EnvError, PearlError, UsageError
from pearl_zoo.rollout.episodes import EndlessEpisodes, Finished
from pearl_zoo.rollout.loop import FunctionPolicy, rollout
from pearl_zoo.signals import symptoms
from pearl_zoo.spaces.actions import ActionCodec
from pearl_zoo.utils.text import score_text

_SAMPLE_VALUES = 2**22
_LARGE_REWARD = 100.0
_MAX_SECONDS = 10.0
# Checker warnings to hide. Our own findings repeat them with a remedy, or they do not indicate a problem.
_NOT_WORTH_SAYING = re.compile("symmetric and normalized|space m..imum value is|different from the unwrapped")


@dataclass
class _RandomPlay:
    observations: list[np.ndarray] = field(default_factory=list)  # from the first steps only
    rewards: list[float] = field(default_factory=list)
    returns: list[float] = field(default_factory=list)
    seconds: float = 0.0  # time spent inside the environment
    has_masks: bool = False


class _AllowedActions(gym.Wrapper):
    """Replaces the actions of Gymnasium's checker with valid ones, because the checker ignores action masks."""

    def __init__(self, env: gym.Env, select_from: Any) -> None:
        super().__init__(env)
        self._batch = EnvList(env).selecting(select_from)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        observation, info = self._latest = self.env.reset(seed=seed, options=options)
        return observation, info

    def step(self, action: Any) -> Any:
        actions, masks = self._batch.action_codec, self._batch.masks_of_first(*self._latest)
        # The choice depends on the mask alone, as the checker repeats a step and expects the same result.
        result = self.env.step(actions.each(actions.to_env(actions.uniform(np.random.default_rng(0), 1, masks)))[0])
        self._latest = result[0], result[-1]
        return result


def check(recipe: Recipe, steps: int, seed: int | None, select_from: Any = None) -> Iterator[str]:
    """Yield the lines of a report, or raise an EnvError if the environment cannot be used for training."""
    if is_team_id(recipe.id):
        if (simulator := simulator_for(bare_id(recipe.id), recipe.kwargs)) is not None:
            play = _play_team_at_random(SimulatorDriver(simulator, 1), steps, np.random.default_rng(seed))
            yield f"{recipe.id} follows the rules of a compiled simulator. The figures are for one agent."
            yield from _summary(simulator, play)
            return
        raise UsageError(
            f"{recipe.id} is a PettingZoo environment, which `check` does not support. Use the API tests in "
            "pettingzoo.test instead."
        )
    with contextlib.closing(recipe.make()) as env:
        findings = _gymnasiums_findings(env, recipe.id, select_from)
    with contextlib.closing(as_batch(recipe.make()).selecting(select_from)) as envs:
        play = _play_at_random(envs, steps, np.random.default_rng(seed))
        findings += filter(None, _findings(envs, play))

    yield f"{recipe.id} passes Gymnasium's checker."
    yield from _summary(env, play)
    yield from (f"- {finding}" for finding in findings)
    if any("=True" in finding for finding in findings):
        yield (
            "`pearl-zoo train` rescales and normalises automatically, unless you replace its settings with your own "
            "config."
        )
    elif not findings:
        yield "No problems were found."


def _summary(env: Any, play: _RandomPlay) -> Iterator[str]:
    yield f"Observations: {env.observation_space}\nActions: {env.action_space}"
    yield f"Speed: {len(play.rewards) / play.seconds:,.0f} steps per second, over {len(play.rewards):,} random steps"
    if returns := play.returns:
        yield f"Random play: return {score_text(fmean(returns), pstdev(returns))} over {len(returns):,} episode(s)"


def _gymnasiums_findings(env: gym.Env, name: str, select_from: Any) -> list[str]:
    checked = _AllowedActions(env, select_from) if select_from is not None or _has_masks(env) else env.unwrapped
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            check_env(checked, skip_render_check=True, skip_close_check=True)
        except PearlError:
            raise
        except Exception as error:  # the user's code may raise anything
            raise EnvError(f"{name} fails Gymnasium's checker. {type(error).__name__}: {error}") from error
    texts = (re.sub(r"\x1b\[\d+m|WARN: ", "", str(warning.message)) for warning in caught)
    return [f"Gymnasium's checker says: {text}" for text in dict.fromkeys(texts) if not _NOT_WORTH_SAYING.search(text)]


def _has_masks(env: gym.Env) -> bool:
    """Return whether the environment provides action masks. Errors are ignored here, as the checker reports them."""
    with contextlib.suppress(Exception), warnings.catch_warnings(action="ignore"):
        envs = EnvList(env)
        return envs.reads_masks and _play_at_random(envs, 2, np.random.default_rng(0)).has_masks
    return False


def _play_at_random(envs: EnvBatch, steps: int, rng: np.random.Generator) -> _RandomPlay:
    actions, play, episodes = envs.action_codec, _RandomPlay(), EndlessEpisodes(envs, rng)

    def act(numbers: np.ndarray, observations: np.ndarray, masks: np.ndarray | None) -> np.ndarray:
        if len(play.rewards) * envs.codec.size < _SAMPLE_VALUES:
            play.observations.append(observations.copy())
        play.has_masks |= masks is not None
        chosen = actions.to_env(actions.uniform(rng, 1, masks))
        play.seconds -= time.perf_counter()
        return chosen

    def observe(numbers: np.ndarray, step: Step, finished: Finished) -> None:
        play.seconds += time.perf_counter()
        play.rewards.append(float(step.rewards[0]))
        play.returns += [episode.reward for episode in finished.values()]

    episodes.start()
    while len(play.rewards) < steps and play.seconds < _MAX_SECONDS:
        rollout(FunctionPolicy(act, observe), episodes, 1)
    return play


def _play_team_at_random(driver: SimulatorDriver, steps: int, rng: np.random.Generator) -> _RandomPlay:
    """Rewards and returns are averaged over the agents."""
    copies, play = driver.copies, _RandomPlay()
    actions, n_agents = ActionCodec(copies.simulator.action_space), len(copies.simulator.agents)
    driver.reset(rng)
    while len(play.rewards) < steps and play.seconds < _MAX_SECONDS:
        masks = copies.check_masks(copies.current_masks())
        chosen = actions.to_env(actions.uniform(rng, n_agents, None if masks is None else masks[0]))
        play.seconds -= time.perf_counter()
        outcome = driver.step(chosen, rng, restarts=True)
        play.seconds += time.perf_counter()
        play.rewards.append(float(outcome["rewards"].mean()))
        if outcome["terminated"][0] or outcome["truncated"][0]:
            play.returns.append(float(outcome["returns"].mean()))
    return play


def _findings(envs: EnvBatch, play: _RandomPlay) -> Iterator[str | None]:
    features, rewards = envs.codec.features(np.concatenate(play.observations)), np.array(play.rewards)
    yield symptoms.unscaled_actions(envs.action_codec)
    yield symptoms.unscaled_observations(envs.codec, features)
    yield symptoms.mlp_on_images(envs.codec)
    if not rewards.any():
        yield symptoms.no_rewards(len(rewards))
    elif (size := float(np.sqrt(np.square(rewards).mean()))) > _LARGE_REWARD:
        yield (
            f"The typical reward magnitude is {size:.3g}, but critics learn best when it is near 1. Set "
            "normalize_rewards=True."
        )
    if len(features) > 1 and not np.ptp(features, axis=0).any():
        yield "The observation never changes, so the policy cannot tell states apart. Check what `step` returns."
    if not play.returns:
        yield f"No episode ended in {len(rewards):,} steps. If episodes never end, set max_episode_steps."

"""Scores baseline policies, such as a hand-written rule, on the episodes on which runs were scored."""

import contextlib
import itertools
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import Any

from pearl_zoo.callbacks.periodic import evaluation_seed
from pearl_zoo.envs.costs import mean_cost
from pearl_zoo.envs.episodes import EpisodeLimit
from pearl_zoo.envs.recipe import Recipe
from pearl_zoo.envs.team_ids import is_team_id
from pearl_zoo.errors import UsageError
from pearl_zoo.evaluation import Evaluator
from pearl_zoo.experiments.config import consent
from pearl_zoo.experiments.config.dotted_names import import_name
from pearl_zoo.experiments.config.run_config import RunConfig, resolve_config
from pearl_zoo.experiments.grouping import Task
from pearl_zoo.experiments.records import RunRecord
from pearl_zoo.experiments.runs.folders import RunFolder
from pearl_zoo.experiments.runs.run_callback import evaluation_patience
from pearl_zoo.experiments.seeds import FIRST_FINAL_EPISODE
from pearl_zoo.rollout.rules import RANDOM
from pearl_zoo.storage.values import to_exact_data

Baseline = str | Callable[..., Any]  # "random", "module:function", or the function itself
Baselines = Baseline | Sequence[Baseline] | Mapping[str, Baseline]
_EPISODES = {
    "final": "the episodes that scored the best models",
    "eval": "the episodes of the runs' last evaluations",
    "reward": "fresh episodes of the training environment",
}


def add_baselines(tasks: Sequence[Task], baselines: Baselines, metric: str) -> None:
    """Score the baselines on each task. Where runs were scored on different episodes, each set gets its own entry."""
    if metric not in _EPISODES:
        raise UsageError(f"A baseline has a return, but no {metric!r}. Choose the metric eval or reward, or omit it.")
    policies = _named_policies(baselines)
    taken = {name for task in tasks for name in task.experiments}
    for task in tasks:
        setups = _setups(task, metric)
        varied = [key for key in setups[0].terms if len({repr(setup.terms[key]) for setup in setups}) > 1]
        for (name, policy), setup in itertools.product(policies.items(), setups):
            label = ", ".join([name, *(f"{key}={setup.terms[key]}" for key in varied)])
            label = f"{label} (baseline)" if label in taken else label
            task.baselines[label], task.baseline_costs[label] = setup.score(policy)
        task.assumptions.append(f"A baseline's score is its mean return on {_EPISODES[metric]}.")


def _named_policies(baselines: Baselines) -> dict[str, Any]:
    """Return each baseline's policy under the name that tables and legends show."""
    if isinstance(baselines, Mapping):
        named = list(baselines.items())
    else:
        listed = [baselines] if isinstance(baselines, str) or not isinstance(baselines, Sequence) else baselines
        named = [(one if isinstance(one, str) else getattr(one, "__name__", type(one).__name__), one) for one in listed]
    if len(dict(named)) < len(set(map(repr, named))):
        raise UsageError("Two baselines have the same name. Pass a dict that maps a name to each of them.")
    return {str(name): import_policy(baseline) for name, baseline in named}


def import_policy(baseline: Baseline) -> Any:
    if not isinstance(baseline, str) or baseline == RANDOM:
        return baseline
    found = import_name(baseline, "baseline")
    if isinstance(found, type):
        raise UsageError(f"baseline names {baseline!r}, which is a class. Name a function or a callable instance.")
    return found


class _Setup:
    """An environment on which runs were scored. `episodes` has the first seed and the count of each evaluation."""

    def __init__(self, config: RunConfig, metric: str) -> None:
        options, settings = config.options, config.parsed_settings()
        kwargs = dict(settings.env_kwargs or {})
        recipe = Recipe(config.env, kwargs, settings.env_wrapper or [])
        if metric != "reward":
            own = kwargs if recipe.is_same_task(config.eval_env) else {}
            recipe = Recipe(config.eval_env, kwargs := own | (options.eval_env_kwargs or {}), recipe.wrappers)
        if settings.max_episode_steps is not None:
            kwargs.setdefault("max_episode_steps", settings.max_episode_steps)
        self._recipe, self._limit = recipe, EpisodeLimit(patience=evaluation_patience(config))
        self.terms = {
            "env": recipe.id,
            "env_kwargs": to_exact_data(kwargs),
            "env_wrapper": to_exact_data(recipe.wrappers),
        }
        self.terms |= {"final_episodes": options.final_episodes} if metric == "final" else {}
        self.episodes: dict[int, int] = {}
        self.select_from: Any = None  # absent items are masked, as they are for the agent

    def score(self, policy: Any) -> tuple[float, float | None]:
        """Return the mean return and the mean cost."""
        evaluator = Evaluator(policy, self._recipe.original(), 1, select_from=self.select_from)
        with contextlib.closing(evaluator):
            evaluator.limit = self._limit
            played = [evaluator.play(count, seed, deterministic=True) for seed, count in self.episodes.items()]
        episodes = list(itertools.chain(*played))
        return fmean(episode.reward for episode in episodes), mean_cost(episodes)


def _setups(task: Task, metric: str) -> list[_Setup]:
    setups: dict[str, _Setup] = {}
    for run in (run for runs in task.experiments.values() for run in runs if run.config):
        config = _config_of(run)
        setup = _Setup(config, metric)
        setup = setups.setdefault(repr(setup.terms), setup)
        if (select_from := (config.settings.get("policy_kwargs") or {}).get("select_from")) is not None:
            setup.select_from = select_from
        if metric != "eval":
            setup.episodes[FIRST_FINAL_EPISODE] = config.options.final_episodes
        elif run.evaluations.steps:
            seed = evaluation_seed(config.settings["seed"], int(run.evaluations.steps[-1]))
            setup.episodes[seed] = config.options.eval_episodes
    if not (scored := [setup for setup in setups.values() if setup.episodes]):
        raise UsageError(
            f"No run of {task.title} has a config.yml and a score, so there are no episodes to play a baseline on. "
            "Include a run from `pearl-zoo train`, or score the baseline with evaluate_policy."
        )
    return scored


def _config_of(run: RunRecord) -> RunConfig:
    file = RunFolder(run.folder).config_file
    consent.require(run.folder, consent.requests_in(file), doing="Playing a baseline on the environment of")
    config = resolve_config(None, None, file)
    if is_team_id(config.env):
        raise UsageError(
            f"Baselines are not supported on {config.env}, which is a multi-agent environment. To compare a team with "
            "random agents, use its `agent_returns` method."
        )
    return config

"""One trial of a search: a training run per seed, and an objective that trades off score against time."""

from dataclasses import dataclass
from statistics import fmean
from typing import Any

import optuna

from pearl_zoo.agent import Agent
from pearl_zoo.envs.costs import required_episode_costs
from pearl_zoo.experiments.config.run_config import RunConfig
from pearl_zoo.experiments.runs import timed_runs
from pearl_zoo.experiments.runs.run_callback import final_episodes
from pearl_zoo.experiments.seeds import FIRST_TRIAL_EPISODE, FIRST_TRIAL_SEED
from pearl_zoo.settings.costs import cost_limit_of
from pearl_zoo.signals.symptoms import is_clearly_above

RUNGS = 4  # reports to the pruner in each run


@dataclass(frozen=True)
class Objective:
    """A run's value is its gain over an untrained agent, divided by its CPU minutes to the power `time_weight`."""

    untrained_score: float
    target: float | None  # scores are capped at this value
    time_weight: float

    def value(self, score: float, seconds: float) -> float:
        gain = min(score, score if self.target is None else self.target) - self.untrained_score
        return gain / (max(seconds, 1e-3) / 60) ** self.time_weight if gain > 0 else gain


def trial_score(model: Agent, config: RunConfig, *, deterministic: bool, cost_limit: float | None = None) -> float:
    """Return the model's mean return, or prune the trial if its mean cost is clearly above `cost_limit`."""
    played = final_episodes(model, config, FIRST_TRIAL_EPISODE, deterministic=deterministic)
    if cost_limit is not None:
        cost = float(required_episode_costs(played, config.eval_env).mean())
        if is_clearly_above(cost, cost_limit):
            raise optuna.TrialPruned(f"its cost of {cost:.4g} is above cost_limit")
    return fmean(episode.reward for episode in played)


@dataclass
class TrialRunner:
    """Trains a trial's runs, and reports their progress to the pruner."""

    trial: optuna.Trial
    objective: Objective
    max_steps: int  # the starting budget; every trial reports at the same fractions of it
    max_seconds: float  # the time limit for one run

    def try_entry(self, env: str, entry: dict[str, Any], n_seeds: int) -> float:
        """Return the mean value of the entry's runs, unless the trial is pruned first."""
        scores, seconds, self._values = [], [], list[float]()
        for number in range(n_seeds):
            config = RunConfig.of_entry(env, entry, FIRST_TRIAL_SEED + number)
            self._started, self._rung, self._best = timed_runs.cpu_seconds(), 0, -float("inf")
            self._has_cost_limit = entry.get("cost_limit") is not None
            model, run = timed_runs.timed_run(config, self._on_evaluation)
            # The evaluation that selected the best model is biased upwards, so score the model on other episodes.
            score = trial_score(model, config, deterministic=True, cost_limit=cost_limit_of(model))
            scores.append(score)
            seconds.append(run.cpu_seconds)
            self.trial.set_user_attr("scores", [*scores])
            self.trial.set_user_attr("run_seconds", [*seconds])
            value = self.objective.value(score, run.cpu_seconds)
            self._report(RUNGS, value, may_prune=number + 1 < n_seeds and not self._has_cost_limit)
            self._values.append(value)
        return fmean(self._values)

    def _on_evaluation(self, step: int, mean_return: float) -> None:
        seconds, self._best = timed_runs.cpu_seconds() - self._started, max(self._best, mean_return)
        if seconds > self.max_seconds:
            raise optuna.TrialPruned("too slow")
        rung = min(RUNGS * step // self.max_steps, RUNGS - 1)
        # The best return so far says little under a cost limit, as it may come from a model that exceeds the limit.
        may_prune = rung >= RUNGS // 2 and not self._has_cost_limit
        self._report(rung, self.objective.value(self._best, seconds), may_prune)

    def _report(self, rung: int, value: float, may_prune: bool) -> None:
        """Report the running total over all seeds, because the pruner compares each trial's best reported value."""
        is_new = rung > self._rung
        while self._rung < rung:  # a run that ends early repeats its last value at the remaining rungs
            self._rung += 1
            self.trial.report(sum(self._values) + value, RUNGS * len(self._values) + self._rung)
        if is_new and may_prune and self.trial.should_prune():
            raise optuna.TrialPruned("below the median")

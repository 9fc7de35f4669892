"""One trial of a search: a run on each seed, and an objective that weighs their scores against their time."""

from dataclasses import dataclass
from statistics import fmean
from typing import Any

import optuna

from pearl_zoo.evaluation import evaluate_policy
from pearl_zoo.experiments.config.run_config import RunConfig
from pearl_zoo.experiments.runs import timed_runs
from pearl_zoo.experiments.seeds import FIRST_TRIAL_EPISODE, FIRST_TRIAL_SEED

RUNGS = 4  # reports to the pruner in each run


@dataclass(frozen=True)
class Objective:
    """A run's value is its gain over an untrained agent, divided by its CPU minutes to the power `time_weight`."""

    untrained_score: float
    target: float | None  # a higher score counts as this one
    time_weight: float

    def value(self, score: float, seconds: float) -> float:
        gain = min(score, score if self.target is None else self.target) - self.untrained_score
        return gain / (max(seconds, 1e-3) / 60) ** self.time_weight if gain > 0 else gain


@dataclass(frozen=True)
class TrialRunner:
    """How the entries of a search are tried."""

    env: str
    n_seeds: int
    most_steps: int  # the starting entry's budget: all trials meet the pruner at the same fractions of it
    objective: Objective

    def try_entry(self, trial: optuna.Trial, entry: dict[str, Any], most_seconds: float) -> float:
        """Return the mean value of the entry's runs, unless the trial is pruned first."""
        scores, seconds, values = [], [], list[float]()
        for number in range(self.n_seeds):
            config = RunConfig.of_entry(self.env, entry, FIRST_TRIAL_SEED + number)
            reporter = _Reporter(self, trial, values, most_seconds)
            model, run = timed_runs.timed_run(config, reporter.on_evaluation)
            # The evaluation that chose the best model is biased upwards, so it plays other episodes.
            score, _ = evaluate_policy(model, self.env, config.options.final_episodes, seed=FIRST_TRIAL_EPISODE)
            scores.append(score)
            seconds.append(run.cpu_seconds)
            trial.set_user_attr("scores", [*scores])
            trial.set_user_attr("run_seconds", [*seconds])
            values.append(self.objective.value(score, run.cpu_seconds))
            reporter.report(RUNGS, values[-1], may_prune=len(values) < self.n_seeds)
        return fmean(values)


class _Reporter:
    """Tells the pruner how a run goes. It compares a trial's best report, so each adds to the earlier runs' value."""

    def __init__(self, runner: TrialRunner, trial: optuna.Trial, earlier: list[float], most_seconds: float) -> None:
        self._runner, self._trial, self._most_seconds = runner, trial, most_seconds
        self._first_step, self._earlier_value = RUNGS * len(earlier), sum(earlier)
        self._started, self._rung, self._best = timed_runs.cpu_seconds(), 0, -float("inf")

    def on_evaluation(self, step: int, mean_return: float) -> None:
        seconds, self._best = timed_runs.cpu_seconds() - self._started, max(self._best, mean_return)
        if seconds > self._most_seconds:
            raise optuna.TrialPruned("too slow")
        rung = min(RUNGS * step // self._runner.most_steps, RUNGS - 1)
        self.report(rung, self._runner.objective.value(self._best, seconds), may_prune=rung >= RUNGS // 2)

    def report(self, rung: int, value: float, may_prune: bool) -> None:
        """A run that ends early holds its value at the rungs that it did not need."""
        is_new = rung > self._rung
        while self._rung < rung:
            self._rung += 1
            self._trial.report(self._earlier_value + value, self._first_step + self._rung)
        if is_new and may_prune and self._trial.should_prune():
            raise optuna.TrialPruned("behind the median")

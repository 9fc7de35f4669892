"""Compares the final scores of runs, grouped into experiments, with bootstrap confidence intervals."""

import itertools
import math
import os
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, replace
from functools import partial
from pathlib import Path
from statistics import fmean

from pearl_zoo.errors import UsageError, warn
from pearl_zoo.experiments.grouping import Task, group_runs, steps_text
from pearl_zoo.experiments.plots.run_logs import find_logs, read_run
from pearl_zoo.experiments.records import RunRecord
from pearl_zoo.experiments.runs.folders import RunFolder
from pearl_zoo.experiments.statistics import Estimate, interquartile_mean, probability_of_improvement
from pearl_zoo.experiments.tables import Table, escape_markdown, one_line
from pearl_zoo.utils.text import score_text

ALL = "all, scaled"
_MEASURES = {
    "final": "the mean return of its best model on fresh episodes",
    "eval": "the mean return of its last evaluation",
    "reward": "its last training return",
}
_COST_TAGS = {"eval": "eval/mean_cost", "reward": "rollout/ep_cost_mean"}
_MIN_SEEDS = 5
_MAX_FOR_ALL_PAIRS = 8  # the number of pairs grows quadratically with the number of experiments
_DIVERGED = -math.inf  # the score of a run that diverged, which ranks below every other
_SCORE_COLUMNS = ("Environment", "Experiment", "Seeds", "Mean", "Interquartile mean", "95% interval", "Steps")
_CHANCE_COLUMNS = ("Environment", "Experiment", "Against", "Probability of improvement", "95% interval")
_CSV_COLUMNS = (
    *("environment", "experiment", "against", "seeds", "statistic", "value", "low", "high"),
    *("min_steps", "max_steps", "diverged"),
)
# For each format, the function that writes a table and the function that writes a note below it.
_WRITERS: dict[str, tuple[Callable[[Table], str], Callable[[str], str]]] = {
    "text": (Table.text, str),
    "markdown": (partial(Table.markdown, escape_markup=True), escape_markdown),
    "latex": (Table.latex, "% {}".format),
}

Scores = dict[str, list[float]]  # the scores on one environment, by experiment


@dataclass(frozen=True)
class ComparisonRow:
    """An experiment's interquartile mean or, if `rival` is set, its probability of improvement over that rival."""

    env: str
    name: str
    seeds: int  # 0 for a baseline, which is not trained
    estimate: Estimate
    mean: float | None = None
    rival: str = ""
    runs: Sequence[RunRecord] = ()  # set only in the score rows of a single environment
    diverged: Sequence[RunRecord] = ()  # the runs that diverged
    cost: float | None = None  # the mean episode cost, if the environment reports one


def compare(paths: Sequence[str], metric: str | None, kind: str, baselines: Sequence[str] = ()) -> str:
    """Return the tables in the format `kind`. `metric` defaults to the first of `_MEASURES` that every run has."""
    folders = {os.path.realpath(found): found for path in paths for found in find_logs(Path(path).expanduser())}
    runs, caveats = _ended([read_run(folder) for folder in folders.values()])
    for measure in [metric] if metric else _MEASURES:
        if not (lacking := [run for run in runs if _score(run, measure) is None]):
            break
    else:
        raise UsageError(
            f"{lacking[0].folder} has no values of {measure!r}. Omit that folder, or choose another --metric."
        )
    tasks = group_runs(runs, measure)
    if baselines:
        from pearl_zoo.experiments.baselines import add_baselines  # imported here, as it loads torch

        add_baselines(tasks, baselines, measure)
    scores = [_scores(task, measure) for task in tasks]
    fixed = {name for task in tasks for name in task.baselines}
    rows = [
        row
        if row.rival
        else replace(row, cost=_cost(row.runs, measure) if row.seeds else task.baseline_costs[row.name])
        for task, own in zip(tasks, scores, strict=True)
        for row in _rows(task.env or "unknown", [own], task.experiments, fixed)
    ]
    notes = [
        f"A run's score is {_MEASURES.get(measure, f'its last value of {measure}')}. The confidence intervals come "
        "from a bootstrap over seeds."
    ]
    shared = [name for name in scores[0] if all(name in others for others in scores)]
    if len(scores) > 1 and shared:
        rows += _rows(ALL, [_scaled({name: own[name] for name in shared}) for own in scores], {}, fixed)
        notes.append(f'In the "{ALL}" rows, the scores on each environment are min-max normalised to [0, 1].')
    if min(row.seeds for row in rows if row.seeds) < _MIN_SEEDS:
        notes.append(f"With fewer than {_MIN_SEEDS} seeds, the intervals greatly understate the real uncertainty.")
    caveats += dict.fromkeys(note for task in tasks for note in (*task.notes(measure), *_repeated_seeds(task)))
    caveats += filter(None, map(_exceeded_limit, rows))
    if any(row.diverged for row in rows):
        caveats.append("A diverged run ranks below every other run, and is excluded from the mean.")
    if max(map(len, scores)) > _MAX_FOR_ALL_PAIRS:
        caveats.append(
            f"There are more than {_MAX_FOR_ALL_PAIRS} experiments, so each is compared only with the best one and "
            "with the next one in the ranking."
        )
    if kind != "csv":
        return _render(rows, notes + caveats, kind)
    for caveat in caveats:  # a CSV file has no place for them
        warn(caveat)
    return _csv(rows)


def _render(rows: list[ComparisonRow], notes: list[str], kind: str) -> str:
    scores, chances, has_costs = [], [], any(row.cost is not None for row in rows)
    for row in rows:
        show = "{:.2f}".format if row.rival else _score_text
        value, low, high = map(show, astuple(row.estimate))
        estimate = [value, f"{low} to {high}" if row.seeds > 1 else "none"]
        if row.mean is None:
            chances.append([row.env, row.name, row.rival, *estimate])
        else:
            seeds = f"{row.seeds} ({len(row.diverged)} diverged)" if row.diverged else row.seeds or "baseline"
            steps = steps_text(row.runs) if row.runs else ""
            cost = ["" if row.cost is None else score_text(row.cost)] * has_costs
            scores.append([row.env, row.name, seeds, _score_text(row.mean), *estimate, steps, *cost])
    columns = (*_SCORE_COLUMNS, *["Mean cost"] * has_costs)
    tables = [Table(columns, scores, 2), *([Table(_CHANCE_COLUMNS, chances, 3)] if chances else [])]
    write_table, write_note = _WRITERS[kind]
    return "\n\n".join([*map(write_table, tables), "\n".join(write_note(one_line(note)) for note in notes)])


def _score_text(score: float) -> str:
    return "diverged" if score == _DIVERGED else score_text(score)


def _csv(rows: list[ComparisonRow]) -> str:
    lines = []
    for row in rows:
        subject, found = [row.env, row.name, row.rival, row.seeds], row.estimate
        steps = [run.steps for run in row.runs]
        about_runs = [min(steps, default=""), max(steps, default=""), " ".join(str(run.folder) for run in row.diverged)]
        if row.mean is not None:
            lines.append([*subject, "mean", row.mean, "", "", *about_runs])
        if row.cost is not None:
            lines.append([*subject, "mean_cost", row.cost, "", "", *about_runs])
        statistic = "probability_of_improvement" if row.rival else "interquartile_mean"
        interval = (found.low, found.high) if row.seeds > 1 else ("", "")
        lines.append([*subject, statistic, found.value, *interval, *about_runs])
    return Table(_CSV_COLUMNS, [["" if cell == _DIVERGED else cell for cell in line] for line in lines]).csv()


def _ended(runs: list[RunRecord]) -> tuple[list[RunRecord], list[str]]:
    """Return the runs that have finished or diverged, and a note that lists the unfinished ones."""
    ended, unfinished = list[RunRecord](), list[RunRecord]()
    for run in runs:
        folder = RunFolder(run.folder)
        (unfinished if folder.was_trained_here and not (folder.is_finished or run.diverged) else ended).append(run)
    names = ", ".join(str(run.folder) for run in unfinished)
    if not ended:
        raise UsageError(f"No run has finished: {names:.300}. Continue with `pearl-zoo train --resume`.")
    return ended, [f"These runs are excluded because they have not finished: {names}."] if unfinished else []


def _score(run: RunRecord, measure: str) -> float | None:
    if run.has_diverged(measure):
        return _DIVERGED
    if measure != "final":
        series = run.series(measure, "step")
        return None if series is None else float(series[1][-1])
    return None if math.isnan(run.score) else run.score


def _cost(runs: Sequence[RunRecord], measure: str) -> float | None:
    """Return the mean cost of the episodes that the runs' scores come from, if they all have one."""
    if measure == "final":
        costs = [run.mean_cost for run in runs if not run.diverged]
    else:
        logs = (run.series(_COST_TAGS[measure], "step") for run in runs if measure in _COST_TAGS)
        costs = [math.nan if series is None else series[1][-1] for series in logs]
    return fmean(costs) if costs and all(map(math.isfinite, costs)) else None


def _exceeded_limit(row: ComparisonRow) -> str | None:
    limit = row.runs[0].config.get("cost_limit") if row.runs else None
    if row.cost is None or not isinstance(limit, int | float) or row.cost <= limit:
        return None
    return f"The mean cost of {row.name} on {row.env} is above its cost_limit of {limit:g}."


def _scores(task: Task, measure: str) -> Scores:
    scores = {name: [_score(run, measure) or 0.0 for run in runs] for name, runs in task.experiments.items()}
    return scores | {name: [score] for name, score in task.baselines.items()}


def _repeated_seeds(task: Task) -> list[str]:
    seeds = {name: [str(run.seed) for run in runs if run.seed is not None] for name, runs in task.experiments.items()}
    return [
        f"Some runs of {name} on {task.title} share a seed, so its confidence interval is too narrow. Remove the "
        "duplicate runs."
        for name, own in seeds.items()
        if len(set(own)) < len(own)
    ]


def _scaled(experiments: Scores) -> Scores:
    finite = [score for own in experiments.values() for score in own if score != _DIVERGED]
    low, high = min(finite, default=0.0), max(finite, default=0.0)
    low = low if high > low else high - 1  # equal scores count as 1
    return {name: [(score - low) / (high - low) for score in own] for name, own in experiments.items()}


def _mean(strata: list[list[float]]) -> float:
    return fmean(fmean([score for score in own if score != _DIVERGED] or [_DIVERGED]) for own in strata)


def _rows(env: str, tasks: list[Scores], runs: dict[str, list[RunRecord]], baselines: set[str]) -> list[ComparisonRow]:
    """Return one row per experiment, from best to worst, followed by the pairwise comparisons."""
    strata = {name: [task[name] for task in tasks] for name in tasks[0]}
    rows = []
    for name, own in strata.items():
        group = runs.get(name, [])
        diverged = [run for run, score in zip(group, own[0], strict=False) if score == _DIVERGED]
        seeds = 0 if name in baselines else min(map(len, own))
        rows.append(ComparisonRow(env, name, seeds, interquartile_mean(own), _mean(own), runs=group, diverged=diverged))
    rows.sort(key=lambda row: -row.estimate.value)
    if len(rows) <= _MAX_FOR_ALL_PAIRS:
        pairs = list(itertools.combinations(rows, 2))
    else:
        pairs = [*((rows[0], other) for other in rows[1:]), *itertools.pairwise(rows[1:])]
    for a, b in pairs:
        if seeds := min(filter(None, (a.seeds, b.seeds)), default=0):
            chance = probability_of_improvement(strata[a.name], strata[b.name])
            rows.append(ComparisonRow(env, a.name, seeds, chance, rival=b.name))
    return rows

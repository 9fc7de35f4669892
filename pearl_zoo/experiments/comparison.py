"""The final scores of runs, grouped into experiments, and how sure one can be that one beats another."""

import itertools
import math
import os
import warnings
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from functools import partial
from pathlib import Path
from statistics import fmean

from pearl_zoo.errors import PearlWarning, UsageError
from pearl_zoo.experiments.plots.curves import group_seeds
from pearl_zoo.experiments.plots.run_logs import find_logs, read_run
from pearl_zoo.experiments.records import RunRecord
from pearl_zoo.experiments.runs.folders import RunFolder
from pearl_zoo.experiments.statistics import Estimate, interquartile_mean, probability_of_improvement
from pearl_zoo.experiments.tables import Table
from pearl_zoo.utils.text import score_text

ALL = "all, scaled"
_MEASURES = {
    "final": "the mean return of its best model on fresh episodes",
    "eval": "its last evaluation",
    "reward": "its last training return",
}
_MIN_SEEDS = 5
_SCORE_COLUMNS = ("Environment", "Experiment", "Seeds", "Mean", "Interquartile mean", "95% interval")
_CHANCE_COLUMNS = ("Environment", "Experiment", "Against", "Probability of improvement", "95% interval")
_CSV_COLUMNS = ("environment", "experiment", "against", "seeds", "statistic", "value", "low", "high")
_WRITERS: dict[str, Callable[[Table], str]] = {
    "text": Table.text,
    "markdown": partial(Table.markdown, escape_markup=True),
    "latex": Table.latex,
}

Scores = dict[str, dict[str, list[float]]]  # by environment and experiment


@dataclass(frozen=True)
class ComparisonRow:
    """An experiment's interquartile mean, or with a `rival` its probability of improvement over that."""

    env: str
    name: str
    seeds: int
    estimate: Estimate
    mean: float | None = None
    rival: str = ""


def compare(paths: Sequence[str], metric: str | None, kind: str) -> str:
    """Return the tables in the format `kind`. Without `metric`, runs are scored by the best measure that all have."""
    folders = {os.path.realpath(found): found for path in paths for found in find_logs(Path(path).expanduser())}
    runs = _finished([read_run(folder) for folder in folders.values()])
    for measure in [metric] if metric else _MEASURES:
        if not (lacking := [run for run in runs if _score(run, measure) is None]):
            break
    else:
        raise UsageError(f"{lacking[0].folder} has no values of {measure!r}. Leave it out, or choose another --metric.")
    scores = _grouped(runs, measure)
    rows = [row for env, experiments in scores.items() for row in _rows(env, [experiments])]
    notes = [
        f"A run's score is {_MEASURES.get(measure, f'its last value of {measure}')}. The intervals resample seeds."
    ]
    shared = [name for name in next(iter(scores.values())) if all(name in others for others in scores.values())]
    if len(scores) > 1 and shared:
        rows += _rows(ALL, [_scaled({name: experiments[name] for name in shared}) for experiments in scores.values()])
        notes.append(f'For "{ALL}", the lowest score on each environment counts as 0 and the highest as 1.')
    if min(row.seeds for row in rows) < _MIN_SEEDS:
        notes.append(f"With fewer than {_MIN_SEEDS} seeds, an interval is much narrower than the real uncertainty.")
    return _csv(rows) if kind == "csv" else _render(rows, notes, kind)


def _render(rows: list[ComparisonRow], notes: list[str], kind: str) -> str:
    scores, chances = [], []
    for row in rows:
        show = "{:.2f}".format if row.rival else score_text
        value, low, high = map(show, astuple(row.estimate))
        estimate = [value, f"{low} to {high}" if row.seeds > 1 else "none"]
        if row.mean is None:
            chances.append([row.env, row.name, row.rival, *estimate])
        else:
            scores.append([row.env, row.name, row.seeds, score_text(row.mean), *estimate])
    tables = [Table(_SCORE_COLUMNS, scores, 2), *([Table(_CHANCE_COLUMNS, chances, 3)] if chances else [])]
    footer = "\n".join(f"% {note}" if kind == "latex" else note for note in notes)
    return "\n\n".join([*map(_WRITERS[kind], tables), footer])


def _csv(rows: list[ComparisonRow]) -> str:
    lines = []
    for row in rows:
        subject, found = [row.env, row.name, row.rival, row.seeds], row.estimate
        if row.mean is not None:
            lines.append([*subject, "mean", row.mean, "", ""])
        statistic = "probability_of_improvement" if row.rival else "interquartile_mean"
        lines.append([*subject, statistic, found.value, *((found.low, found.high) if row.seeds > 1 else ("", ""))])
    return Table(_CSV_COLUMNS, lines).csv()


def _finished(runs: list[RunRecord]) -> list[RunRecord]:
    folders = [RunFolder(run.folder) for run in runs]
    unfinished = [run.folder for run in folders if run.was_trained_here and not run.is_finished]
    names = ", ".join(map(str, unfinished))
    if len(unfinished) == len(runs):
        raise UsageError(f"No run has finished: {names:.300}. Continue with `pearl-zoo train --resume`.")
    if unfinished:
        warnings.warn(f"Left out, as they have not finished: {names}", PearlWarning, stacklevel=3)
    return [run for run in runs if run.folder not in unfinished]


def _score(run: RunRecord, measure: str) -> float | None:
    if measure != "final":
        series = run.series(measure, "step")
        return None if series is None else float(series[1][-1])
    return None if math.isnan(run.score) else run.score


def _grouped(runs: list[RunRecord], measure: str) -> Scores:
    scores: Scores = {}
    for env in dict.fromkeys(run.env for run in runs):
        for name, group in group_seeds([run for run in runs if run.env == env])[0].items():
            seeds = [run.seed for run in group if run.seed is not None]
            if len(set(map(str, seeds))) < len(seeds):
                message = f"Some runs of {name} on {env} share a seed, so its interval is too narrow."
                warnings.warn(f"{message} Remove the repeats.", PearlWarning, stacklevel=3)
            scores.setdefault(env or "unknown", {})[name] = [float(_score(run, measure) or 0) for run in group]
    return scores


def _scaled(experiments: dict[str, list[float]]) -> dict[str, list[float]]:
    low, high = min(map(min, experiments.values())), max(map(max, experiments.values()))
    return {name: [(x - low) / (high - low) if high > low else 1.0 for x in own] for name, own in experiments.items()}


def _rows(env: str, tasks: list[dict[str, list[float]]]) -> list[ComparisonRow]:
    """Return the experiments from best to worst, and then each against every worse one."""
    strata = {name: [task[name] for task in tasks] for name in tasks[0]}
    rows = [
        ComparisonRow(env, name, min(map(len, own)), interquartile_mean(own), fmean(map(fmean, own)))
        for name, own in strata.items()
    ]
    rows.sort(key=lambda row: -row.estimate.value)
    for a, b in itertools.combinations(tuple(rows), 2):
        chance = probability_of_improvement(strata[a.name], strata[b.name])
        rows.append(ComparisonRow(env, a.name, min(a.seeds, b.seeds), chance, rival=b.name))
    return rows

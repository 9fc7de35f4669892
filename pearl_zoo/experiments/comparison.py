"""The final scores of runs, grouped into experiments, and how sure one can be that one beats another."""

import csv
import io
import itertools
import json
import os
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from pearl_zoo.errors import PearlWarning, UsageError
from pearl_zoo.experiments.plots.curves import group_seeds
from pearl_zoo.experiments.plots.run_logs import RunLog, find_logs
from pearl_zoo.experiments.runs.folders import Run
from pearl_zoo.experiments.statistics import Estimate, interquartile_mean, probability_of_improvement
from pearl_zoo.utils.text import score_text

ALL = "all, scaled"
_MEASURES = {
    "final": "the mean return of its best model on fresh episodes",
    "eval": "its last evaluation",
    "reward": "its last training return",
}
_LEAST_SEEDS = 5
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": "$<$", ">": "$>$"}

Scores = dict[str, dict[str, list[float]]]  # by environment and experiment


@dataclass(frozen=True)
class Row:
    """An experiment's interquartile mean, or with a `rival` its probability of improvement over that."""

    env: str
    name: str
    seeds: int
    estimate: Estimate
    mean: float | None = None
    rival: str = ""


@dataclass(frozen=True)
class Comparison:
    rows: list[Row]
    notes: list[str]

    def render(self, kind: str) -> str:
        if kind == "csv":
            return self._csv()
        draw = {"text": _text, "markdown": _markdown, "latex": _latex}[kind]
        scores = [["Environment", "Experiment", "Seeds", "Mean", "Interquartile mean", "95% interval"]]
        chances = [["Environment", "Experiment", "Against", "Probability of improvement", "95% interval"]]
        for row in self.rows:
            show = "{:.2f}".format if row.rival else score_text
            low, high = show(row.estimate.low), show(row.estimate.high)
            middle = [row.rival] if row.mean is None else [str(row.seeds), score_text(row.mean)]
            cells = [
                row.env,
                row.name,
                *middle,
                show(row.estimate.value),
                f"{low} to {high}" if row.seeds > 1 else "none",
            ]
            (chances if row.rival else scores).append(cells)
        tables = [draw(scores, 2), *([draw(chances, 3)] if chances[1:] else [])]
        return "\n\n".join([*tables, "\n".join(f"% {note}" if kind == "latex" else note for note in self.notes)])

    def _csv(self) -> str:
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(["environment", "experiment", "against", "seeds", "statistic", "value", "low", "high"])
        for row in self.rows:
            subject, found = [row.env, row.name, row.rival, row.seeds], row.estimate
            if row.mean is not None:
                writer.writerow([*subject, "mean", row.mean, "", ""])
            statistic = "probability_of_improvement" if row.rival else "interquartile_mean"
            writer.writerow(
                [*subject, statistic, found.value, *((found.low, found.high) if row.seeds > 1 else ("", ""))]
            )
        return text.getvalue().rstrip()


def compare(paths: Sequence[str], metric: str | None = None) -> Comparison:
    """Without `metric`, runs are scored by the best measure that all of them have."""
    folders = {os.path.realpath(found): found for path in paths for found in find_logs(Path(path).expanduser())}
    runs = _finished([RunLog.read(folder) for folder in folders.values()])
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
    if min(row.seeds for row in rows) < _LEAST_SEEDS:
        notes.append(f"With fewer than {_LEAST_SEEDS} seeds, an interval is much narrower than the real uncertainty.")
    return Comparison(rows, notes)


def _finished(runs: list[RunLog]) -> list[RunLog]:
    going = [run for run in runs if Run(run.folder).was_trained_here and not Run(run.folder).is_finished]
    names = ", ".join(str(run.folder) for run in going)
    if len(going) == len(runs):
        raise UsageError(f"No run has finished: {names:.300}. Go on with `pearl-zoo train --resume`.")
    if going:
        warnings.warn(f"Left out, as they have not finished: {names}", PearlWarning, stacklevel=3)
    return [run for run in runs if run not in going]


def _score(run: RunLog, measure: str) -> float | None:
    if measure != "final":
        series = run.series(measure, "step")
        return None if series is None else float(series[1][-1])
    try:
        return float(json.loads(Run(run.folder).result_file.read_bytes())["mean_reward"])
    except (OSError, ValueError, LookupError, TypeError):
        return None


def _grouped(runs: list[RunLog], measure: str) -> Scores:
    scores: Scores = {}
    for env in dict.fromkeys(run.env for run in runs):
        for name, group in group_seeds([run for run in runs if run.env == env])[0].items():
            seeds = [run.config["seed"] for run in group if "seed" in run.config]
            if len(set(map(str, seeds))) < len(seeds):
                message = (
                    f"Some runs of {name} on {env} share a seed, so its interval is too narrow. Remove the repeats."
                )
                warnings.warn(message, PearlWarning, stacklevel=3)
            scores.setdefault(env or "unknown", {})[name] = [float(_score(run, measure) or 0) for run in group]
    return scores


def _scaled(experiments: dict[str, list[float]]) -> dict[str, list[float]]:
    low, high = min(map(min, experiments.values())), max(map(max, experiments.values()))
    return {name: [(x - low) / (high - low) if high > low else 1.0 for x in own] for name, own in experiments.items()}


def _rows(env: str, tasks: list[dict[str, list[float]]]) -> list[Row]:
    """Return the experiments from best to worst, and then each against every worse one."""
    strata = {name: [task[name] for task in tasks] for name in tasks[0]}
    rows = [
        Row(env, name, min(map(len, own)), interquartile_mean(own), fmean(map(fmean, own)))
        for name, own in strata.items()
    ]
    rows.sort(key=lambda row: -row.estimate.value)
    return rows + [
        Row(
            env, a.name, min(a.seeds, b.seeds), probability_of_improvement(strata[a.name], strata[b.name]), rival=b.name
        )
        for a, b in itertools.combinations(rows, 2)
    ]


# Each draws a table whose first row is the header, and whose first `names` columns hold text.


def _text(table: list[list[str]], names: int) -> str:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join(
        "  ".join(cell.ljust(widths[at]) if at < names else cell.rjust(widths[at]) for at, cell in enumerate(row))
        for row in table
    )


def _markdown(table: list[list[str]], names: int) -> str:
    header, *rows = ([re.sub(r"([\\|*_`<$\[])", r"\\\1", cell) for cell in row] for row in table)
    rule = ["---" if at < names else "--:" for at in range(len(header))]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def _latex(table: list[list[str]], names: int) -> str:
    def escaped(cell: str) -> str:
        return re.sub(r"[\\~^<>&%$#_{}]", lambda found: _LATEX.get(found[0], f"\\{found[0]}"), cell)

    header, *rows = (" & ".join(map(escaped, row)) + r" \\" for row in table)
    columns = "l" * names + "r" * (len(table[0]) - names)
    return "\n".join(
        [rf"\begin{{tabular}}{{{columns}}}", r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}"]
    )

"""Writes the tables of pretrained agents into a page of the manual, from their records."""

import itertools
from collections import defaultdict
from pathlib import Path
from statistics import fmean, median, stdev

from pages import filled
from scipy import stats

from pearl_zoo.experiments import package_data
from pearl_zoo.experiments.config.yaml_files import read_yaml
from pearl_zoo.experiments.pretrained import Goal, PretrainedRecord
from pearl_zoo.experiments.tables import Table
from pearl_zoo.utils.files import write_file

START = "<!-- tools/rebuild_zoo.py writes from here -->"
BENCHMARK_COLUMNS = ("Task", "Algorithm", "Mean", "95% interval", "Each seed", "Steps", "CPU minutes", "Published")
OTHER_COLUMNS = ("Environment (threshold)", "Pretrained agents", "Runs that reach the threshold", "CPU seconds")
CONFIRMATION_RUNS = 5
LONG_RUN_SECONDS, LONG_RUNS = 300, 3  # a pair whose first run takes this long is trained on fewer seeds
RL_ZOO = "RL Zoo"
Pair = tuple[str, str]
Goals = dict[Pair, Goal]
Records = dict[Pair, PretrainedRecord]
Published = dict[Pair, dict[str, float]]  # the score that each source gives


def is_complete(record: PretrainedRecord) -> bool:
    is_long = record.goal.benchmark or any(run.cpu_seconds >= LONG_RUN_SECONDS for run in record.runs[:1])
    return len(record.runs) >= (record.goal.runs or (LONG_RUNS if is_long else CONFIRMATION_RUNS))


def update_page(page: Path, goals: Goals, records: list[PretrainedRecord]) -> None:
    write_file(page, filled(page, START, table(goals, records)))


def table(goals: Goals, records: list[PretrainedRecord]) -> str:
    by_pair = {(record.algo, record.env): record for record in records if (record.algo, record.env) in goals}
    published = _published()
    benchmarks = {pair: goal for pair, goal in goals.items() if goal.benchmark}
    others = {pair: goal for pair, goal in goals.items() if not goal.benchmark}
    tables = {
        "Standard benchmarks": (BENCHMARK_COLUMNS, _benchmark_rows(benchmarks, by_pair, published)),
        "Other environments": (OTHER_COLUMNS, _other_rows(others, by_pair)),
    }
    sections = [
        f"### {title}\n\n{Table(columns, rows, 2).markdown()}" for title, (columns, rows) in tables.items() if rows
    ]
    return "\n\n".join([_summary(goals, by_pair, published), *sections])


def _summary(goals: Goals, records: Records, published: Published) -> str:
    passing = [record for record in records.values() if record.passes]
    confirmed = [record for record in passing if len(record.runs) > 1]
    steady = [record for record in confirmed if all(run.score >= record.goal.mark for run in record.runs)]
    compared = {pair: published[pair][RL_ZOO] for pair in goals if pair in records and RL_ZOO in published[pair]}
    lower = [
        f"`{algo}` on `{env}` ({goals[algo, env].show(score)})"
        for (algo, env), score in compared.items()
        if not _is_level(records[algo, env], score)
    ]
    lines = [
        f"{len(passing)} of the {len(goals)} pairs have a pretrained agent that reaches the reward threshold. "
        f"They cover {len({record.env for record in passing})} environments.",
        f"Of these pairs, {len(confirmed)} were also trained on other seeds, and {len(steady)} reached the threshold "
        "on every seed.",
        f"pearl_zoo's score is similar or higher on {len(compared) - len(lower)} of the {len(compared)} pairs that "
        "have a published score in the RL Baselines3 Zoo.",
    ]
    return "\n".join(lines + [f"The published score is higher for {', '.join(lower)}."] * bool(lower))


def _benchmark_rows(goals: Goals, records: Records, published: Published) -> list[list[str]]:
    rows = []
    for env, pairs in itertools.groupby(goals, key=lambda pair: pair[1]):
        for index, pair in enumerate(pairs):
            cells = _benchmark_cells(records[pair]) if pair in records else ["not trained", "", "", "", ""]
            theirs = "; ".join(f"{goals[pair].show(score)} ({source})" for source, score in published[pair].items())
            rows.append(["" if index else f"`{env}`", f"`{pair[0]}`", *cells, theirs])
    return rows


def _benchmark_cells(record: PretrainedRecord) -> list[str]:
    show, scores = record.goal.show, [run.score for run in record.runs]
    count = len(scores)
    return [
        show(fmean(scores)),
        f"± {show(stats.t.ppf(0.975, count - 1) * stdev(scores) / count**0.5)}" if count > 1 else "",
        "; ".join(_score(record.goal, score) for score in scores),
        f"{median(run.steps for run in record.runs) / 1e6:.3g} million",
        f"{median(run.cpu_seconds for run in record.runs) / 60:.1f}",
    ]


def _other_rows(goals: Goals, records: Records) -> list[list[str]]:
    rows = []
    for env, group in itertools.groupby(goals, key=lambda pair: pair[1]):
        pairs = list(group)
        trained, usual = [records[pair] for pair in pairs if pair in records], goals[pairs[0]]
        agents = [
            f"`{pair[0]}` "
            + (_score(goals[pair], records[pair].shipped.score) if pair in records else "not trained")
            + f" (threshold {_threshold(goals[pair])})" * (goals[pair] != usual)
            for pair in pairs
        ]
        reached = [run.score >= record.goal.mark for record in trained for run in record.runs]
        seconds = sorted(median(run.cpu_seconds for run in record.runs) for record in trained)
        span = " to ".join(dict.fromkeys(f"{value:,.0f}" for value in (*seconds[:1], *seconds[-1:])))
        measure = f" {usual.what_counts}" * (usual.measure != "return")
        name = f"`{env}` ({_threshold(usual)}{measure})"
        rows.append([name, ", ".join(agents), f"{sum(reached)} of {len(reached)}", span])
    return rows


def _published() -> Published:
    published: Published = defaultdict(dict)
    for source, envs in read_yaml(package_data.goals_file().with_name("published.yml")).items():
        for env, scores in envs.items():
            for algo, score in scores.items():
                published[algo, env][source] = score
    return published


def _is_level(record: PretrainedRecord, published: float) -> bool:
    """Return whether the mean score is at most two standard errors below the published one.

    All seeds are scored on the same episodes, so averaging over seeds does not reduce the standard error.
    """
    error = fmean(run.std_reward for run in record.runs) / record.goal.episodes**0.5
    return fmean(run.score for run in record.runs) >= published - 2 * error


def _threshold(goal: Goal) -> str:
    return goal.show(goal.mark).removesuffix(".0")


def _score(goal: Goal, score: float) -> str:
    return goal.show(score) + " (below)" * (score < goal.mark)

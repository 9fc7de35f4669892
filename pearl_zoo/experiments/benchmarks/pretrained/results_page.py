"""Writes the table of pretrained agents into a page of the manual, from their records."""

import itertools
from pathlib import Path
from statistics import fmean, median

from pearl_zoo.errors import UsageError
from pearl_zoo.experiments import package_data
from pearl_zoo.experiments.config.yaml_files import read_yaml
from pearl_zoo.experiments.pretrained import Goal, Record
from pearl_zoo.utils.files import write_file

START, END = "<!-- tools/rebuild_zoo.py writes from here -->", "<!-- to here -->"
Goals = dict[tuple[str, str], Goal]


def update_page(page: Path, goals: Goals, records: list[Record]) -> None:
    write_file(page, filled(page, START, table(goals, records)))


def filled(page: Path, start: str, text: str) -> str:
    """Return the page with `text` between the lines `start` and END."""
    before, _, rest = (page.read_text("utf-8") if page.is_file() else "").partition(start)
    _, found, after = rest.partition(END)
    if not found:
        raise UsageError(f"{page} has no place for the table. Add the two lines {start} and {END}.")
    return f"{before}{start}\n{text}\n{END}{after}"


def table(goals: Goals, records: list[Record]) -> str:
    by_pair = {(record.algo, record.env): record for record in records if (record.algo, record.env) in goals}
    passing = [record for record in by_pair.values() if record.passes]
    confirmed = [record for record in passing if len(record.runs) > 1]
    steady = [record for record in confirmed if all(run.score >= record.goal.mark for run in record.runs)]
    complete = sum(record.is_complete for record in by_pair.values())
    rl_zoo = read_yaml(package_data.goals_file().with_name("rl-zoo.yml"))
    published = {(algo, env): rl_zoo[env][algo] for algo, env in by_pair if algo in rl_zoo.get(env, ())}
    level = [pair for pair, score in published.items() if _is_level(by_pair[pair], score)]
    lines = [
        f"{len(passing)} of the {len(goals)} pairs ({len(passing) / len(goals):.0%}) have an agent that reaches its "
        f"threshold, in {len({record.env for record in passing})} of the {len({env for _, env in goals})} "
        "environments.",
        f"{len(confirmed)} of those were trained on further seeds, and {len(steady)} reached it on every one.",
        f"{complete} pairs have all the seeds that [the method](#method) asks for.",
        f"Ours is level or better on {len(level)} of the {len(published)} pairs that have a score in the RL Zoo.",
        "",
        "| Environment (threshold) | Algorithm | Agent | Further seeds | Steps | CPU seconds | RL Zoo |",
        "|---|---|--:|--:|--:|--:|--:|",
    ]
    for env, group in itertools.groupby(goals, key=lambda pair: pair[1]):
        pairs = list(group)
        for row, pair in enumerate(pairs):
            goal = goals[pair]
            mark = goal.show(goal.mark).removesuffix(".0") + ("" if goal.measure == "return" else f" {goal.measure}")
            cells = _cells(by_pair[pair]) if pair in by_pair else ["not trained: **miss**", "", "", ""]
            theirs = goal.show(published[pair]) + " **ahead**" * (pair not in level) if pair in published else ""
            has_own_mark = goal != goals[pairs[0]]
            names = "" if row else f"`{env}` ({mark})", f"`{pair[0]}`" + f" ({mark})" * has_own_mark
            lines.append(f"| {' | '.join([*names, *cells, theirs])} |")
    return "\n".join(lines)


def _is_level(record: Record, published: float) -> bool:
    """Allow two standard errors of a score. All seeds play the same episodes, so their mean has that error too."""
    error = fmean(run.std_reward for run in record.runs) / record.goal.episodes**0.5
    return fmean(run.score for run in record.runs) >= published - 2 * error


def _cells(record: Record) -> list[str]:
    goal = record.goal
    first, *others = (goal.show(run.score) + ("" if run.score >= goal.mark else " **miss**") for run in record.runs)
    return [
        first,
        "; ".join(others) or "none",
        f"{median(run.steps for run in record.runs):,.0f}",
        f"{median(run.cpu_seconds for run in record.runs):.0f}",
    ]

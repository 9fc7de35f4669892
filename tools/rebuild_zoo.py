"""Train the pretrained agents that are missing or whose settings have changed, and rewrite the table in docs/zoo.md.

Each run is saved as it ends, so the same command continues after an interruption.
"""

import argparse
import json
import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from scoring import scored
from zoo_table import is_complete, update_page

from pearl_zoo.agent import saving
from pearl_zoo.cli.arguments import positive_count
from pearl_zoo.errors import PearlError, UsageError
from pearl_zoo.experiments import package_data, pretrained
from pearl_zoo.experiments.benchmarks.machine import versions
from pearl_zoo.experiments.config.run_config import read_entry, resolve_config
from pearl_zoo.experiments.pretrained import Goal, PretrainedRecord, read_goals
from pearl_zoo.experiments.records import EVALUATIONS, RunRecord, Series
from pearl_zoo.experiments.runs.interrupts import RunInterrupted
from pearl_zoo.experiments.runs.jobs import Job, run_jobs
from pearl_zoo.experiments.runs.timed_runs import timed_run
from pearl_zoo.experiments.seeds import FIRST_CONFIRMATION_SEED
from pearl_zoo.utils.files import write_file
from pearl_zoo.utils.threads import ONE_THREAD

PAGE = Path(__file__).parents[1] / "docs" / "zoo.md"
SIMULATORS = ("ale-py", "box2d", "gymnasium-robotics", "highway-env", "minigrid", "mpe2", "mujoco", "pettingzoo")


def rebuild(algo: str, env: str, goal: Goal, *, again: bool = False) -> Iterator[RunRecord]:
    """Train the pair's missing runs, and yield each after saving it. With `again`, also repeat the finished runs."""
    record, first_seed = open_record(algo, env, goal)
    if again:
        record.runs = []
    while not is_complete(record):
        config = resolve_config(algo, env, overrides={"seed": first_seed + len(record.runs)})
        model, run = timed_run(config, final=goal.benchmark)
        run = rounded(scored(model, run, goal))
        if not record.runs:  # the first run's model becomes the pretrained agent
            model.save(package_data.pretrained_file(algo, env), policy_only=True)
            record.versions = saving.versions() | versions(SIMULATORS)
        record.runs.append(run)
        write_file(package_data.record_file(algo, env), json.dumps(record.to_data(), indent=1) + "\n")
        yield run


def open_record(algo: str, env: str, goal: Goal) -> tuple[PretrainedRecord, int]:
    """Return the pair's record and its first seed.

    If the settings or the threshold have changed, the record is empty and the seeds are new, because the scores of the
    old seeds may have influenced the change.
    """
    _, entry, origin = read_entry(algo, env)
    if not origin.endswith(f"entry {env!r}"):
        raise UsageError(f"{package_data.hyperparams_file(algo)} has no entry for {env}. Add one.")
    if goal.benchmark and "stop_reward" in entry:
        raise UsageError(f"{env} is a standard benchmark, so {algo} may not stop early. Remove its stop_reward.")
    file, empty = package_data.record_file(algo, env), PretrainedRecord(algo, env, goal, entry)
    if not file.is_file():
        return empty, FIRST_CONFIRMATION_SEED
    old = PretrainedRecord.read(file)
    return (old, old.runs[0].seed) if (old.entry, old.goal) == (entry, goal) else (empty, old.runs[-1].seed + 1)


def rounded(run: RunRecord) -> RunRecord:
    scores = {name: round(getattr(run, name), 4) for name in ("score", "mean_reward", "std_reward")}
    curve = Series(run.evaluations.steps, [round(value, 3) for value in run.evaluations.values])
    return replace(run, cpu_seconds=round(run.cpu_seconds, 1), metrics={EVALUATIONS: curve}, **scores)


def rebuild_and_report(algo: str, env: str, goal: Goal, again: bool) -> None:
    for run in rebuild(algo, env, goal, again=again):
        outcome = f"{goal.show(run.score)} (threshold {goal.show(goal.mark)}) in {run.cpu_seconds:.0f} CPU seconds"
        print(f"{algo} on {env}, seed {run.seed}: {outcome}", flush=True)


def run_all(jobs: list[Job[None]], max_processes: int) -> None:
    if max_processes == 1:
        for job in jobs:
            job.function()
        return
    results = run_jobs(jobs, max_processes, environ=os.environ | ONE_THREAD, show_output=True)
    if failed := [result for result in results if result.error is not None]:
        raise PearlError("\n".join(f"{result.name} failed: {result.error}" for result in failed))


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--algo", nargs="+", help="algorithms to train (default: all)")
    parser.add_argument("--env", nargs="+", help="environments to train on (default: all)")
    parser.add_argument("--again", action="store_true", help="also repeat finished runs, on the same seeds")
    parser.add_argument("--jobs", type=positive_count, default=1, help="pairs to train in parallel (default: 1)")
    parser.add_argument("--table-only", action="store_true", help="rewrite the table without training")
    parser.add_argument("--page", type=Path, default=PAGE, help="the page that holds the table")
    args = parser.parse_args(argv)

    goals = read_goals()
    chosen = [(algo, env) for algo, env in goals if algo in (args.algo or [algo]) and env in (args.env or [env])]
    if unmatched := {*(args.algo or ()), *(args.env or ())}.difference(*chosen):
        parser.error(f"{package_data.goals_file()} lists no selected pair with {', '.join(sorted(unmatched))}")
    jobs = [Job(" ".join(pair), partial(rebuild_and_report, *pair, goals[pair], args.again)) for pair in chosen]
    try:
        run_all([] if args.table_only else jobs, args.jobs)
    finally:
        update_page(args.page, goals, pretrained.records())


if __name__ == "__main__":
    torch.set_num_threads(1)  # more threads would add CPU time and change the rounding
    try:
        main()
    except (PearlError, RunInterrupted) as error:
        sys.exit(str(error))

"""Trains the pretrained agents from their entries, and keeps their records."""

from collections.abc import Iterator

from pearl_zoo.agent import saving
from pearl_zoo.errors import UsageError
from pearl_zoo.experiments import package_data
from pearl_zoo.experiments.benchmarks.machine import versions
from pearl_zoo.experiments.benchmarks.pretrained.goals import measure
from pearl_zoo.experiments.config.run_config import read_entry, resolve_config
from pearl_zoo.experiments.pretrained import Goal, Record, ScoredRun
from pearl_zoo.experiments.runs.timed_runs import TimedRun, timed_run
from pearl_zoo.experiments.seeds import FIRST_CONFIRMATION_SEED

_SIMULATORS = {"ale-py", "box2d", "gymnasium-robotics", "highway-env", "minigrid", "mpe2", "mujoco", "pettingzoo"}


def rebuild(algo: str, env: str, goal: Goal, *, again: bool = False) -> Iterator[ScoredRun]:
    """Do the runs that the pair's record lacks, and yield each once it is saved. `again` repeats those that it has."""
    record = open_record(algo, env, goal)
    if again:
        record.runs = []
    while not record.is_complete:
        yield add_run(record, timed_run(resolve_config(algo, env, overrides={"seed": next_seed(record)})))


def open_record(algo: str, env: str, goal: Goal) -> Record:
    """Return the pair's record. If its entry or its goal has changed, its runs count as earlier ones."""
    _, entry, origin = read_entry(algo, env)
    if not origin.endswith(f"entry {env!r}"):
        raise UsageError(f"{package_data.hyperparams_file(algo)} has no entry for {env}. Add one.")
    file = package_data.record_file(algo, env)
    if not file.is_file():
        return Record(algo, env, goal, entry)
    old = Record.read(file)
    if (old.entry, old.goal) == (entry, goal):
        return old
    return Record(algo, env, goal, entry, earlier_runs=[*old.earlier_runs, *old.runs])


def next_seed(record: Record) -> int:
    """Each revision of an entry has seeds of its own: the scores of the earlier ones had a part in choosing it."""
    return max((run.seed + 1 for run in (*record.earlier_runs, *record.runs)), default=FIRST_CONFIRMATION_SEED)


def add_run(record: Record, run: TimedRun) -> ScoredRun:
    """Score a run's best model and save the record. The first run's model becomes the pretrained agent."""
    model = run.best_model
    score, returns = measure(model, record.goal)
    score, mean, std = (round(float(figure), 4) for figure in (score, returns.mean(), returns.std()))
    curve = {str(step): round(mean_return, 3) for step, mean_return in run.curve}
    scored = ScoredRun(model.seed, run.steps, model.num_timesteps, round(run.cpu_seconds, 1), score, mean, std, curve)
    if not record.runs:
        model.save(package_data.pretrained_file(record.algo, record.env), policy_only=True)
        record.versions = saving.versions() | versions(sorted(_SIMULATORS))
    record.runs.append(scored)
    record.write(package_data.record_file(record.algo, record.env))
    return scored

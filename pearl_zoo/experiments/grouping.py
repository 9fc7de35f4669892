"""Groups runs by environment and by experiment, and notes anything that could make a comparison unfair."""

import contextlib
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import gymnasium as gym

from pearl_zoo.agent.registry import BUILT_IN, algorithm_class
from pearl_zoo.errors import UsageError
from pearl_zoo.experiments.records import RunRecord
from pearl_zoo.storage.values import to_data
from pearl_zoo.utils.files import safe_name

# Runs that differ only in these are repeats of one experiment.
_NOT_THE_EXPERIMENT = {
    *("seed", "device", "engine", "compiled", "verbose", "gym_packages", "log_interval"),
    *("eval_freq", "eval_episodes", "final_episodes", "save_freq", "keep_checkpoints", "n_eval_envs"),
    *("n_workers", "backend", "step_timeout", "max_env_errors", "save_replay_buffer", "tensorboard_folder"),
    *("track", "wandb_project_name", "wandb_entity", "wandb_tags"),
}
_ALGORITHMS = {*BUILT_IN, *map(str.lower, BUILT_IN.values())}
_BUDGET_TOLERANCE = 0.1  # the last rollout or generation overruns a budget

_Place = tuple[str, ...]  # the parts of a run's path that name its experiment


@dataclass
class Task:
    """The experiments on one environment. If the environment is unknown, `title` is the common part of the paths."""

    env: str | None
    title: str
    experiments: dict[str, list[RunRecord]] = field(default_factory=dict)
    assumptions: list[str] = field(default_factory=list)  # what was inferred about runs, and how baselines were scored
    baselines: dict[str, float] = field(default_factory=dict)  # their mean returns, by name
    baseline_costs: dict[str, float | None] = field(default_factory=dict)

    def notes(self, metric: str) -> list[str]:
        """Return one sentence for each thing that could make a comparison of these experiments misleading."""
        runs = [run for group in self.experiments.values() for run in group]
        notes = []
        if len(_by_length([run for run in runs if not run.has_diverged(metric)])) > 1:
            lengths = "; ".join(f"{name}: {steps_text(group)}" for name, group in self.experiments.items())
            notes.append(
                f"The runs{f' on {self.env}' if self.env else ''} trained for different numbers of steps ({lengths})."
            )
        if diverged := [run for run in runs if run.has_diverged(metric)]:
            notes.append(f"These runs diverged: {_folders(diverged)}.")
        return notes + self.assumptions


def group_runs(runs: Sequence[RunRecord], metric: str) -> list[Task]:
    """Return each environment's experiments. An experiment has the same name on every environment."""
    envs = _environments(runs)
    places, guessed = _places(runs, envs)
    distinct = list(dict.fromkeys(places))
    names, shared = _names(distinct, {place: run.config.get("algo") for place, run in zip(places, runs, strict=True)})
    known = set(filter(None, envs))
    only_env = known.pop() if len(known) == 1 else None

    members: dict[str | None, dict[_Place, list[RunRecord]]] = {}
    for run, env, place in zip(runs, envs, places, strict=True):
        members.setdefault(env or only_env, {}).setdefault(place, []).append(run)
    tasks = []
    for env, by_place in sorted(members.items(), key=lambda item: (item[0] is None, item[0] or "")):
        task = Task(env, env or (shared if len(members) == 1 else "Unknown environment"))
        for place, own in by_place.items():
            for name, group in _split_by_settings(names[place], own).items():
                task.experiments |= _split_by_length(name, group, metric)
        for group in task.experiments.values():
            if len(group) > 1 and any(run.folder in guessed for run in group):
                task.assumptions.append(
                    "Judging only by their folder names, these runs are treated as seeds of one experiment: "
                    f"{_folders(group)}."
                )
        tasks.append(task)
    if only_env and (unknown := [run for run, env in zip(runs, envs, strict=True) if env is None]):
        tasks[0].assumptions.append(
            f"These runs do not record their environment, and are assumed to be on {only_env}: {_folders(unknown)}."
        )
    return tasks


def steps_text(runs: Sequence[RunRecord]) -> str:
    """Return how many steps the runs took, as one number or as a range."""
    fewest, most = min(run.steps for run in runs), max(run.steps for run in runs)
    return f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"


def _folders(runs: Sequence[RunRecord]) -> str:
    return ", ".join(str(run.folder) for run in runs)


def _parts(run: RunRecord) -> _Place:
    return Path(os.path.abspath(run.folder)).parts  # noqa: PTH100 (resolve() would follow symbolic links)


def _environments(runs: Sequence[RunRecord]) -> list[str | None]:
    """A run without a config may name its environment as the RL Zoo does: `<algo>/<env>_1` or `<env>/<algo>_1`."""
    ids = {safe_name(env): env for env in [*gym.registry, *(run.env for run in runs if run.env)]}

    def in_path(parts: _Place) -> str | None:
        stems = [re.sub(r"_\d+$", "", part) for part in parts[:-4:-1]]
        for stem, parent in zip(stems, [*stems[1:], ""], strict=True):
            if re.fullmatch(r".+-v\d+", stem) and (stem in ids or stem[0].isupper() or parent in _ALGORITHMS):
                return ids.get(stem, stem)
        return None

    return [run.env or in_path(_parts(run)) for run in runs]


def _places(runs: Sequence[RunRecord], envs: Sequence[str | None]) -> tuple[list[_Place], set[Path]]:
    """Return each run's path without its environment and repeat number, and the runs for which that is a guess.

    A trailing number may be a repeat number, as in `PPO_2`, or a setting, as in `width_64`. For a run with a config
    this does not matter, because the settings distinguish the experiments. For other runs, it is treated as a repeat
    number if it follows the name of an algorithm or an environment, or if the numbers count up from 0 or 1.
    """
    paths = [tuple(part for part in _parts(run) if not re.fullmatch(r"(?i)(seed|run)[-_]?\d+", part)) for run in runs]
    stems, numbers = [], dict[_Place, set[int]]()
    for run, (*parents, own) in zip(runs, paths, strict=True):
        found = re.search(r"([-_]seed[-_]?\d+)?(?:(?:^|_)(\d+))?$", own) if own == _parts(run)[-1] else None
        stems.append((*parents, own[: found.start()] if found else own))
        if found and found[2] and not found[1] and not run.config:
            numbers.setdefault(stems[-1], set()).add(int(found[2]))

    places, guessed = [], set()
    for run, env, path, stem in zip(runs, envs, paths, stems, strict=True):
        env_part, place = safe_name(env) if env else "", stem
        if (own_numbers := numbers.get(stem)) and not run.config and stem[-1] != (env_part or None):
            is_algorithm = stem[-1].lower() in _ALGORITHMS
            counts_up = min(own_numbers) <= 1 and max(own_numbers) - min(own_numbers) < len(own_numbers)
            if not (is_algorithm or counts_up):
                place = path
            elif not (is_algorithm and counts_up):
                guessed.add(run.folder)
        places.append(tuple(part for part in place if part not in ("", env_part)))
    return places, guessed


def _names(places: list[_Place], algorithms: Mapping[_Place, Any]) -> tuple[dict[_Place, str], str]:
    """Return a unique name for each path, and the last path component that all of them share."""
    first = _shared_length(places)
    last = _shared_length([place[first:][::-1] for place in places])
    names = {p: "/".join(p[first : len(p) - last]) or str(algorithms[p] or p[-1]) for p in places}
    uses = Counter(names.values())
    names = {place: name if uses[name] == 1 else str(Path(*place)) for place, name in names.items()}
    return names, places[0][-1] if last or len(places) == 1 else places[0][first - 1] if first else ""


def _shared_length(places: list[_Place]) -> int:
    return len(os.path.commonprefix(places))  # noqa: RUF071 (it compares whole parts here)


def _split_by_settings(name: str, runs: list[RunRecord]) -> dict[str, list[RunRecord]]:
    keys = dict.fromkeys(key for run in runs for key in run.config if key not in _NOT_THE_EXPERIMENT)
    varied = [key for key in keys if any(_value(run, key) != _value(runs[0], key) for run in runs)]
    groups: dict[str, list[RunRecord]] = {}
    for run in runs:
        settings = [f"{key}={_value(run, key)}" for key in varied]
        groups.setdefault(", ".join([name, *settings]), []).append(run)
    return groups


def _value(run: RunRecord, key: str) -> Any:
    """Return the run's value for a key, or the default if the run is older than the key."""
    if key in run.config or "algo" not in run.config:
        return run.config.get(key)
    from pearl_zoo.experiments.config.run_options import RunOptions  # imported here, as it loads torch

    fields = dict(RunOptions.model_fields)
    with contextlib.suppress(UsageError):
        fields |= algorithm_class(run.config["algo"]).Settings.model_fields
    return to_data(fields[key].default) if key in fields else None


def _split_by_length(name: str, runs: list[RunRecord], metric: str) -> dict[str, list[RunRecord]]:
    """Split runs by the length of their logs, if they have no config that states the number of timesteps."""
    if "n_timesteps" in runs[0].config:
        return {name: runs}
    groups = _by_length([run for run in runs if not run.has_diverged(metric)])
    if len(groups) < 2:
        return {name: runs}
    named = {f"{name}, {group[-1].steps:,} steps": list(group) for group in groups}
    for run in runs:
        if run.has_diverged(metric):  # it ended early, so it joins the smallest budget that it could have had
            fitting = (label for label, group in zip(named, groups, strict=True) if group[-1].steps >= run.steps)
            named[next(fitting, list(named)[-1])].append(run)
    return named


def _by_length(runs: Sequence[RunRecord]) -> list[list[RunRecord]]:
    """Group the runs that could have had the same budget, shortest first. A log can end up to one row early."""
    groups: list[list[RunRecord]] = []
    for run in sorted(runs, key=lambda run: run.steps):
        shortest = groups[-1][0] if groups else run
        one_row = min(max(shortest.steps_per_row, run.steps_per_row), shortest.steps - 1)
        if not groups or run.steps - shortest.steps > max(one_row, _BUDGET_TOLERANCE * shortest.steps):
            groups.append([])
        groups[-1].append(run)
    return groups

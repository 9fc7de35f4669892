"""Train an agent with tuned hyperparameters on one or more seeds, or resume interrupted runs."""

import argparse
import contextlib
import dataclasses
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from pearl_zoo.cli.arguments import (
    add_pairs,
    add_task_arguments,
    add_validation_arguments,
    count,
    positive_count,
    read_configs,
    seed,
)
from pearl_zoo.errors import UsageError
from pearl_zoo.experiments.runs.folders import DEFAULT_LOG_FOLDER
from pearl_zoo.utils.threads import THREAD_VARIABLES, usable_cores

if TYPE_CHECKING:
    from pearl_zoo.experiments.config.run_config import RunConfig

# Flags that set the config key of the same name. They cannot be combined with --resume.
_KEY_FLAGS = (
    *("seed", "device", "verbose", "eval_freq", "eval_episodes", "n_eval_envs", "save_freq", "log_interval"),
    *("gym_packages", "trained_agent", "pretrain", "pretrain_epochs", "save_replay_buffer", "tensorboard_folder"),
    *("offline_data", "columns", "pretrain_columns"),
    *("eval_env", "track", "wandb_project_name", "wandb_entity", "wandb_tags"),
)
_FLAGS_OF_A_NEW_RUN = (
    *("algo", "env", "conf_file", "log_folder", "hyperparams", "env_kwargs", "eval_env_kwargs", "vec_env"),
    *_KEY_FLAGS,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_task_arguments(parser)
    add(
        "-n",
        "--n-timesteps",
        type=positive_count,
        help="the number of timesteps to train for; this also disables the stop_reward of the tuned settings",
    )
    add(
        "--seed",
        type=seed,
        nargs="+",
        help="one or more seeds, each of which starts a run (default: the config's seed, otherwise a random one)",
    )
    add(
        "--jobs",
        type=positive_count,
        default=1,
        help="the number of runs to train in parallel, each in its own process (default: 1)",
    )
    add("-conf", "--conf-file", help="a YAML config file to use instead of the tuned settings")
    add_pairs(
        parser,
        "-params",
        "--hyperparams",
        summary="settings that override those in the config file, such as gamma:0.98",
    )
    add(
        "-i", "--trained-agent", metavar="MODEL", help="start a new run from the agent in this model file or run folder"
    )
    add(
        "--pretrain",
        metavar="DATA",
        help="pretrain by behaviour cloning on this .npz file, CSV file or local Minari dataset",
    )
    add("--pretrain-epochs", type=count, help="the number of pretraining epochs (default: 10)")
    add(
        "--dataset",
        dest="offline_data",
        metavar="DATA",
        help="learn from this .npz file, CSV file or local Minari dataset; iql and td3bc then need no --env",
    )
    add(
        "--columns",
        nargs="+",
        action="extend",
        metavar="KEY:NAMES",
        help="what the columns of a CSV file hold, as in observations:x,v actions:force rewards:reward episode:run",
    )
    parser.set_defaults(pretrain_columns=None)
    add_validation_arguments(parser)
    add("--eval-freq", type=count, help="the number of timesteps between evaluations; 0 evaluates only at the end")
    add("--eval-episodes", type=positive_count, help="the number of episodes in each evaluation")
    add("--n-eval-envs", type=positive_count, help="the number of parallel environments used for evaluation")
    add("--save-freq", type=count, help="the number of timesteps between checkpoints; 0 disables periodic checkpoints")
    add(
        "--save-replay-buffer",
        action="store_true",
        default=None,
        help="save the replay buffer next to the final model, so that -i can load it",
    )
    add(
        "--vec-env",
        choices=["dummy", "subproc"],
        help="subproc: step the environments in worker processes; dummy: no effect, as n_workers decides",
    )
    add("--num-threads", type=count, default=-1, help="the number of PyTorch threads in each run; -1 keeps the default")
    add("--verbose", type=int, help="the verbosity level; 1 also prints the log tables")
    add(
        "--log-interval",
        type=count,
        help="the number of iterations (episodes, for off-policy algorithms) between log entries",
    )
    add(
        "-tb",
        "--tensorboard-log",
        "--tensorboard-folder",
        dest="tensorboard_folder",
        help="also write TensorBoard event files to this folder",
    )
    add("--track", action="store_true", default=None, help="log to Weights & Biases")
    add("--wandb-project-name", help="the Weights & Biases project (default: pearl_zoo)")
    add("--wandb-entity", help="the Weights & Biases user or team that owns the project")
    add("-tags", "--wandb-tags", nargs="+", metavar="TAG", help="tags for the Weights & Biases run")
    add("-P", "--progress", action="store_true", help="show a progress bar")
    add(
        "--resume",
        nargs="+",
        metavar="FOLDER",
        help="resume the runs in these folders or their subfolders; add -n to set a new total number of timesteps",
    )


def run(args: argparse.Namespace) -> None:
    configs = _configs(args) if args.resume is None else []
    if not configs and (given := [name for name in _FLAGS_OF_A_NEW_RUN if getattr(args, name) not in (None, [])]):
        flag = given[0].replace("offline_data", "dataset").replace("_", "-")
        raise UsageError(f"--resume reads its settings from the run's config.yml. Remove --{flag}.")
    from pearl_zoo.experiments.runs.many import resume_runs, start_runs
    from pearl_zoo.experiments.runs.training import start_run

    configs = [_with_workers(config) if args.vec_env == "subproc" else config for config in configs]
    log_folder = args.log_folder or DEFAULT_LOG_FOLDER
    with _threads(args.num_threads):
        if not configs:
            resume_runs(args.resume, args.jobs, n_timesteps=args.n_timesteps, progress_bar=args.progress)
        elif len(configs) == 1:
            start_run(configs[0], log_folder, progress_bar=args.progress)
        else:
            start_runs(configs, log_folder, args.jobs, progress_bar=args.progress)


def _configs(args: argparse.Namespace) -> "list[RunConfig]":
    if args.columns is not None:
        columns = _columns(args.columns)
        args.pretrain_columns = columns if args.pretrain else None
        args.columns = columns if args.offline_data or not args.pretrain else None
    return read_configs(args, ("n_timesteps", *_KEY_FLAGS), spends_budget=True)


def _columns(pairs: list[str]) -> dict[str, list[str]]:
    """Unlike the values of other pairs, a column's name is always text."""
    columns = {}
    for role, colon, names in (pair.partition(":") for pair in pairs):
        if not colon or role in columns:
            raise UsageError(
                f"--columns takes each key once, with its names, as in observations:x,v. It cannot read {role!r}. Put "
                "quotes around names that contain spaces."
            )
        columns[role] = names.split(",") if names else []
    return columns


def _with_workers(config: "RunConfig") -> "RunConfig":
    """Use one worker per core, but no more workers than environments unless the workers run whole episodes."""
    settings, cores = config.parsed_settings(), usable_cores()
    n_workers = cores if settings.workers_act else min(cores, settings.n_envs or 1)
    return dataclasses.replace(config, settings={"n_workers": n_workers, **config.settings})


@contextlib.contextmanager
def _threads(count: int) -> Iterator[None]:
    """Set the thread count for this process and its children, and restore it afterwards for callers of `main`."""
    import torch

    before, variables = torch.get_num_threads(), {name: os.environ.get(name) for name in THREAD_VARIABLES}
    if count > 0:
        torch.set_num_threads(count)
        os.environ.update(dict.fromkeys(THREAD_VARIABLES, str(count)))
    try:
        yield
    finally:
        if count > 0:
            torch.set_num_threads(before)
            for name, value in variables.items():
                os.environ.pop(name) if value is None else os.environ.update({name: value})

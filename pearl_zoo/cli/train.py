"""Train an agent with tuned settings, or resume a run."""

import argparse

from pearl_zoo.cli.arguments import add_pairs, add_task_arguments, count, positive_count, read_config, seed
from pearl_zoo.errors import UsageError
from pearl_zoo.zoo.runs.folders import DEFAULT_LOG_FOLDER

# Flags that set the config key of the same name. A resumed run takes none of them.
_KEY_FLAGS = ("seed", "device", "verbose", "eval_freq", "eval_episodes", "save_freq", "log_interval", "gym_packages")
_FLAGS_OF_A_NEW_RUN = ("algo", "env", "conf_file", "log_folder", "hyperparams", "env_kwargs", *_KEY_FLAGS)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_task_arguments(parser)
    parser.add_argument("-n", "--n-timesteps", type=positive_count, help="transitions to train for")
    parser.add_argument("--seed", type=seed, help="default: the config's, or else a random one")
    parser.add_argument("-conf", "--conf-file", help="a YAML file to use in place of the tuned settings")
    add_pairs(parser, "-params", "--hyperparams", summary="settings on top of the file's, as in gamma:0.98")
    parser.add_argument("--eval-freq", type=count, help="transitions between evaluations; 0 for none")
    parser.add_argument("--eval-episodes", type=positive_count, help="episodes in each evaluation")
    parser.add_argument("--save-freq", type=count, help="transitions between checkpoints; 0 for none")
    parser.add_argument("--verbose", type=int, help="1 also prints the log tables")
    parser.add_argument("--log-interval", type=count, help="iterations or episodes between rows of the logs")
    parser.add_argument("-P", "--progress", action="store_true", help="show a progress bar")
    parser.add_argument("--resume", metavar="RUN_FOLDER", help="continue a run; -n gives it a new budget")


def run(args: argparse.Namespace) -> None:
    config = read_config(args, ("n_timesteps", *_KEY_FLAGS)) if args.resume is None else None
    if config is None and (given := [name for name in _FLAGS_OF_A_NEW_RUN if getattr(args, name) not in (None, [])]):
        flag = given[0].replace("_", "-")
        raise UsageError(f"--resume takes its settings from the run's config.yml. Leave out --{flag}.")

    from pearl_zoo.zoo.runs.training import resume_run, start_run

    if config is None:
        resume_run(args.resume, n_timesteps=args.n_timesteps, progress_bar=args.progress)
    else:
        start_run(config, args.log_folder or DEFAULT_LOG_FOLDER, progress_bar=args.progress)

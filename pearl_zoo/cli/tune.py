"""Search for hyperparameters that reach a higher score in less time, using Optuna."""

import argparse
from pathlib import Path

from pearl_zoo.cli import arguments
from pearl_zoo.cli.arguments import finite_number, fraction, positive_count, positive_number, seed, values_of
from pearl_zoo.errors import UsageError, import_extra
from pearl_zoo.experiments.config.literals import parse_pairs
from pearl_zoo.experiments.config.rl_zoo_keys import TRANSLATED_KEYS
from pearl_zoo.experiments.runs.folders import DEFAULT_LOG_FOLDER
from pearl_zoo.utils.files import safe_name
from pearl_zoo.utils.text import command_line

_DEFAULT_MINUTES = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    arguments.add_task_arguments(parser)
    arguments.add_validation_arguments(parser)
    add("-conf", "--conf-file", help="a YAML config file to start from instead of the tuned settings")
    arguments.add_pairs(
        parser, "-params", "--hyperparams", summary="overrides for the starting settings, such as gamma:0.98"
    )
    add("-n", "--n-timesteps", type=positive_count, help="the number of timesteps in each training run of a trial")
    add(
        "--search",
        nargs="+",
        metavar="SETTING",
        help=(
            "the settings to vary, each written as NAME, NAME:LOW:HIGH or NAME:[A,B] (default: the algorithm's "
            "standard search space)"
        ),
    )
    add("--n-seeds", type=positive_count, default=2, help="the number of seeds that each trial trains on (default: 2)")
    add(
        "--target",
        type=finite_number,
        help="cap each trial's score at this return (default: stop_reward)",
    )
    add(
        "--time-weight",
        type=fraction,
        default=0.1,
        help=(
            "how strongly the objective penalises training time: 0 ignores time, and 1 maximises the improvement "
            "over an untrained agent per CPU minute (default: 0.1)"
        ),
    )
    add("--n-trials", type=positive_count, help="stop when the study has this many trials")
    add(
        "--minutes",
        type=positive_number,
        help=(
            f"stop when the study's trials have used this many CPU minutes in total (default: {_DEFAULT_MINUTES}, or "
            "no limit if --n-trials is given)"
        ),
    )
    add(
        "--n-jobs",
        type=positive_count,
        default=1,
        help="the number of processes that run trials in parallel (default: 1)",
    )
    add(
        "--storage",
        help="where Optuna stores the study: a journal file or a database URL (default: a file in the log folder)",
    )
    add("--study-name", help="the name of the Optuna study (default: <algo>-<env>)")
    add("--seed", type=seed, help="the seed of Optuna's sampler; the training seeds are fixed and do not depend on it")
    add("-o", "--output", help="the YAML file to write (default: <log folder>/tuning/<study>.yml)")


def run(args: argparse.Namespace) -> None:
    import_extra("optuna", "tune")
    flags = ("n_timesteps", "device", "gym_packages", "eval_env")
    config = arguments.read_configs(args, flags)[0]
    from pearl_zoo.experiments.config.entries import read_entry
    from pearl_zoo.experiments.config.run_options import RunOptions
    from pearl_zoo.experiments.tuning.study import StudyConfig, is_search_result, tune

    name = args.study_name or f"{config.options.algo}-{config.env}"
    folder = Path(args.log_folder or DEFAULT_LOG_FOLDER).expanduser() / "tuning"
    output = Path(args.output).expanduser() if args.output else folder / f"{safe_name(name)}.yml"
    if output.is_dir() or (output.is_file() and not is_search_result(output)):
        raise UsageError(
            f"The result would overwrite {output}, which is not the result of an earlier search. Choose another "
            "--output."
        )
    given = {flag for flag in (*flags, "env_kwargs", "eval_env_kwargs") if getattr(args, flag)}
    given |= {"algo", *parse_pairs(args.hyperparams)}
    entry = read_entry(args.algo, args.env, args.conf_file)[1]
    entry_budget = int(float(entry.get("n_timesteps", RunOptions.model_fields["n_timesteps"].default)))
    search = StudyConfig(
        env=config.env,
        entry=config.to_entry(),
        storage=args.storage or str(folder / f"{safe_name(name)}.journal"),
        study_name=name,
        output=output,
        names=args.search,
        minutes=args.minutes or (None if args.n_trials else _DEFAULT_MINUTES),
        sampler_seed=args.seed,
        full_budget=max(entry_budget, config.options.n_timesteps) if "n_timesteps" in given else None,
        own_keys=given if args.conf_file is None and given.isdisjoint(TRANSLATED_KEYS) else None,
        **values_of(args, ("n_seeds", "target", "time_weight", "n_trials")),
    )
    tune(search, args.n_jobs)
    print(f"To train with it, run:\n  {command_line(['pearl-zoo', 'train', '--conf-file', str(output)])}")

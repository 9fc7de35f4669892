"""Argument types, and the flags that several subcommands share."""

import argparse
import math
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from pearl_zoo.errors import UsageError
from pearl_zoo.experiments.config.gym_packages import import_packages
from pearl_zoo.experiments.config.literals import parse_pairs
from pearl_zoo.experiments.runs.folders import DEFAULT_LOG_FOLDER

if TYPE_CHECKING:
    from pearl_zoo.agent import Agent
    from pearl_zoo.experiments.config.run_config import RunConfig


def count(text: str) -> int:
    """Parse an integer, which may also be written as 1e6 or 1_000_000."""
    number = float(text)
    if not number.is_integer():
        raise argparse.ArgumentTypeError(f"{text} is not an integer")
    return int(number)


def positive_count(text: str) -> int:
    positive_number(text)
    return count(text)


def positive_number(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a positive number")
    return float(text)


def finite_number(text: str) -> float:
    if not math.isfinite(float(text)):
        raise argparse.ArgumentTypeError(f"{text} is not a finite number")
    return float(text)


def fraction(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise argparse.ArgumentTypeError(f"{text} is not between 0 and 1")
    return float(text)


def seed(text: str) -> int | None:
    """Parse a seed. As in the RL Zoo, a negative value means a random seed."""
    return int(text) if int(text) >= 0 else None


def add_pairs(parser: argparse.ArgumentParser, *flags: str, summary: str) -> None:
    """Add a flag that takes `key:value` pairs, which `parse_pairs` converts later."""
    parser.add_argument(*flags, nargs="+", action="extend", default=[], metavar="KEY:VALUE", help=summary)


def add_env_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--env", help="the environment id, such as CartPole-v1")
    add_pairs(parser, "--env-kwargs", summary="keyword arguments for the environment's constructor")
    parser.add_argument(
        "--gym-packages",
        nargs="+",
        action="extend",
        metavar="MODULE",
        help="modules to import first, because they register environments or algorithms or define your networks",
    )


def add_log_folder_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-f", "--log-folder", "--folder", help="the folder that contains the runs (default: logs)")


def read_env_arguments(args: argparse.Namespace) -> dict[str, Any]:
    """Import the modules of --gym-packages, and return the environment's keyword arguments."""
    env_kwargs = parse_pairs(args.env_kwargs)
    import_packages(args.gym_packages or [])
    return env_kwargs


def add_task_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the flags that select the algorithm, the environment, the log folder and the device."""
    parser.add_argument("--algo", help="the algorithm, such as ppo, sac or adames")
    add_env_arguments(parser)
    add_log_folder_argument(parser)
    parser.add_argument("--device", help="the PyTorch device: cpu, cuda or auto")


def add_validation_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--eval-env", help="the id of the environment on which models are selected and scored (default: --env)"
    )
    add_pairs(
        parser,
        "--eval-env-kwargs",
        summary="keyword arguments for the evaluation environment, such as a file of held-out data",
    )


def add_baseline_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--baseline",
        action="append",
        default=[],
        metavar="POLICY",
        help="a policy to compare the runs with: random, or a function of the observation, written as "
        "module:function; the flag may be repeated",
    )


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the flags that `load_model` uses to select a trained agent."""
    parser.add_argument(
        "--model", help="the agent to load: a model file, a run folder or hf://user/repo (an alternative to --algo)"
    )
    add_task_arguments(parser)
    parser.add_argument("--load-best", action="store_true", help="load the run's best model instead of its final model")
    parser.add_argument(
        "--elite",
        nargs="+",
        type=finite_number,
        metavar="MEASURE",
        help="for MAP-Elites: use the elite whose measures (behaviour descriptors) are closest to these values",
    )
    for flag, what in (
        ("--max-items", "items in a Sequence, or nodes in a Graph"),
        ("--max-edges", "edges in a Graph"),
    ):
        parser.add_argument(flag, type=positive_count, help=f"replace the agent's limit on the number of {what}")
    add_trust_argument(parser)


def add_trust_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--trust-wrappers",
        action="store_true",
        help=(
            "trust the model file: import the environment wrappers listed in it, which runs their code, and allow "
            "file paths in its saved environment arguments"
        ),
    )


def add_play_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--seed", type=seed, default=0, help="the seed of the first episode, or -1 for a random seed (default: 0)"
    )
    parser.add_argument(
        "--stochastic", action="store_true", help="sample actions from the policy instead of acting deterministically"
    )


def add_simulations_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--simulations",
        type=count,
        help="let AlphaZero search each move with this many simulations, or with 0 play its network alone",
    )


def set_simulations(players: Iterable[Any], args: argparse.Namespace) -> None:
    if args.simulations is None:
        return
    if not (searching := [player for player in players if getattr(player, "plays_both_sides", False)]):
        raise UsageError("--simulations applies only to an AlphaZero agent. Remove it.")
    for player in searching:
        player.play_simulations = args.simulations


def read_configs(
    args: argparse.Namespace, key_flags: Sequence[str], *, spends_budget: bool = False
) -> "list[RunConfig]":
    """Return one config per seed. Each flag in `key_flags` sets the config key of the same name."""
    if args.conf_file is None and not (args.algo and (args.env or getattr(args, "offline_data", None))):
        raise UsageError(
            f"The algorithm or the environment is missing. Give --algo and --env, as in `pearl-zoo {args.command} "
            "--algo ppo --env CartPole-v1`."
        )
    overrides, env_kwargs, eval_kwargs = map(parse_pairs, (args.hyperparams, args.env_kwargs, args.eval_env_kwargs))
    flags = values_of(args, key_flags)
    if twice := flags.keys() & overrides.keys():
        raise UsageError(f"{min(twice)} is given twice: by its flag and in --hyperparams. Remove one.")

    from pearl_zoo.experiments.config.run_config import resolve_configs

    return resolve_configs(
        args.algo, args.env, args.conf_file, overrides | flags, env_kwargs, eval_kwargs, spends_budget
    )


def values_of(args: argparse.Namespace, flags: Sequence[str]) -> dict[str, Any]:
    """Return the values of the listed flags, omitting those that are None."""
    return {flag: value for flag in flags if (value := getattr(args, flag)) is not None}


def load_model(args: argparse.Namespace, *, needs_env: bool = True) -> "tuple[Agent, str]":
    """Return the agent that the flags select, and a short description of where it was loaded from."""
    if (args.model is None) == (args.algo is None) or (args.algo and not args.env):
        raise UsageError("Choose an agent with --model FILE, or with --algo and --env.")
    env_kwargs = read_env_arguments(args)

    from pearl_zoo.algorithms.mapelites import MAPElites
    from pearl_zoo.experiments.runs import loading

    if args.model is None:
        log_folder = args.log_folder or DEFAULT_LOG_FOLDER
        source, origin = loading.find(args.algo, args.env, log_folder, best=args.load_best)
    else:
        source = origin = loading.choose(args.model, best=args.load_best)
    named = args.gym_packages or ()
    if remembered := [name for name in loading.remembered_packages(source, named) if name not in named]:
        print(f"Importing {', '.join(remembered)}, which the run's config.yml names", file=sys.stderr)
    args.gym_packages = [*named, *remembered]
    options = {"device": args.device or "auto", "trust_wrappers": args.trust_wrappers}
    options |= {name: limit for name in ("max_items", "max_edges") if (limit := getattr(args, name, None))}
    own = loading.objects_for(source, args.gym_packages)
    model = loading.load(source, args.env, env_kwargs, custom_objects=own, **options)
    if model.recipe is None and (needs_env or env_kwargs):
        raise UsageError(
            f"{source} was not trained on an environment with an id, so the environment cannot be rebuilt. Name one "
            "with --env."
        )
    if args.elite is not None:
        if not isinstance(model, MAPElites):
            raise UsageError(
                f"--elite needs a MAP-Elites archive, but {source} contains a {type(model).__name__} agent. Remove "
                "--elite."
            )
        model.select_elite(args.elite)
    return model, origin

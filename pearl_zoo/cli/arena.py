"""Play agents, functions and built-in players against each other, and rate them."""

import argparse
import contextlib
import glob
import json
import re
import sys
from pathlib import Path
from typing import Any

from pearl_zoo.cli.arguments import (
    add_env_arguments,
    add_log_folder_argument,
    add_play_arguments,
    add_simulations_argument,
    add_trust_argument,
    count,
    load_model,
    positive_count,
    read_env_arguments,
    set_simulations,
)
from pearl_zoo.errors import NotFoundError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "players",
        nargs="+",
        metavar="PLAYER",
        help=(
            "a saved agent (a model file, a run folder, a folder of checkpoints or hf://user/repo); an algorithm's "
            "name, which selects its newest run or pretrained agent on --env; your own function, as module:function; "
            "or a built-in player: random, lookahead, minimax or minimax:DEPTH"
        ),
    )
    add_env_arguments(parser)
    parser.add_argument(
        "-n",
        "--n-games",
        type=positive_count,
        default=100,
        help="the number of games that each pair plays from each side (default: 100)",
    )
    parser.add_argument(
        "--opening-moves", type=count, default=2, help="the number of random moves that start each game (default: 2)"
    )
    add_play_arguments(parser)
    add_simulations_argument(parser)
    add_log_folder_argument(parser)
    parser.add_argument(
        "--load-best", action="store_true", help="load each run's best model instead of its final model"
    )
    add_trust_argument(parser)
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")


def run(args: argparse.Namespace) -> None:
    from pearl_zoo.experiments.arena import arena
    from pearl_zoo.multiagent.scripted import distinct_names

    with contextlib.redirect_stdout(sys.stderr if args.json else sys.stdout):  # so that stdout stays valid JSON
        env_kwargs = read_env_arguments(args)
        texts = [each for text in args.players for each in _expanded(text)]
        players = dict(zip(distinct_names(texts), (_player(text, args) for text in texts), strict=True))
        set_simulations(players.values(), args)
        result = arena(players, args.env, args.n_games, args.opening_moves, not args.stochastic, args.seed, env_kwargs)
    if args.json:
        summary = {"players": result.players, "sides": result.sides, "counts": result.counts.tolist()}
        print(json.dumps({**summary, "ratings": result.ratings, "intervals": result.intervals}))
    else:
        print(result)


def _expanded(text: str) -> list[str]:
    """Return the checkpoints in a folder, oldest first. Any other player is returned unchanged."""
    folder = Path(text).expanduser()
    found = {file: re.fullmatch(r"(?:.*_)?(\d+)(?:_steps)?", file.stem) for file in folder.glob("*.zip")}
    steps = {file: int(match[1]) for file, match in found.items() if match}
    return [str(Path(text, file.name)) for file in sorted(steps, key=steps.__getitem__)] or [text]


def _player(text: str, args: argparse.Namespace) -> Any:
    from pearl_zoo.agent.registry import algorithm_names
    from pearl_zoo.experiments.config.dotted_names import is_function_name
    from pearl_zoo.games.players import BUILT_IN, is_built_in

    if is_built_in(text) or is_function_name(text):
        return text
    is_algorithm = text in algorithm_names() and args.env is not None
    if not (is_algorithm or "/" in text or any(Path().glob(f"{glob.escape(text)}*"))):
        raise NotFoundError(
            f"There is no file or folder {text!r}. A player can also be module:function, an algorithm together with "
            f"--env, {BUILT_IN}."
        )
    choice = {"algo": text, "model": None} if is_algorithm else {"algo": None, "model": text, "env": None}
    unused: dict[str, Any] = {"env_kwargs": [], "device": "cpu", "elite": None}
    model, origin = load_model(argparse.Namespace(**vars(args) | choice | unused), needs_env=False)
    if origin != text:
        print(f"{text} is {origin}")
    return model

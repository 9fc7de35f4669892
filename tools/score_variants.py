"""Measures what a centralised critic and SimBa's networks add to their plain forms, and prints the manual's tables.

Finished runs are kept in the folder, so the same command goes on after a stop.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from scipy import stats
from score_defaults import kept, print_chosen_table

from pearl_zoo.experiments.benchmarks.pretrained.goals import PASS_MARKS, measure
from pearl_zoo.experiments.config.run_config import resolve_config
from pearl_zoo.experiments.pretrained import Goal
from pearl_zoo.experiments.runs.timed_runs import timed_run

SEEDS = range(2001, 2006)  # none has had a part in choosing these entries, or in confirming them
TALKING, RUNNING = "mpe/simple_speaker_listener-v4", "HalfCheetah-v5"
CRITICS = {"Independent PPO": False, "MAPPO": True}
RESIDUAL = {"residual": True, "net_arch": {"pi": [64], "qf": [64]}, "optimizer_class": "AdamW"}
SIMBA = {"n_timesteps": 80_000, "learning_rate": 1e-3, "learning_starts": 5000, "gradient_steps": 8, "policy_delay": 2}
PLAIN = {"n_timesteps": 400_000, "learning_rate": {"start": 1.5e-3, "end": 3e-4}}
NETWORKS = {"SAC": PLAIN, "SimBa": SIMBA | {"policy_kwargs": RESIDUAL}}


def team_score(name: str, seed: int) -> float:
    changes = {"centralized_critic": CRITICS[name], "n_timesteps": 100_000, "eval_freq": 0, "eval_episodes": 1}
    model = timed_run(resolve_config("ppo", TALKING, overrides={**changes, "seed": seed})).best_model
    return measure(model, Goal(0, episodes=200))[0]


def mappo(folder: Path) -> Iterator[tuple[str, ...]]:
    yield "Team", "Return on each seed", "95% interval of the mean"
    for name in CRITICS:
        scores = [kept(folder, team_score, name, seed) for seed in SEEDS]
        low, high = stats.ttest_1samp(scores, 0).confidence_interval()
        yield name, ", ".join(f"{score:.1f}" for score in scores), f"{low:.1f} to {high:.1f}"


def way_to_the_mark(name: str, seed: int) -> list[float]:
    changes = {"eval_freq": 5000, "eval_episodes": 2, "stop_reward": PASS_MARKS[RUNNING], "seed": seed}
    run = timed_run(resolve_config("sac", RUNNING, overrides=NETWORKS[name] | changes))
    return [run.steps if run.curve[-1][1] >= PASS_MARKS[RUNNING] else np.inf, run.cpu_seconds]


def simba(folder: Path) -> Iterator[tuple[str, ...]]:
    yield "Networks", "Steps to the threshold on each seed", "Median", "CPU seconds"
    for name in NETWORKS:
        steps, seconds = np.transpose([kept(folder, way_to_the_mark, name, seed) for seed in SEEDS[:3]])
        yield (
            name,
            "; ".join(f"{count:,.0f}" for count in steps),
            f"{np.median(steps):,.0f}",
            f"{np.median(seconds):.0f}",
        )


def main() -> None:
    tables = {"mappo": mappo, "simba": simba}
    print_chosen_table(tables, __doc__, "logs/variants")


if __name__ == "__main__":
    torch.set_num_threads(1)
    main()

"""Measure the effect of a centralised critic on PPO, and of SimBa's networks on SAC, for docs/results.md."""

from pathlib import Path

import numpy as np
from scipy import stats
from scoring import Rows, cached, print_chosen_table, train_and_score

from pearl_zoo.experiments.config.run_config import resolve_config
from pearl_zoo.experiments.pretrained import return_thresholds
from pearl_zoo.experiments.records import RunRecord
from pearl_zoo.experiments.runs.timed_runs import timed_run

SEEDS = range(2001, 2006)  # not used to tune these settings, or to train the zoo's agents
TALKING, RUNNING = "mpe/simple_speaker_listener-v4", "HalfCheetah-v5"
THRESHOLD = return_thresholds()[RUNNING]
CRITICS = {"Independent PPO": False, "MAPPO": True}
RESIDUAL = {"residual": True, "net_arch": {"pi": [64], "qf": [64]}, "optimizer_class": "AdamW"}
SIMBA = {"n_timesteps": 80_000, "learning_rate": 1e-3, "learning_starts": 5000, "gradient_steps": 8, "policy_delay": 2}
PLAIN = {"n_timesteps": 400_000, "learning_rate": {"start": 1.5e-3, "end": 3e-4}}
NETWORKS = {"SAC": PLAIN, "SimBa": SIMBA | {"policy_kwargs": RESIDUAL}}


def team_score(name: str, seed: int) -> RunRecord:
    changes = {"centralized_critic": CRITICS[name], "n_timesteps": 100_000, "eval_freq": 0, "eval_episodes": 1}
    return train_and_score(resolve_config("ppo", TALKING, overrides={**changes, "seed": seed}), episodes=200)


def mappo(folder: Path) -> Rows:
    yield "Team", "Return on each seed", "95% interval of the mean"
    for name in CRITICS:
        scores = [cached(folder, team_score, name, seed).score for seed in SEEDS]
        low, high = stats.ttest_1samp(scores, 0).confidence_interval()
        yield name, ", ".join(f"{score:.1f}" for score in scores), f"{low:.1f} to {high:.1f}"


def run_to_threshold(name: str, seed: int) -> RunRecord:
    changes = {"eval_freq": 5000, "eval_episodes": 2, "stop_reward": THRESHOLD, "seed": seed}
    changes |= {"gamma": 0.98, "compiled": False}
    return timed_run(resolve_config("sac", RUNNING, overrides=NETWORKS[name] | changes))[1]


def simba(folder: Path) -> Rows:
    yield "Networks", "Steps to the threshold on each seed", "Median", "CPU seconds"
    for name in NETWORKS:
        runs = [cached(folder, run_to_threshold, name, seed) for seed in SEEDS[:3]]
        steps = [run.steps if run.evaluations.values[-1] >= THRESHOLD else np.inf for run in runs]
        seconds = [run.cpu_seconds for run in runs]
        yield (
            name,
            "; ".join(f"{count:,.0f}" for count in steps),
            f"{np.median(steps):,.0f}",
            f"{np.median(seconds):.0f}",
        )


if __name__ == "__main__":
    print_chosen_table({"mappo": mappo, "simba": simba}, __doc__, "variants")

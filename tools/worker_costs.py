"""Measure what a generation costs with two workers, and estimate it for a thousand. See docs/scaling.md."""

import argparse
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import psutil

from pearl_zoo import AdamES
from pearl_zoo.cli.arguments import positive_count
from pearl_zoo.experiments.tables import Table

MEASURED_WORKERS, ESTIMATED_WORKERS = 2, 1000
LINK_BYTES_PER_SECOND = 1.25e9  # a 10 Gbit/s link to the main process


def search(env: str, population_size: int, **more: Any) -> AdamES:
    settings: dict[str, Any] = {"policy_kwargs": {"net_arch": [32, 32]}, "normalize_observations": True, "seed": 0}
    return AdamES("MlpPolicy", env, population_size=population_size, **settings, **more)


def ask_tell_seconds(env: str, population_size: int) -> float:
    """Return the main process's CPU time for `ask` and `tell` in one generation."""
    model, scores, seconds = search(env, population_size), np.random.default_rng(0).random(population_size), []
    for _ in range(5):
        start = time.process_time()
        model.ask()
        model.tell(scores)
        seconds.append(time.process_time() - start)
    return float(np.median(seconds))


def measure(model: AdamES, generations: int) -> dict[str, float]:
    """Return the costs of one worker's part of a generation."""
    pool, marks = model.get_env().batch.pool, []

    def others_seconds() -> float:
        return sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children(recursive=True))

    def mark(*_: Any) -> bool:
        marks.append([pool.traffic.sent, pool.traffic.received, model.num_timesteps, time.process_time()])
        return len(marks) <= generations

    model.learn(1).learn(1)  # the workers start, and trace the policy
    before = others_seconds()
    model.learn(10**15, mark)
    worker = (others_seconds() - before) / len(marks) / MEASURED_WORKERS
    model.get_env().close()
    sent, received, steps, parent = np.median(np.diff(marks, axis=0), axis=0) / MEASURED_WORKERS
    return {"sent": sent, "received": received, "worker": worker, "parent": parent, "steps": steps}


def report(env: str, backend: str, members: int, generations: int) -> dict[str, str]:
    size, where = members * MEASURED_WORKERS, {"n_workers": MEASURED_WORKERS, "backend": backend}
    share = measure(search(env, size, **where), generations)
    # One-step episodes send the same messages without the wait, in which Ray's threads would add CPU time.
    brief = measure(search(env, size, env_kwargs={"max_episode_steps": 1}, **where), 200)
    share["parent"] = brief["parent"] - ask_tell_seconds(env, size) / MEASURED_WORKERS
    ask_tell = ask_tell_seconds(env, members * ESTIMATED_WORKERS)
    communication = ESTIMATED_WORKERS * (share["parent"] + (share["sent"] + share["received"]) / LINK_BYTES_PER_SECOND)
    seconds = share["worker"] + ask_tell + communication
    return {
        "Members per worker": f"{members}",
        "Measured: bytes to a worker": f"{share['sent']:,.0f}",
        "Measured: bytes from a worker": f"{share['received']:,.0f}",
        "Measured: a worker's CPU seconds": f"{share['worker']:.2f}",
        "Measured: main process's CPU seconds per worker": f"{share['parent']:.4f}",
        "Measured: CPU seconds for `ask` and `tell` with 1,000 workers' members": f"{ask_tell:.2f}",
        "Estimate: seconds per generation": f"{seconds:.1f}",
        "Estimate: steps per second": f"{round(ESTIMATED_WORKERS * share['steps'] / seconds, -5):,.0f}",
        "Estimate: speed-up over one worker": f"{round(ESTIMATED_WORKERS * share['worker'] / seconds, -1):.0f}",
    }


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--env", default="Swimmer-v5", help="default: %(default)s")
    parser.add_argument("--backend", choices=["process", "ray"], default="process", help="default: %(default)s")
    parser.add_argument(
        "--members", type=positive_count, nargs="+", default=[4, 16], help="population members per worker"
    )
    parser.add_argument("--generations", type=positive_count, default=3, help="default: %(default)s")
    args = parser.parse_args(argv)
    columns = [report(args.env, args.backend, members, args.generations) for members in args.members]
    header, *rows = ([name, *(column[name] for column in columns)] for name in columns[0])
    print(Table(header, rows, 1).markdown())


if __name__ == "__main__":
    main()

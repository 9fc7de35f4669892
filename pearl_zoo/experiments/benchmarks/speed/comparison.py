"""Times pearl_zoo and its baselines alternately on a workload, each run in a fresh process, and reports the medians."""

import importlib.util
import os
import site
import statistics
import tempfile
from collections.abc import Container
from dataclasses import astuple, dataclass
from functools import partial
from pathlib import Path

from pearl_zoo.errors import PearlError, install_hint
from pearl_zoo.experiments.benchmarks.speed.libraries import Timing, time_workload
from pearl_zoo.experiments.benchmarks.speed.workloads import (
    BARE,
    BARE_PAIR,
    ONE_PROCESS,
    ONE_THREAD,
    OURS,
    PEERS,
    WORKLOADS,
)
from pearl_zoo.experiments.runs.jobs import Job, run_jobs
from pearl_zoo.experiments.tables import Table
from pearl_zoo.utils.threads import THREAD_VARIABLES, usable_cores


@dataclass(frozen=True)
class SpeedComparison:
    """All the timings of one workload."""

    workload: str
    timings: dict[str, list[Timing]]  # keyed by library, with pearl_zoo first
    threads: dict[str, int]  # the number of threads that each peer library used

    def speed(self, library: str) -> float:
        return median(self.timings[library]).steps_per_second

    @property
    def ratios(self) -> dict[str, float]:
        """The median speed of pearl_zoo divided by that of each baseline."""
        return {name: self.speed(OURS) / self.speed(name) for name in self.timings if name != OURS}

    @property
    def gains(self) -> tuple[float, float] | None:
        """The speed-up from a second process, for pearl_zoo and for the bare environment."""
        if BARE_PAIR not in self.timings:
            return None
        return self.ratios[ONE_PROCESS], self.speed(BARE_PAIR) / self.speed(BARE)


def median(timings: list[Timing]) -> Timing:
    """Return the median of each field of the timings."""
    return Timing(*map(statistics.median, zip(*map(astuple, timings), strict=True)))


def report(comparisons: list[SpeedComparison]) -> str:
    """Return the table of medians, followed by the speed-ups from a second process."""
    rows, gains = [], []
    for comparison in comparisons:
        measures_time = WORKLOADS[comparison.workload].until_score is not None
        for library, timings in comparison.timings.items():
            timing = median(timings)
            speed = f"{1 / timing.steps_per_second:.2f} s" if measures_time else f"{timing.steps_per_second:,.0f}"
            startup = "" if measures_time else f"{timing.startup_seconds:.1f} s"
            name, ratio = (comparison.workload, "") if library == OURS else ("", f"{comparison.ratios[library]:.2f}x")
            threads = comparison.threads.get(library, "")
            rows.append([name, library, speed, ratio, startup, f"{timing.peak_megabytes:.0f}", threads])
        if comparison.gains is not None:
            ours, bare = comparison.gains
            gains.append(
                f"{comparison.workload}: a second process speeds up pearl_zoo by {ours:.2f}x "
                f"and the bare environment by {bare:.2f}x."
            )
    header = ["Workload", "Library", "Steps/s", "Speed-up", "Start-up", "Peak MB", "Threads"]
    return "\n".join([Table(header, rows, 2).text(), *gains])


def missing_requirement(name: str) -> str | None:
    """Return a message if a package that the workload needs is not installed. One baseline is enough to run it."""
    workload = WORKLOADS[name]
    needs = {**workload.extras, **dict([] if installed_baselines(name) else [PEERS[workload.baselines[0]]])}
    for package, extra in needs.items():
        if importlib.util.find_spec(package) is None:
            return f"The workload {name!r} needs {package}. {install_hint(extra)}"
    return None


def installed_baselines(name: str) -> list[str]:
    """Return the baselines of a workload that are installed."""
    listed = WORKLOADS[name].baselines
    return [baseline for baseline in listed if baseline not in PEERS or importlib.util.find_spec(PEERS[baseline][0])]


def compare(name: str, repeats: int, scale: float, without: Container[str]) -> SpeedComparison:
    """Time a workload `repeats` times for each library.

    In the first round, each peer library runs with one thread and with one per core. It then keeps the faster setting.
    """
    timings = {library: list[Timing]() for library in (OURS, *installed_baselines(name)) if library not in without}
    threads: dict[str, int] = {}
    own_threads = {OURS: WORKLOADS[name].threads, ONE_THREAD: 1}
    for seed in range(repeats):
        for library, own_timings in timings.items():
            if library in PEERS and library not in threads:
                trials = {count: _measure(name, library, scale, seed, count) for count in sorted({1, usable_cores()})}
                threads[library] = max(trials, key=lambda count: trials[count].steps_per_second)
                own_timings.append(trials[threads[library]])
            else:
                own_timings.append(_measure(name, library, scale, seed, (own_threads | threads).get(library)))
    return SpeedComparison(name, timings, threads)


def _measure(name: str, library: str, scale: float, seed: int, threads: int | None = None) -> Timing:
    variables = {key: value for key, value in os.environ.items() if key not in THREAD_VARIABLES}
    if threads is not None:
        variables |= dict.fromkeys(THREAD_VARIABLES, str(threads))
    job = Job(library, partial(time_workload, WORKLOADS[name], library, scale, seed))
    with tempfile.TemporaryDirectory() as home:
        if library == "EvoTorch":
            variables |= _ray_on_loopback(Path(home))
        (result,) = run_jobs([job], environ=variables, in_scratch_folder=True, stop_message="Stopped.")
    if result.value is None:
        raise PearlError(f"The workload {name!r} failed for {library}:\n{result.error}")
    return result.value


def _ray_on_loopback(home: Path) -> dict[str, str]:
    """Return the environment variables that keep Ray, which EvoTorch imports, from contacting other hosts."""
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    switches = dict.fromkeys(("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "RAY_USAGE_STATS_ENABLED"), "0")
    return {**switches, "HOME": str(home), "PYTHONUSERBASE": site.getuserbase()}

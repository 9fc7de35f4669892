"""The results of the scores benchmark as Markdown tables, and as one CSV row a run."""

import bisect
import math
import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from pearl_zoo.experiments.benchmarks.scores.results import OURS, SB3
from pearl_zoo.experiments.records import RunRecord
from pearl_zoo.experiments.statistics import (
    Estimate,
    censored_median,
    interquartile_mean,
    interquartile_mean_difference,
)
from pearl_zoo.experiments.tables import Table

Pair = tuple[str, str]
NAMES = {OURS: "pearl_zoo", SB3: "SB3"}


@dataclass(frozen=True)
class ScoreTables:
    """`thresholds` and `random_scores` are by environment: the 1 and the 0 of its normalised score."""

    results: Sequence[RunRecord]
    thresholds: Mapping[str, float]
    random_scores: Mapping[str, float]

    def markdown(self) -> str:
        machines = dict.fromkeys(", ".join(map(" ".join, result.machine.items())) for result in self.results)
        sections = [
            "# Scores",
            *self._final_scores(),
            *self._equal_steps(),
            *self._times(),
            *self._interquartile_means(),
            "## Machine",
            "\n".join(f"- {machine}" for machine in machines),
        ]
        return "\n\n".join(sections) + "\n"

    def csv(self) -> str:
        rows = [self._csv_row(run) for pair in self._pairs() for library in NAMES for run in self._runs(library, pair)]
        return Table(rows[0], [row.values() for row in rows]).csv()

    def _csv_row(self, run: RunRecord) -> dict[str, object]:
        threshold = self.thresholds[run.config["env"]]
        at = _first_reaching(run, threshold)
        clocks = {name: getattr(run.evaluations, name) for name in ("steps", "seconds", "cpu_seconds")}
        return {
            **{name: run.config[name] for name in ("library", "algo", "env", "seed")},
            "final_score": run.score,
            "final_spread": run.std_reward,
            "chosen_step": run.best_step,
            **{name: values[-1] for name, values in clocks.items()},
            "mark": threshold,
            **{f"{name}_to_mark": "" if at is None else values[at] for name, values in clocks.items()},
        }

    def _pairs(self) -> list[Pair]:
        return list(dict.fromkeys((run.config["algo"], run.config["env"]) for run in self.results))

    def _shared_pairs(self) -> list[Pair]:
        return [pair for pair in self._pairs() if self._runs(OURS, pair) and self._runs(SB3, pair)]

    def _runs(self, library: str, pair: Pair) -> list[RunRecord]:
        wanted = {"library": library, "algo": pair[0], "env": pair[1]}
        return [run for run in self.results if wanted.items() <= run.config.items()]

    def _final_scores(self) -> list[str]:
        rows = []
        for algo, env in self._pairs():
            for library, name in NAMES.items():
                if runs := self._runs(library, (algo, env)):
                    finals, entry = [run.score for run in runs], runs[0].config["entry"]
                    rows.append(
                        [
                            f"{algo}, {env}",
                            name if entry == env else f"{name} (entry `{entry}`)",
                            _score(statistics.mean(finals)),
                            "; ".join(map(_score, finals)),
                            f"{runs[0].config['steps']:,}",
                            _seconds(statistics.median(run.evaluations.seconds[-1] for run in runs)),
                            _seconds(statistics.median(run.cpu_seconds for run in runs)),
                        ]
                    )
        config = self.results[0].config
        method = (
            f"The mean return over {config['final_episodes']} episodes of the checkpoint that did best on "
            f"{config['eval_episodes']} others. Seconds are the median for the whole budget, from launch."
        )
        scaled = "" if config["scale"] == 1 else f" Every budget is {config['scale']:g} times the tuned one."
        headers = ["Pair", "Library", "Score", "Each seed", "Budget", "Seconds", "CPU seconds"]
        return ["## Final scores", method + scaled, Table(headers, rows).markdown()]

    def _equal_steps(self) -> list[str]:
        rows = []
        for pair in self._shared_pairs():
            sides = [self._runs(library, pair) for library in NAMES]
            budget = min(runs[0].config["steps"] for runs in sides)
            bests = [[_best_within(run, budget) for run in runs] for runs in sides]
            means = " / ".join(_score(statistics.fmean(scores)) for scores in bests)
            seeds = " / ".join("; ".join(map(_score, scores)) for scores in bests)
            rows.append([", ".join(pair), f"{budget:,}", means, seeds])
        method = (
            "The score of the best checkpoint within the smaller of the two budgets, as pearl_zoo / SB3. "
            "It comes from the episodes that chose the checkpoint, so it is biased upwards for both."
        )
        return (
            ["## At equal steps", method, Table(["Pair", "Steps", "Score", "Each seed"], rows).markdown()]
            if rows
            else []
        )

    def _time_to_threshold(self, library: str, pair: Pair, clock: str) -> tuple[float, bool]:
        runs = self._runs(library, pair)
        positions = [_first_reaching(run, self.thresholds[pair[1]]) for run in runs]
        times = [
            getattr(run.evaluations, clock)[-1 if at is None else at] for run, at in zip(runs, positions, strict=True)
        ]
        return censored_median(times, [at is not None for at in positions])

    def _ratio(self, pairs: Sequence[Pair], clock: str) -> str:
        """Return the geometric mean of SB3's time over ours, as a bound if one side's times are bounds."""
        ours, theirs = ([self._time_to_threshold(library, pair, clock) for pair in pairs] for library in NAMES)
        known = all(is_known for _, is_known in ours), all(is_known for _, is_known in theirs)
        if not any(known):
            return "unknown"
        ratio = statistics.geometric_mean(peer / own for (own, _), (peer, _) in zip(ours, theirs, strict=True))
        return f"{'' if all(known) else '> ' if known[0] else '< '}{ratio:.2f}"

    def _times(self) -> list[str]:
        shared, rows = self._shared_pairs(), []
        for pair in self._pairs():
            threshold, libraries = self.thresholds[pair[1]], [library for library in NAMES if self._runs(library, pair)]
            cells = {library: ["-"] * 3 for library in NAMES}
            for library in libraries:
                runs = self._runs(library, pair)
                steps, is_known = self._time_to_threshold(library, pair, "steps")
                seconds, _ = self._time_to_threshold(library, pair, "seconds")
                sign = "" if is_known else "> "
                reached = sum(_first_reaching(run, threshold) is not None for run in runs)
                cells[library] = [f"{reached} of {len(runs)}", f"{sign}{steps:,.0f}", sign + _seconds(seconds)]
            ratios = [self._ratio([pair], clock) if pair in shared else "-" for clock in ("seconds", "cpu_seconds")]
            rows.append(
                [", ".join(pair), f"{threshold:g}", *map(" / ".join, zip(*cells.values(), strict=True)), *ratios]
            )
        if shared:
            means = [f"**{self._ratio(shared, clock)}**" for clock in ("seconds", "cpu_seconds")]
            rows.append(["**Geometric mean**", "", "", "", "", *means])
        method = (
            "The median over seeds, from launch to the first checkpoint that solves the task, as pearl_zoo / SB3. "
            "The ratio is SB3's time over ours. Where the median run never does, `>` and `<` show the bound "
            "that its whole budget gives."
        )
        headers = ["Pair", "Threshold", "Seeds that reach it", "Steps", "Seconds", "Ratio", "CPU ratio"]
        return ["## Time to the threshold", method, Table(headers, rows).markdown()]

    def _normalized(self, library: str, pairs: Iterable[Pair]) -> list[list[float]]:
        return [
            [(run.score - zero) / (self.thresholds[env] - zero) for run in self._runs(library, (algo, env))]
            for algo, env in pairs
            for zero in [self.random_scores[env]]
        ]

    def _interquartile_means(self) -> list[str]:
        envs = list(dict.fromkeys(env for _, env in self._pairs()))
        if easy := [env for env in envs if self.thresholds[env] <= self.random_scores[env]]:
            return ["## Interquartile mean", f"There is none, as random actions reach the threshold of {easy[0]}."]
        rows = []
        if shared := self._shared_pairs():
            strata = [self._normalized(library, shared) for library in NAMES]
            scope = f"All pairs that both ran ({len(shared)})"
            for name, scores in zip(NAMES.values(), strata, strict=True):
                rows.append([name, scope, *_estimate(interquartile_mean(scores))])
            rows.append(["The difference", scope, *_estimate(interquartile_mean_difference(*strata))])
        for algo in dict.fromkeys(algo for algo, _ in self._pairs()):
            for library, name in NAMES.items():
                if pairs := [pair for pair in self._pairs() if pair[0] == algo and self._runs(library, pair)]:
                    estimate = interquartile_mean(self._normalized(library, pairs))
                    rows.append([f"{name}, {algo}", ", ".join(env for _, env in pairs), *_estimate(estimate)])
        zeros = ", ".join(f"{_score(self.random_scores[env])} on {env}" for env in envs)
        method = (
            f"Of final scores, scaled so that the threshold is 1 and random actions are 0: they get {zeros}. "
            "The interval is a percentile bootstrap over seeds within each pair, and is too narrow with few seeds."
        )
        return ["## Interquartile mean", method, Table(["Runs", "Over", "IQM", "95% interval"], rows).markdown()]


def _first_reaching(run: RunRecord, threshold: float) -> int | None:
    """Return the position of the first checkpoint that scores `threshold` or more."""
    return next((at for at, score in enumerate(run.evaluations.values) if score >= threshold), None)


def _best_within(run: RunRecord, budget: int) -> float:
    """Return the best score of a checkpoint up to `budget`. The last rollout of that very budget may overrun it."""
    curve = run.evaluations
    count = len(curve.steps) if run.config["steps"] <= budget else bisect.bisect_right(curve.steps, budget)
    return max(curve.values[:count], default=math.nan)


def _score(value: float) -> str:
    return f"{value:,.1f}" if abs(value) >= 10 else f"{value:.3g}"


def _seconds(value: float) -> str:
    return f"{value:,.{1 if value < 100 else 0}f}"


def _estimate(estimate: Estimate) -> list[str]:
    has_width = estimate.low < estimate.high  # one seed, or equal scores, say nothing about the uncertainty
    return [f"{estimate.value:.3f}", f"{estimate.low:.3f} to {estimate.high:.3f}" if has_width else "-"]

"""The results of the scores benchmark as Markdown tables, and as one CSV row a run."""

import csv
import io
import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from pearl_zoo.experiments.benchmarks.scores import aggregates
from pearl_zoo.experiments.benchmarks.scores.results import OURS, SB3, Result
from pearl_zoo.experiments.statistics import Estimate, interquartile_mean, interquartile_mean_difference

Pair = tuple[str, str]
NAMES = {OURS: "pearl_zoo", SB3: "SB3"}


@dataclass(frozen=True)
class Tables:
    """`marks` and `random_scores` are by environment: the 1 and the 0 of its normalised score."""

    results: Sequence[Result]
    marks: Mapping[str, float]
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
        text = io.StringIO()
        writer = csv.DictWriter(text, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
        return text.getvalue()

    def _csv_row(self, run: Result) -> dict[str, object]:
        job, at = run.job, run.reaches(self.marks[run.job.env])
        clocks = {name: getattr(run, name) for name in ("steps", "seconds", "cpu_seconds")}
        return {
            **{name: getattr(job, name) for name in ("library", "algo", "env", "seed")},
            **{name: getattr(run, name) for name in ("final_score", "final_spread", "chosen_step")},
            **{name: values[-1] for name, values in clocks.items()},
            "mark": self.marks[job.env],
            **{f"{name}_to_mark": "" if at is None else values[at] for name, values in clocks.items()},
        }

    def _pairs(self) -> list[Pair]:
        return list(dict.fromkeys((result.job.algo, result.job.env) for result in self.results))

    def _shared_pairs(self) -> list[Pair]:
        return [pair for pair in self._pairs() if self._runs(OURS, pair) and self._runs(SB3, pair)]

    def _runs(self, library: str, pair: Pair) -> list[Result]:
        return [run for run in self.results if (run.job.library, run.job.algo, run.job.env) == (library, *pair)]

    def _final_scores(self) -> list[str]:
        rows = []
        for algo, env in self._pairs():
            for library, name in NAMES.items():
                if runs := self._runs(library, (algo, env)):
                    finals, entry = [run.final_score for run in runs], runs[0].job.entry
                    rows.append(
                        [
                            f"{algo}, {env}",
                            name if entry == env else f"{name} (entry `{entry}`)",
                            _score(statistics.mean(finals)),
                            "; ".join(map(_score, finals)),
                            f"{runs[0].job.steps:,}",
                            _seconds(statistics.median(run.seconds[-1] for run in runs)),
                            _seconds(statistics.median(run.cpu_seconds[-1] for run in runs)),
                        ]
                    )
        job = self.results[0].job
        method = (
            f"The mean return over {job.final_episodes} episodes of the checkpoint that did best on "
            f"{job.eval_episodes} others. Seconds are the median for the whole budget, from launch."
        )
        scaled = "" if job.scale == 1 else f" Every budget is {job.scale:g} times the tuned one."
        headers = ["Pair", "Library", "Score", "Each seed", "Budget", "Seconds", "CPU seconds"]
        return ["## Final scores", method + scaled, _table(headers, rows)]

    def _equal_steps(self) -> list[str]:
        rows = []
        for pair in self._shared_pairs():
            sides = [self._runs(library, pair) for library in NAMES]
            budget = min(runs[0].job.steps for runs in sides)
            bests = [[run.best_within(budget) for run in runs] for runs in sides]
            means = " / ".join(_score(statistics.fmean(scores)) for scores in bests)
            seeds = " / ".join("; ".join(map(_score, scores)) for scores in bests)
            rows.append([", ".join(pair), f"{budget:,}", means, seeds])
        method = (
            "The score of the best checkpoint within the smaller of the two budgets, as pearl_zoo / SB3. "
            "It comes from the episodes that chose the checkpoint, so it flatters both."
        )
        return ["## At equal steps", method, _table(["Pair", "Steps", "Score", "Each seed"], rows)] if rows else []

    def _time_to_mark(self, library: str, pair: Pair, clock: str) -> tuple[float, bool]:
        runs = self._runs(library, pair)
        positions = [run.reaches(self.marks[pair[1]]) for run in runs]
        times = [getattr(run, clock)[-1 if at is None else at] for run, at in zip(runs, positions, strict=True)]
        return aggregates.censored_median(times, [at is not None for at in positions])

    def _ratio(self, pairs: Sequence[Pair], clock: str) -> str:
        """Return the geometric mean of SB3's time over ours, as a bound if one side's times are bounds."""
        ours, theirs = ([self._time_to_mark(library, pair, clock) for pair in pairs] for library in NAMES)
        known = all(is_known for _, is_known in ours), all(is_known for _, is_known in theirs)
        if not any(known):
            return "unknown"
        ratio = statistics.geometric_mean(peer / own for (own, _), (peer, _) in zip(ours, theirs, strict=True))
        return f"{'' if all(known) else '> ' if known[0] else '< '}{ratio:.2f}"

    def _times(self) -> list[str]:
        shared, rows = self._shared_pairs(), []
        for pair in self._pairs():
            mark, libraries = self.marks[pair[1]], [library for library in NAMES if self._runs(library, pair)]
            cells = {library: ["-"] * 3 for library in NAMES}
            for library in libraries:
                runs = self._runs(library, pair)
                steps, is_known = self._time_to_mark(library, pair, "steps")
                seconds, _ = self._time_to_mark(library, pair, "seconds")
                sign = "" if is_known else "> "
                reached = sum(run.reaches(mark) is not None for run in runs)
                cells[library] = [f"{reached} of {len(runs)}", f"{sign}{steps:,.0f}", sign + _seconds(seconds)]
            ratios = [self._ratio([pair], clock) if pair in shared else "-" for clock in ("seconds", "cpu_seconds")]
            rows.append([", ".join(pair), f"{mark:g}", *map(" / ".join, zip(*cells.values(), strict=True)), *ratios])
        if shared:
            means = [f"**{self._ratio(shared, clock)}**" for clock in ("seconds", "cpu_seconds")]
            rows.append(["**Geometric mean**", "", "", "", "", *means])
        method = (
            "The median over seeds, from launch to the first checkpoint that solves the task, as pearl_zoo / SB3. "
            "The ratio is SB3's time over ours. Where the median run never does, `>` and `<` show the bound "
            "that its whole budget gives."
        )
        headers = ["Pair", "Threshold", "Seeds that reach it", "Steps", "Seconds", "Ratio", "CPU ratio"]
        return ["## Time to the threshold", method, _table(headers, rows)]

    def _normalized(self, library: str, pairs: Iterable[Pair]) -> list[list[float]]:
        return [
            [(run.final_score - zero) / (self.marks[env] - zero) for run in self._runs(library, (algo, env))]
            for algo, env in pairs
            for zero in [self.random_scores[env]]
        ]

    def _interquartile_means(self) -> list[str]:
        envs = list(dict.fromkeys(env for _, env in self._pairs()))
        if easy := [env for env in envs if self.marks[env] <= self.random_scores[env]]:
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
        return ["## Interquartile mean", method, _table(["Runs", "Over", "IQM", "95% interval"], rows)]


def _table(headers: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [headers, ["---"] * len(headers), *rows])


def _score(value: float) -> str:
    return f"{value:,.1f}" if abs(value) >= 10 else f"{value:.3g}"


def _seconds(value: float) -> str:
    return f"{value:,.{1 if value < 100 else 0}f}"


def _estimate(estimate: Estimate) -> list[str]:
    has_spread = estimate.low < estimate.high  # one seed, or equal scores, say nothing about the uncertainty
    return [f"{estimate.value:.3f}", f"{estimate.low:.3f} to {estimate.high:.3f}" if has_spread else "-"]

"""CMA-ES with negative weights (Hansen, 2016, arXiv:1604.00772), its separable form (Ros and Hansen, 2008), and
restarts that double the population (Auger and Hansen, 2005).
"""

import math
from typing import Any

import numpy as np

from pearl_zoo.evolution.shaping import best_first
from pearl_zoo.evolution.strategies.base import Run, SearchSpace, Strategy
from pearl_zoo.storage.state import restore
from pearl_zoo.utils.memory import require_memory

_TOLERANCE, _WORST_CONDITION = 1e-12, 1e14


class Rates:
    """The constants of the update, for `n` parameters and `count` members."""

    def __init__(self, n: int, count: int, is_separable: bool) -> None:
        raw = math.log((count + 1) / 2) - np.log(np.arange(1, count + 1))
        good, bad = raw[: count // 2], raw[count // 2 :]
        self.mass = mass = good.sum() ** 2 / (good @ good)
        speed_up = (n + 2) / 3 if is_separable else 1  # a diagonal has fewer entries to learn
        self.sigma_path = (mass + 2) / (n + mass + 5)
        self.damping = 1 + self.sigma_path + 2 * max(0, math.sqrt((mass - 1) / (n + 1)) - 1)
        self.path = (4 + mass / n) / (n + 4 + 2 * mass / n)
        self.rank_one = min(1.0, speed_up * 2 / ((n + 1.3) ** 2 + mass))
        self.rank_mu = min(1 - self.rank_one, speed_up * 2 * (mass - 1.75 + 1 / mass) / ((n + 2) ** 2 + mass))
        limits = self.rank_mu + self.rank_one, (1 - self.rank_one - self.rank_mu) / n  # the second keeps it positive
        negative = min(1 + 2 * bad.sum() ** 2 / (bad @ bad) / (mass + 2), min(limits) / max(self.rank_mu, 1e-12))
        self.weights = np.concatenate([good / good.sum(), negative * bad / -bad.sum()])
        self.usual_length = math.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n**2))  # of a standard normal vector


class Gaussian:
    """One run of the adaptation. A separable one keeps only the diagonal of its covariance."""

    def __init__(self, mean: np.ndarray, sigma: float, count: int, is_separable: bool) -> None:
        n = len(mean)
        require_memory(8 * n * (6 * count + (0 if is_separable else 5 * n)), "CMA-ES", "Lower population_size.")
        self.mean, self.sigma, self.count, self.generation = mean.astype(float), sigma, count, 0
        self.covariance: np.ndarray = np.ones(n) if is_separable else np.eye(n)
        self.axes: np.ndarray | None = None if is_separable else np.eye(n)
        self.scales, self.sigma_path, self.path = np.ones(n), np.zeros(n), np.zeros(n)
        self.rates = Rates(n, count, is_separable)

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        steps = rng.standard_normal((self.count, len(self.mean))) * self.scales
        return self.mean + self.sigma * (steps if self.axes is None else steps @ self.axes.T)

    def adapt(self, members: np.ndarray, laziness: float = 1) -> None:
        """Learn from the members, the best of which come first. `laziness` makes decompositions rarer."""
        rates, n, weights = self.rates, len(self.mean), self.rates.weights
        steps = (members - self.mean) / self.sigma
        white = (steps if self.axes is None else steps @ self.axes) / self.scales
        lengths, good = np.sqrt((white * white).sum(1)) + 1e-30, np.maximum(weights, 0)
        step, white_step = good @ steps, good @ white if self.axes is None else self.axes @ (good @ white)
        self.mean, self.generation = self.mean + self.sigma * step, self.generation + 1

        self.sigma_path = _followed(self.sigma_path, white_step, rates.sigma_path, rates.mass)
        length = math.sqrt(self.sigma_path @ self.sigma_path) / rates.usual_length
        is_steady = length < (1.4 + 2 / (n + 1)) * math.sqrt(1 - (1 - rates.sigma_path) ** (2 * self.generation))
        self.path = _followed(self.path, step * is_steady, rates.path, rates.mass)
        self.sigma = min(max(self.sigma * math.exp(rates.sigma_path / rates.damping * (length - 1)), 1e-100), 1e100)

        lost = (not is_steady) * rates.path * (2 - rates.path)
        kept = 1 + rates.rank_one * (lost - 1) - rates.rank_mu * weights.sum()
        pulled = steps * (rates.rank_mu * np.where(weights < 0, weights * n / lengths**2, weights))[:, None]
        if self.axes is None:
            self.covariance = kept * self.covariance + rates.rank_one * self.path**2 + (pulled * steps).sum(0)
        else:
            self.covariance = (
                kept * self.covariance + rates.rank_one * np.outer(self.path, self.path) + pulled.T @ steps
            )
        # Decomposing takes n^3 steps, and the matrix changes slowly.
        if (
            self.axes is None
            or self.generation % math.ceil(laziness / (10 * n * (rates.rank_one + rates.rank_mu))) == 0
        ):
            self._decompose()

    def _decompose(self) -> None:
        variances, self.axes = (self.covariance, None) if self.axes is None else np.linalg.eigh(self.covariance)
        self.scales = np.sqrt(np.maximum(variances, max(variances.max() / (2 * _WORST_CONDITION), 1e-100)))

    def has_collapsed(self, first_sigma: float) -> bool:
        largest = self.scales.max()
        return self.sigma * largest < _TOLERANCE * first_sigma or (largest / self.scales.min()) ** 2 > _WORST_CONDITION

    def state_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "rates"}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name, value in self.state_dict().items():
            setattr(self, name, restore(value, state[name]))
        self.rates = Rates(len(self.mean), self.count, self.axes is None)


def _followed(path: np.ndarray, step: np.ndarray, rate: float, mass: float) -> np.ndarray:
    return (1 - rate) * path + math.sqrt(rate * (2 - rate) * mass) * step


class Adaptation(Strategy):
    """The solution is the Gaussian's mean, or that of an earlier run until half of this one's members do as well."""

    def __init__(self, run: Run, space: SearchSpace, start: np.ndarray, is_separable: bool) -> None:
        super().__init__(run, space)
        count = run.settings.population_size or 4 + int(3 * math.log(len(start)))
        self.gaussian = Gaussian(start, run.settings.sigma, count, is_separable)
        self._start, self._shown = start, start
        self._members: np.ndarray | None = None  # drawn, and not yet scored
        self._bests: list[float] = []  # of each of the latest generations
        self._record, self._restarts = -math.inf, 0

    @property
    def awaits_fitness(self) -> bool:
        return self._members is not None

    @property
    def population_size(self) -> int:
        return self.gaussian.count

    def ask(self, solution: np.ndarray) -> np.ndarray:
        if not np.array_equal(solution, self._shown):  # the user has changed the policy
            self.gaussian.mean, self._start, self._shown, self._record = (
                solution.astype(float),
                solution,
                solution,
                -math.inf,
            )
        self.space.check_reach(3 * self.gaussian.sigma)
        self._members = members = self.gaussian.draw(self.run.rng)
        return self.space.repair(self._folded(members).astype(solution.dtype))

    def _folded(self, points: np.ndarray) -> np.ndarray:
        """Mirror points into the bounds. Clipping would make all outside them alike, and the search would stall."""
        bounds = self.space.bounds
        if bounds is None or not ((points < bounds[0]) | (points > bounds[1])).any():
            return points
        low, high = bounds
        period = 2 * (high - low)
        repeats = np.isfinite(period) & (period > 0)
        origin = np.where(repeats, low, 0)
        wrapped = origin + (points - origin) % np.where(repeats, period, 1)
        points = np.where(repeats & ((points < low) | (points > high)), wrapped, points)
        return np.where(points < low, 2 * low - points, np.where(points > high, 2 * high - points, points))

    def tell(self, solution: np.ndarray, fitness: np.ndarray) -> tuple[np.ndarray, dict[str, float]]:
        gaussian, order = self.gaussian, best_first(fitness)
        assert self._members is not None
        gaussian.adapt(self._members[order])
        self._members, best = None, float(fitness[order[0]])
        if fitness[order[len(order) // 2]] >= self._record or self._record == -math.inf:
            self._shown = self.valid_mean(self._folded(gaussian.mean).astype(solution.dtype))
        entropy = (
            len(solution) * math.log(gaussian.sigma * math.sqrt(2 * math.pi * math.e)) + np.log(gaussian.scales).sum()
        )
        if self._restarts < self.run.settings.restarts and self._has_stalled(best):
            self._restart(best)
        return self._shown, {"Metrics/entropy": float(entropy), "train/sigma": gaussian.sigma}

    def _has_stalled(self, best: float) -> bool:
        patience = 10 + math.ceil(30 * len(self._start) / self.gaussian.count)
        self._bests = [*self._bests[1 - patience :], best]
        is_flat = len(self._bests) == patience and max(self._bests) - min(self._bests) <= _TOLERANCE * max(1, abs(best))
        return is_flat or self.gaussian.has_collapsed(self.run.settings.sigma)

    def _restart(self, best: float) -> None:
        bounds, old = self.space.bounds, self.gaussian
        start = (
            self.run.rng.uniform(*bounds) if bounds is not None and np.isfinite(np.array(bounds)).all() else self._start
        )
        self.gaussian = Gaussian(start, self.run.settings.sigma, 2 * old.count, old.axes is None)
        self._bests, self._record, self._restarts = [], max(self._record, best), self._restarts + 1

    def state_dict(self) -> dict[str, Any]:
        names = ("start", "shown", "members", "bests", "record", "restarts")
        return {"gaussian": self.gaussian, **{name: getattr(self, f"_{name}") for name in names}}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._members = None
        for name, value in self.state_dict().items():
            setattr(self, name if name == "gaussian" else f"_{name}", restore(value, state[name]))

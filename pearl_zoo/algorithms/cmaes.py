"""CMA-ES with negative weights, in the notation of Hansen's tutorial (2016, arXiv:1604.00772).

It includes the separable variant (Ros and Hansen, 2008), IPOP restarts (Auger and Hansen, 2005), and for integer
variables the margin of Hamano et al. (2022, arXiv:2205.13482).
"""

import math
from statistics import NormalDist
from typing import Any, ClassVar

import numpy as np

from pearl_zoo._signatures import CMAESSignature
from pearl_zoo.errors import warn
from pearl_zoo.evolution import EvolutionSettings, best_first
from pearl_zoo.evolution.operators import Bounds
from pearl_zoo.evolution.search import Search
from pearl_zoo.models import read_vector
from pearl_zoo.settings import setting
from pearl_zoo.settings.costs import CostLimitSettings
from pearl_zoo.storage.state import restore
from pearl_zoo.utils.memory import require_memory

MAX_FULL_SIZE = 2_000  # with more parameters, decomposing a full covariance takes seconds
_TOLERANCE, _MAX_CONDITION = 1e-12, 1e14


class CMAESSettings(CostLimitSettings, EvolutionSettings):
    population_size: int | None = setting(  # type: ignore[assignment]
        None,
        "Number of members (candidate solutions) in each generation. None selects 4 + floor(3 ln n), where n is the "
        "number of parameters.",
        fixed=True,
        ge=4,
        le=10**7,
    )
    sigma: float = setting(
        0.5,
        "Initial step size, which is the standard deviation of the first generation. CMA-ES adapts it during the "
        "search.",
        fixed=True,
        gt=0,
        allow_inf_nan=False,
    )
    separable: bool | None = setting(
        None,
        "Whether to learn only the diagonal of the covariance matrix (sep-CMA-ES), which needs far less time and "
        f"memory. None selects the diagonal if there are more than {MAX_FULL_SIZE:,} parameters.",
        fixed=True,
    )
    restarts: int = setting(
        0,
        "Maximum number of restarts after the search has stalled. Each restart doubles the population size "
        "(IPOP-CMA-ES).",
        ge=0,
        le=20,
    )


class CMA:
    """The search distribution N(mean, sigma^2 C) and its update, where C = B D^2 B^T.

    In the separable variant, `C` is the diagonal alone and `B` is None. The margin scales each variable by `A`.
    """

    def __init__(self, mean: np.ndarray, sigma: float, n_members: int, is_separable: bool) -> None:
        n = len(mean)
        require_memory(8 * n * (6 * n_members + (0 if is_separable else 5 * n)), "CMA-ES", "Lower population_size.")
        self.mean, self.sigma, self.n_members, self.generation = mean.astype(float), sigma, n_members, 0
        self.C: np.ndarray = np.ones(n) if is_separable else np.eye(n)
        self.B: np.ndarray | None = None if is_separable else np.eye(n)
        self.A, self.D, self.p_sigma, self.p_c = np.ones(n), np.ones(n), np.zeros(n), np.zeros(n)
        self._set_strategy_parameters()

    def _set_strategy_parameters(self) -> None:
        """Set the recombination weights and the learning rates to the tutorial's defaults."""
        n, mu = len(self.mean), self.n_members // 2
        log_ranks = math.log((self.n_members + 1) / 2) - np.log(np.arange(1, self.n_members + 1))
        positive, negative = log_ranks[:mu], log_ranks[mu:]
        self.mu_eff = mu_eff = positive.sum() ** 2 / (positive @ positive)
        self.c_sigma = (mu_eff + 2) / (n + mu_eff + 5)
        self.d_sigma = 1 + self.c_sigma + 2 * max(0, math.sqrt((mu_eff - 1) / (n + 1)) - 1)
        self.c_c = (4 + mu_eff / n) / (n + 4 + 2 * mu_eff / n)
        speed_up = (n + 2) / 3 if self.B is None else 1  # a diagonal has fewer entries to learn
        self.c_1 = c_1 = min(1.0, speed_up * 2 / ((n + 1.3) ** 2 + mu_eff))
        self.c_mu = c_mu = min(1 - c_1, speed_up * 2 * (mu_eff - 1.75 + 1 / mu_eff) / ((n + 2) ** 2 + mu_eff))
        # The negative weights sum to -alpha, which is small enough to keep C positive definite.
        alpha_mu_eff = 1 + 2 * negative.sum() ** 2 / (negative @ negative) / (mu_eff + 2)
        alpha = min(alpha_mu_eff, min(c_mu + c_1, (1 - c_1 - c_mu) / n) / max(c_mu, 1e-12))
        self.weights = np.concatenate([positive / positive.sum(), alpha * negative / -negative.sum()])

    def sample(self, rng: np.random.Generator) -> np.ndarray:
        """Return the members x_k = mean + sigma * A B D z_k, with z_k ~ N(0, I)."""
        scaled = rng.standard_normal((self.n_members, len(self.mean))) * self.D
        return self.mean + self.sigma * self.A * (scaled if self.B is None else scaled @ self.B.T)

    def update(self, x: np.ndarray, eigen_delay: float = 1) -> None:
        """Adapt to the members `x`, sorted best first. `eigen_delay` scales the gap between eigendecompositions."""
        n, w, mu_eff = len(self.mean), self.weights, self.mu_eff
        c_sigma, c_c, c_1, c_mu = self.c_sigma, self.c_c, self.c_1, self.c_mu
        self.generation += 1

        # Selection and recombination: the mean moves to the weighted mean of the better half.
        y, w_positive = (x - self.mean) / (self.sigma * self.A), np.maximum(w, 0)
        y_w = w_positive @ y
        self.mean = self.mean + self.sigma * y_w

        # Step-size control: sigma grows if its evolution path is longer than under random selection.
        z = (y if self.B is None else y @ self.B) / self.D
        whitened_y_w = w_positive @ z if self.B is None else self.B @ (w_positive @ z)  # C^(-1/2) y_w
        self.p_sigma = (1 - c_sigma) * self.p_sigma + math.sqrt(c_sigma * (2 - c_sigma) * mu_eff) * whitened_y_w
        expected_norm = math.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n**2))  # of N(0, I)
        norm_ratio = math.sqrt(self.p_sigma @ self.p_sigma) / expected_norm
        self.sigma = min(max(self.sigma * math.exp(c_sigma / self.d_sigma * (norm_ratio - 1)), 1e-100), 1e100)

        # Covariance matrix adaptation: a rank-one update from the evolution path, and a rank-mu one from the members.
        h_sigma = norm_ratio < (1.4 + 2 / (n + 1)) * math.sqrt(1 - (1 - c_sigma) ** (2 * self.generation))
        self.p_c = (1 - c_c) * self.p_c + math.sqrt(c_c * (2 - c_c) * mu_eff) * (h_sigma * y_w)
        decay = 1 + c_1 * ((1 - h_sigma) * c_c * (2 - c_c) - 1) - c_mu * w.sum()
        z_norms = np.sqrt((z * z).sum(1)) + 1e-30
        weighted_y = y * (c_mu * np.where(w < 0, w * n / z_norms**2, w))[:, None]
        if self.B is None:
            self.C = decay * self.C + c_1 * self.p_c**2 + (weighted_y * y).sum(0)
        else:
            self.C = decay * self.C + c_1 * np.outer(self.p_c, self.p_c) + weighted_y.T @ y

        # An eigendecomposition takes O(n^3) time, and C changes slowly, so B and D may lag behind it.
        if self.B is None or self.generation % math.ceil(eigen_delay / (10 * n * (c_1 + c_mu))) == 0:
            eigenvalues, self.B = (self.C, None) if self.B is None else np.linalg.eigh(self.C)
            self.D = np.sqrt(np.maximum(eigenvalues, max(eigenvalues.max() / (2 * _MAX_CONDITION), 1e-100)))

    def keep_margin(self) -> None:
        """Correct the mean and `A` so that each variable has a probability of at least alpha / 2 of changing each way.

        Without this margin, the distribution can shrink until all members round to the same integer, and that variable
        then stops changing.
        """
        normal, floor = NormalDist(), 0.5 / (len(self.mean) * self.n_members)  # alpha / 2, with the paper's alpha
        stds = self.sigma * np.sqrt(self.D**2 if self.B is None else self.B**2 @ self.D**2)
        offsets = self.mean - np.rint(self.mean)
        for j in np.flatnonzero(0.5 + np.abs(offsets) > -normal.inv_cdf(floor) * self.A * stds):
            tails = [normal.cdf((side * offsets[j] - 0.5) / (self.A[j] * stds[j])) for side in (-1, 1)]
            raised = np.maximum(tails, floor)
            # What one tail gains comes from the other and from the middle, in proportion to their excess.
            gain = raised.sum() - sum(tails)
            corrected = raised - gain * (raised - floor) / (1 + gain - 3 * floor)
            z_low, z_high = (-normal.inv_cdf(tail) for tail in corrected)
            self.mean[j] += z_low / (z_low + z_high) - 0.5 - offsets[j]
            self.A[j] = 1 / ((z_low + z_high) * stds[j])

    def has_collapsed(self, initial_sigma: float) -> bool:
        """Whether the distribution has shrunk to a point, or C has become ill-conditioned."""
        largest = self.D.max()
        return self.sigma * largest < _TOLERANCE * initial_sigma or (largest / self.D.min()) ** 2 > _MAX_CONDITION

    def state_dict(self) -> dict[str, Any]:
        names = ("mean", "sigma", "n_members", "generation", "A", "C", "B", "D", "p_sigma", "p_c")
        return {name: getattr(self, name) for name in names}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        state = {"A": np.ones_like(self.A), **state}  # a file need not contain A
        for name, value in self.state_dict().items():
            setattr(self, name, restore(value, state[name]))
        self._set_strategy_parameters()


class CMAES(CMAESSignature, Search):
    """CMA-ES: adapts the mean, step size and covariance matrix of a Gaussian to the fittest members.

    The policy is the Gaussian's mean. After a restart, the policy keeps the earlier solution until the new run's median
    fitness reaches the fitness at which the best earlier run stalled.
    """

    Settings: ClassVar = CMAESSettings
    settings: CMAESSettings
    saved = ("_cma", "_samples", "_initial_mean", "_solution", "_recent_bests", "_earlier_best", "_n_restarts")

    def setup(self) -> None:
        super().setup()
        mean, is_separable = read_vector(self.policy.actor), self.settings.separable
        if is_separable is None and (is_separable := len(mean) > MAX_FULL_SIZE) and self._has_env:
            warn(
                f"A full covariance matrix for {len(mean):,} parameters would be too slow, so CMA-ES learns only its "
                "diagonal. Set separable=True to silence this warning, or separable=False to learn the full matrix."
            )
        n_members = self.settings.population_size or 4 + int(3 * math.log(len(mean)))
        self._cma = CMA(mean, self._initial_sigma, n_members, bool(is_separable))
        self._samples: np.ndarray | None = None  # the samples of the last `ask`, kept for `tell`
        self._initial_mean = self._solution = mean
        self._recent_bests: list[float] = []  # the best fitness in each of the latest generations
        self._earlier_best, self._n_restarts = -math.inf, 0  # the best fitness at which a run has stalled

    def ask(self) -> np.ndarray:
        """Return members drawn from N(mean, sigma^2 C), as `[members, size]`."""
        theta = read_vector(self.policy.actor)
        if not np.array_equal(theta, self._solution):  # the user has replaced the policy's weights
            self._initial_mean = self._solution = theta
            self._cma.mean, self._earlier_best = theta.astype(float), -math.inf
        if self.fitness.has_integer_genes:
            self._cma.keep_margin()
        self._samples = self._cma.sample(self.rng)
        return self.fitness.repair(self._within_bounds(self._samples).astype(theta.dtype))

    def tell(self, fitness: Any) -> None:
        """Update the distribution, given the score of each member of the last `ask`."""
        cma, x = self._cma, self._pending(self._samples)
        fitness = self.fitness.accept(fitness, len(x))
        order = best_first(fitness)
        cma.update(x[order])
        self._samples = None

        best, median = float(fitness[order[0]]), fitness[order[len(order) // 2]]
        if median >= self._earlier_best or self._earlier_best == -math.inf:
            self._solution = self._feasible(self._within_bounds(cma.mean).astype(self._solution.dtype))
        if self._n_restarts < self.settings.restarts and self._has_stalled(best):
            self._restart(best)
        entropy = len(cma.mean) * math.log(cma.sigma * math.sqrt(2 * math.pi * math.e)) + np.log(cma.A * cma.D).sum()
        self._end_generation(self._solution, {"Metrics/entropy": float(entropy), "train/sigma": cma.sigma})

    @property
    def _initial_sigma(self) -> float:
        return max(self.settings.sigma, self.fitness.min_sigma)

    def _within_bounds(self, points: np.ndarray) -> np.ndarray:
        bounds = self.fitness.bounds
        if bounds is not None and self.fitness.has_integer_genes:  # include the values that round to a bound
            bounds = bounds[0] - 0.5, bounds[1] + 0.5
        return _reflect(points, bounds)

    def _has_stalled(self, best: float) -> bool:
        patience = 10 + math.ceil(30 * len(self._cma.mean) / self._cma.n_members)
        self._recent_bests = bests = [*self._recent_bests[1 - patience :], best]
        is_flat = len(bests) == patience and max(bests) - min(bests) <= _TOLERANCE * max(1, abs(best))
        return is_flat or self._cma.has_collapsed(self._initial_sigma)

    def _restart(self, best: float) -> None:
        """Double the population, and start at a random point within finite bounds, or else at the initial mean."""
        bounds, old = self.fitness.bounds, self._cma
        mean = self.rng.uniform(*bounds) if bounds and np.isfinite(np.array(bounds)).all() else self._initial_mean
        self._cma = CMA(mean, self._initial_sigma, 2 * old.n_members, old.B is None)
        self._recent_bests, self._earlier_best = [], max(self._earlier_best, best)
        self._n_restarts += 1


def _reflect(points: np.ndarray, bounds: Bounds | None) -> np.ndarray:
    """Mirror points into the bounds. Clipping would give all outside points one fitness, and the search would stall."""
    if bounds is None or not ((points < bounds[0]) | (points > bounds[1])).any():
        return points
    low, high = bounds
    period = 2 * (high - low)
    is_periodic = np.isfinite(period) & (period > 0)
    origin = np.where(is_periodic, low, 0)
    wrapped = origin + (points - origin) % np.where(is_periodic, period, 1)
    points = np.where(is_periodic & ((points < low) | (points > high)), wrapped, points)
    return np.where(points < low, 2 * low - points, np.where(points > high, 2 * high - points, points))

import numpy as np
import pytest
from scipy import stats

from pearl_zoo.experiments.statistics import censored_median, interquartile_mean, interquartile_mean_difference


def test_the_interquartile_mean_drops_a_quarter_at_each_end():
    assert interquartile_mean([[100, 1, 4, 2], [3, -50, 7, 9]]).value == (2 + 3 + 4 + 7) / 4


@pytest.mark.parametrize("seeds", [1, 3, 5])
def test_the_interquartile_mean_is_scipys_trimmed_mean(seeds):
    scores = np.random.default_rng(seeds).normal(size=(7, seeds))
    assert interquartile_mean(scores.tolist()).value == pytest.approx(stats.trim_mean(scores.ravel(), 0.25))


def test_the_intervals_are_scipys_stratified_percentile_bootstrap():
    rng = np.random.default_rng(1)
    strata = [rng.normal(centre, 1, size) for centre, size in [(0, 8), (3, 5), (1, 9), (2, 6), (0, 7)]]

    def iqm(*samples, axis):
        return stats.trim_mean(np.concatenate(samples, axis), 0.25, axis=axis)

    def difference(*samples, axis):
        return iqm(*samples[:3], axis=axis) - iqm(*samples[3:], axis=axis)

    cases = [(interquartile_mean(strata), iqm), (interquartile_mean_difference(strata[:3], strata[3:]), difference)]
    for ours, statistic in cases:
        expected = stats.bootstrap(strata, statistic, method="percentile", rng=rng).confidence_interval
        assert ours.value == pytest.approx(statistic(*strata, axis=0))
        assert (ours.low, ours.high) == pytest.approx(tuple(expected), abs=0.04)


def test_differences_between_tasks_add_no_uncertainty():
    estimate = interquartile_mean([[0, 0, 0, 0], [1, 1, 1, 1]])
    assert (estimate.low, estimate.value, estimate.high) == (0.5, 0.5, 0.5)


@pytest.mark.parametrize(
    ("times", "reached", "expected"),
    [
        ([30, 10, 20], [True, True, True], (20, True)),
        ([30, 10, 20], [True, True, False], (30, True)),  # a miss is later than any success
        ([90, 10, 80], [False, True, False], (80, False)),
        ([10, 50], [True, False], (30, False)),
    ],
)
def test_a_miss_is_never_counted_as_a_time_to_the_mark(times, reached, expected):
    assert censored_median(times, reached) == expected

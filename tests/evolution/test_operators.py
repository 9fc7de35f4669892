import copy
import itertools
from collections import Counter

import numpy as np
import pytest

from pearl_zoo import evolution as ev

SELECTIONS = [ev.truncation_selection, ev.tournament_selection, ev.roulette_selection]
SWAPS = [ev.one_point_crossover, ev.uniform_crossover]
MUTATIONS = [ev.gaussian_mutation, ev.uniform_mutation, ev.reset_mutation]
NAN, INF = np.nan, np.inf


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def random_populations():
    """Yield a generator and read-only members of many shapes, real and whole-numbered."""
    for seed in range(60):
        rng = np.random.default_rng(seed)
        members = rng.uniform(-3, 3, rng.integers(1, 12, 2)).astype([np.float32, np.float64, np.int64][seed % 3])
        members.flags.writeable = False
        yield rng, members


def chances(select, fitness, rng, **options):
    picks = select(np.array(fitness, float), 6000, rng, **options)
    return pytest.approx(np.bincount(picks, minlength=len(fitness)) / len(picks), abs=0.025)


def test_ranks_by_hand():
    assert ev.centered_ranks(np.array([10, -5, 1e9, 3, 4])).tolist() == [0.25, -0.5, 0.5, -0.25, 0]
    assert ev.centered_ranks(np.array([7, 1, 7, NAN, 7])).tolist() == [0.25, -0.25, 0.25, -0.5, 0.25]
    assert ev.best_first(np.array([NAN, 2, -INF, 5, 2])).tolist() == [3, 1, 4, 2, 0]


@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
def test_standardized_by_hand(scale):
    fitness = scale * np.array([2.0, 4, 4, 4, 5, 5, 7, 9])
    assert ev.standardized(fitness) == pytest.approx([-1.5, -0.5, -0.5, -0.5, 0, 0, 1, 2])


@pytest.mark.parametrize("shape", [ev.centered_ranks, ev.standardized])
@pytest.mark.parametrize("score", [0.1, NAN, INF])
def test_equal_scores_have_no_weight(shape, score):
    assert shape(np.full(7, score)).tolist() == [0] * 7


def test_antithetic_noise_mirrors_its_first_half(rng):
    noise = ev.gaussian_noise(rng, 5, np.zeros(3, np.float32), antithetic=True)
    assert (noise.shape, noise.dtype) == ((5, 3), np.float32)
    assert (noise[3:] == -noise[:2]).all()


def test_selection_chances_by_hand(rng):
    assert chances(ev.truncation_selection, [1, 9, 3, 7], rng, share=0.5) == [0, 0.5, 0, 0.5]
    # Of the four tournaments of three, each of the best two wins a place in three, and the third in two.
    assert chances(ev.tournament_selection, [1, 9, 3, 7], rng, share=0.75) == [0, 3 / 8, 2 / 8, 3 / 8]
    assert chances(ev.roulette_selection, [-10, -9, -7], rng) == [0, 0.25, 0.75]
    assert chances(ev.roulette_selection, [2, -INF, 2], rng) == [0.5, 0, 0.5]


@pytest.mark.parametrize("select", SELECTIONS)
def test_selection_favours_the_fit_and_never_takes_nan(select):
    for seed in range(30):
        rng = np.random.default_rng(seed)
        fitness = rng.normal(rng.choice([-100, 0, 100]), 1, rng.integers(4, 40))
        fitness[rng.integers(len(fitness), size=2)] = NAN
        picks = select(fitness, 101, rng)
        assert picks.shape == (101,)
        assert len(set(fitness[~np.isnan(fitness)])) == 2 or fitness[picks].mean() > np.nanmean(fitness)
        assert not np.isnan(fitness[picks]).any()


@pytest.mark.parametrize("select", SELECTIONS)
def test_ties_give_no_place_an_edge(select, rng):
    picks = np.concatenate([select(np.zeros(5), 2, rng) for _ in range(1000)])
    assert np.bincount(picks) / len(picks) == pytest.approx([0.2] * 5, abs=0.05)


@pytest.mark.parametrize("cross", SWAPS)
def test_swapping_keeps_the_genes_of_each_pair(cross):
    for rng, parents in random_populations():
        children = cross(parents, rng)
        assert (children.shape, children.dtype) == (parents.shape, parents.dtype)
        for first in range(0, len(parents), 2):
            assert (np.sort(children[first : first + 2], 0) == np.sort(parents[first : first + 2], 0)).all()


def test_one_point_crossover_cuts_once_and_anywhere_inside(rng):
    children = ev.one_point_crossover(np.tile([[0], [1]], (100, 4)), rng)
    assert {tuple(child) for child in children[::2].tolist()} == {(0, 1, 1, 1), (0, 0, 1, 1), (0, 0, 0, 1)}


def test_uniform_crossover_swaps_each_gene_on_its_own(rng):
    children = ev.uniform_crossover(np.tile([[0], [1]], (4000, 2)), rng)
    assert np.bincount(children[::2] @ [1, 2]) / 4000 == pytest.approx([0.25] * 4, abs=0.025)


def test_gaussian_crossover_keeps_each_genes_mean_and_spread(rng):
    children = ev.gaussian_crossover(np.tile([[0.0, 5], [4, 5]], (4000, 1)), rng)
    assert (children.mean(0), children.std(0)) == (pytest.approx([2, 5], abs=0.1), pytest.approx([2, 0], abs=0.1))
    assert ev.gaussian_crossover(np.eye(4, dtype=int), rng).dtype == int


@pytest.mark.parametrize("mutate", MUTATIONS)
def test_mutation_keeps_shape_dtype_and_bounds(mutate):
    for rng, members in random_populations():
        mutated = mutate(members, rng, rate=rng.random(), sigma=5, bounds=(-3, 3))
        assert (mutated.shape, mutated.dtype) == (members.shape, members.dtype)
        assert np.abs(mutated).max() <= 3
        assert (mutate(members, rng, rate=0, sigma=5) == members).all()


@pytest.mark.parametrize(
    ("mutate", "mean", "std"),
    [(ev.gaussian_mutation, 7, 0.5), (ev.uniform_mutation, 7, 0.5 / 3**0.5), (ev.reset_mutation, 0, 0.5)],
)
def test_the_rate_is_a_share_of_genes_and_sigma_their_change(mutate, mean, std, rng):
    mutated = mutate(np.full((50, 1000), 7.0), rng, rate=0.1, sigma=0.5)
    changed = mutated != 7
    assert changed.mean(1) == pytest.approx(np.full(50, 0.1), abs=0.04)
    assert (mutated[changed].mean(), mutated[changed].std()) == pytest.approx((mean, std), abs=0.025)


def test_reset_draws_whole_genes_evenly_between_the_bounds(rng):
    genes = ev.reset_mutation(np.ones((100, 100), int), rng, rate=1, bounds=(1, 4))
    assert np.bincount(genes.ravel()) / genes.size == pytest.approx([0, 0.25, 0.25, 0.25, 0.25], abs=0.02)


def test_tournaments_have_the_chances_of_drawn_ones(rng):
    pairs = ev.tournament_selection(-np.arange(8.0), 200_000, rng, share=0.5).reshape(-1, 2)
    exact = Counter(members[:2] for members in itertools.combinations(range(8), 4))
    seen = Counter(map(tuple, pairs.tolist()))
    assert seen.keys() == exact.keys()
    assert max(abs(seen[pair] / len(pairs) - exact[pair] / 70) for pair in exact) < 0.005


def test_tournaments_draw_two_numbers_a_pair_however_large(rng):
    reference = copy.deepcopy(rng)
    ev.tournament_selection(np.arange(20_000.0), 20_000, rng)
    reference.permutation(20_000), reference.standard_exponential(20_000)
    assert rng.random() == reference.random()

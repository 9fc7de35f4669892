"""MAP-Elites and its archive."""

import numpy as np
import pytest
from toy_envs import Counting, arrays_of, same, tiny

import pearl_zoo
from pearl_zoo import CMAES, MAPElites, MultiAgent, PearlError
from pearl_zoo.cli import main
from pearl_zoo.envs.tasks import MeasuredSphere
from pearl_zoo.evolution.archive import Archive

EMITTERS = ("gaussian", "line", "cma-mae")


def on_the_sphere(function=MeasuredSphere.of, **settings):
    grid = {"cells": (10, 10), "measure_ranges": [(-25.6, 25.6)] * 2, "population_size": 36}
    return MAPElites.from_function(
        function, np.zeros(10), **{"vectorized": True, "sigma": 0.5, "seed": 0, **grid, **settings}
    )


def test_each_cell_keeps_its_fittest():
    archive = Archive([2, 2], [(0, 2), (0, 20)], np.zeros(1))
    archive.add(np.arange(4.0)[:, None], np.array([1.0, 5, 2, -3]), np.array([[0.1, 1], [0.9, 9], [0.5, 5], [7, -4]]))
    archive.add(np.array([[4.0], [5.0]]), np.array([4.0, -2]), np.array([[0.0, 0], [1, 0]]))
    np.testing.assert_array_equal(archive.grid(), [[5, np.nan], [-2, np.nan]])
    assert (archive.qd_score, archive.coverage, len(archive)) == (3, 0.5, 2)
    assert (archive.best.solution, archive.nearest([2, 0]).solution) == ([1], [5])


def test_thresholds_rise_by_hand():
    options = {"cells": [2], "measure_ranges": [(0, 2)], "population_size": 4, "archive_learning_rate": 0.5}
    search = MAPElites.from_function(None, [0, 0], emitter="cma-mae", **options)
    search.ask()
    search.tell([4, 8, 0, 2], [0, 0, 0, 1])
    assert search._cma_mae.thresholds.tolist() == [0.75 * 6, 0.5 * 2]  # two pass in the first cell, one in the second
    emitter, members = search._cma_mae.emitters[0], search.ask()
    search.tell([5, 6, 3, 4], [0, 0, 1, 1])  # their improvements are 0.5, 1.5, 2 and 3
    np.testing.assert_allclose(emitter.mean, emitter.weights[:2] @ members[[3, 2]])
    assert search.archive.grid().tolist() == [8, 4]


def test_the_measures_of_the_sphere():
    fitness, measures = MeasuredSphere.of(np.array([[2.048] * 4, [-5.12] * 4, [1, 10.24, -2, 0]]))
    np.testing.assert_allclose(fitness[:2], [100, 0], atol=1e-9)
    np.testing.assert_allclose(measures[2], [1.5, -2])


@pytest.mark.parametrize("emitter", EMITTERS)
def test_it_fills_the_archive_and_resumes(emitter, tmp_path):
    search = on_the_sphere(emitter=emitter, sigma=2, archive_learning_rate=0.1).learn(3600)
    search.save(tmp_path / "search")
    loaded = pearl_zoo.load(tmp_path / "search", custom_objects={"function": MeasuredSphere.of})
    assert same(*(arrays_of(each.learn(7200).archive) for each in (search, loaded)))
    archive = search.archive
    assert archive.coverage > 0.7
    np.testing.assert_allclose(
        np.column_stack(MeasuredSphere.of(archive.solutions)), np.c_[archive.fitness, archive.measures]
    )
    assert MeasuredSphere.of(search.solution[None])[0] == archive.fitness.max() > 97  # the start has 91.8


def test_a_function_of_one_member_in_workers_gives_the_same():
    def single(x):
        return 100 * (1 - np.square(x - 2.048).mean() / 7.168**2), [x[:5].sum(), x[5:].sum()]

    searches = on_the_sphere(), on_the_sphere(single, vectorized=False, n_workers=2)
    np.testing.assert_allclose(*(search.learn(100).archive.grid() for search in searches))


def test_members_without_a_score_are_left_out_and_other_searches_ignore_measures():
    search = MAPElites.from_function(None, [0], cells=[4], population_size=3, minimize=True)
    search.ask()
    search.tell([np.nan, 1, 2], [0, np.inf, 5])
    assert search.archive.fitness.tolist() == [-2]
    best = CMAES.from_function(MeasuredSphere.of, np.zeros(2), vectorized=True, seed=0).learn(400).solution
    np.testing.assert_allclose(best, 2.048, atol=1e-2)


def test_episodes_are_measured_by_name_or_by_a_function():
    def own(episode):
        assert len(episode.actions) == len(episode.infos) == 5
        return episode.observations[-1, 0], episode.observations.mean(), len(episode.rewards)

    for measures in (own, ["last_observation_0", "mean_observation_0", "length"]):
        model = tiny("MAPElites", Counting, measures=measures, cells=[2, 2, 2], episodes_per_member=2).learn(1)
        assert model.archive.measures.tolist() == [[5, 2.5, 5]]


def test_any_elite_can_be_played():
    model = tiny(
        "MAPElites", "pearl_zoo/CartPole-v1", population_size=16, sigma=1, measure_ranges=[(0, 1), (0, 99)]
    ).learn(500)
    seen = np.random.default_rng(0).normal(0, 0.05, (50, 4))
    assert [model.select_elite([share, 9]).predict(seen)[0].mean().round() for share in (0, 1)] == [0, 1]
    np.testing.assert_array_equal(model.learn(1).solution, model.archive.best.solution)


@pytest.mark.parametrize("env", ["toy/Drift-v0", "pearl_zoo/Pendulum-v1"])
def test_the_first_generation_fixes_the_statistics_of_the_observations(env):
    model = tiny("MAPElites", env, normalize_observations=True).learn(1)
    mean, count = model.normalizer.mean.copy(), model.normalizer.count
    assert (len(model.archive), round(count)) == (0, model.num_timesteps)
    assert mean.any()
    model.learn(2 * model.num_timesteps)
    assert len(model.archive) > 0
    assert model.normalizer.count == count
    np.testing.assert_array_equal(model.normalizer.mean, mean)


def test_the_command_line_trains_draws_and_plays_an_elite(tmp_path, capsys):
    task = ["--algo", "mapelites", "--env", "MeasuredSphere", "-f", str(tmp_path)]
    main(["train", *task, "-n", "1000", "--env-kwargs", "dimension:4", "--hyperparams", "measure_ranges:null"])
    (run,) = tmp_path.glob("mapelites/*")
    main(["plot", "-p", str(run), "--kind", "archive", "--save-path", str(tmp_path / "archive.svg")])
    assert "QD score" in (tmp_path / "archive.svg").read_text()
    capsys.readouterr()
    main(["enjoy", *task, "--elite", "-9", "-9"])
    elite = pearl_zoo.load(run / "model.zip").archive.nearest([-9, -9])
    assert f"Solution: {elite.solution}" in capsys.readouterr().out
    assert main(["plot", "-p", str(run), "--kind", "schedule"])
    assert "has no schedule" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: on_the_sphere(lambda x: x.sum(1)).learn(1), r"returns them as \(fitness, measures\)"),
        (lambda: on_the_sphere(cells=[3]), "measure_ranges has 2 entries, but cells has 1"),
        (lambda: on_the_sphere(measure_ranges=[(1, 1)] * 2), "low below high"),
        (lambda: on_the_sphere(cells=[10**4] * 2), "Use fewer"),
        (lambda: on_the_sphere().select_elite([0, 0]), "archive is empty"),
        (lambda: on_the_sphere().learn(1).select_elite([0]), "2 finite measure"),
        (lambda: tiny("MAPElites", measures=None).learn(1), "needs behaviour measures"),
        (lambda: tiny("MAPElites", measures=["length", "speed"]), "names such as"),
        (lambda: tiny("MAPElites", measures=["length", "max_action_7"]).learn(1), "max_action_7 does not exist"),
        (lambda: MultiAgent(MAPElites, "mpe/simple_spread-v4"), "does not support multi-agent training"),
    ],
)
def test_mistakes_are_named(make, reason):
    with pytest.raises(PearlError, match=reason):
        make()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("low", "high", "count"), [(0, 1, 100), (-2.4, 2.4, 48), (0, 49, 49), (10, 11, 10)])
def test_a_measure_on_an_edge_belongs_to_the_cell_that_starts_there(low, high, count, dtype):
    archive, edges = Archive([count], [(low, high)], np.zeros(1)), np.linspace(low, high, count + 1).round(6)[:, None]
    assert archive.cells_of(edges.astype(dtype)).tolist() == [*range(count), count - 1]
    assert archive.cells_of(edges[1:] - 1e-4).tolist() == [*range(count)]


def test_a_guessed_range_doubles_and_merged_cells_keep_the_fitter_elite():
    archive, measures = Archive([4], None, np.zeros(1)), np.array([[1.0], [2.0], [3.0]])
    archive.add(measures, np.array([1.0, 5.0, 2.0]), measures)
    assert archive.ranges.tolist() == [[0, 4]]
    assert archive.cover(np.array([[-3.0]])).tolist() == [2, 2, 3, 3]
    assert archive.ranges.tolist() == [[-4, 4]]
    np.testing.assert_array_equal(archive.grid(), [np.nan, np.nan, 1, 5])
    assert archive.best.solution == 2


@pytest.mark.parametrize("emitter", ["gaussian", "cma-mae"])
def test_a_guessed_range_does_not_hide_later_behaviour(emitter):
    settings = {"bounds": (-5, 5), "emitter": emitter, "population_size": 36, "cells": [8, 8], "seed": 0}
    archive = MAPElites.from_function(lambda x: (1 + x.sum() / 100, x), np.zeros(2), **settings).learn(5000).archive
    assert ((archive.ranges[:, 0] <= archive.measures) & (archive.measures <= archive.ranges[:, 1])).all()
    assert (np.abs(archive.measures).min(1) > 1).sum() > 4

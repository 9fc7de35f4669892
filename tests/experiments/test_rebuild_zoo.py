"""tools/rebuild_zoo.py, on a tiny zoo of its own."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pages
import pytest
import rebuild_zoo
import scoring
import zoo_table

import pearl_zoo
from pearl_zoo.callbacks import EvalCallback
from pearl_zoo.errors import UsageError
from pearl_zoo.experiments import package_data, pretrained
from pearl_zoo.experiments.config.yaml_files import dump_yaml
from pearl_zoo.experiments.pretrained import Goal
from pearl_zoo.experiments.records import EVALUATIONS, RunRecord, Series
from pearl_zoo.models import read_vector

ENV = "CartPole-v1"
ENTRY = {"n_timesteps": 100, "eval_episodes": 1, "population_size": 4, "policy_kwargs": {"net_arch": []}}
ENTRY |= {"env_kwargs": {"max_episode_steps": 30}}


@pytest.fixture(autouse=True)
def page(tmp_path, monkeypatch):
    monkeypatch.setattr(package_data, "_data_folder", lambda name: tmp_path)
    write_goal()
    (tmp_path / "published.yml").write_text(dump_yaml({"RL Zoo": {}}))
    write_entry()
    page = tmp_path / "zoo.md"
    page.write_text(f"before\n{zoo_table.START}\nstale\n{pages.END}\nafter\n")
    return page


def write_goal(**changes):
    goal = {"mark": 31, "episodes": 5, "algos": ["ga", "es"]}
    package_data.goals_file().write_text(dump_yaml({ENV: goal | changes}))


def write_entry(**changes):
    package_data.hyperparams_file("ga").write_text(dump_yaml({ENV: ENTRY | changes}))


def rebuilt(page, *flags):
    rebuild_zoo.main(["--algo", "ga", "--page", str(page), *flags])
    (record,) = pretrained.records()
    return record


def seeds(runs):
    return [run.seed for run in runs]


def test_the_first_seeds_agent_ships_as_train_makes_it_and_low_scores_are_marked(page, tmp_path):
    record = rebuilt(page)
    assert seeds(record.runs) == [1001, 1002, 1003, 1004, 1005]
    agent, trained = pearl_zoo.pretrained("ga", ENV), pearl_zoo.train("ga", ENV, seed=1001, log_folder=tmp_path / "l")
    np.testing.assert_array_equal(read_vector(agent.policy), read_vector(trained.policy))
    assert record.shipped.score == pytest.approx(pearl_zoo.evaluate_policy(agent, ENV, 5, seed=1_000_000)[0])
    text = page.read_text()
    assert (text[:7], text[-6:], "stale" in text) == ("before\n", "after\n", False)
    assert "0 of the 2 pairs" in text
    assert f"`ga` {record.shipped.score:.1f} (below), `es` not trained | 0 of 5 |" in text


def test_an_interrupted_rebuild_does_only_the_runs_that_are_left(page, capsys):
    next(rebuild_zoo.rebuild("ga", ENV, pretrained.read_goals()["ga", ENV]))
    first = rebuilt(page)
    assert [line.split(":")[0][-4:] for line in capsys.readouterr().out.splitlines()] == [
        "1002",
        "1003",
        "1004",
        "1005",
    ]
    assert rebuilt(page) == first
    assert not capsys.readouterr().out
    again = rebuilt(page, "--again")
    assert capsys.readouterr().out.count("seed") == 5
    assert [(run.seed, run.score) for run in again.runs] == [(run.seed, run.score) for run in first.runs]


def test_a_revised_entry_gets_new_seeds_and_keeps_them_when_it_is_repeated(page):
    next(rebuild_zoo.rebuild("ga", ENV, pretrained.read_goals()["ga", ENV]))
    write_entry(sigma=0.3)
    record = rebuilt(page)
    assert seeds(record.runs) == seeds(rebuilt(page, "--again").runs) == [1002, 1003, 1004, 1005, 1006]
    assert (pearl_zoo.pretrained("ga", ENV).sigma, pearl_zoo.pretrained("ga", ENV).seed) == (0.3, 1002)


def test_a_long_run_gets_three_seeds(page, monkeypatch):
    monkeypatch.setattr(zoo_table, "LONG_RUN_SECONDS", 0)
    assert seeds(rebuilt(page).runs) == [1001, 1002, 1003]


@pytest.mark.parametrize(("published", "count"), [(5, 1), (200, 0)])
def test_a_published_score_is_shown_and_compared(page, tmp_path, published, count):
    (tmp_path / "published.yml").write_text(dump_yaml({"RL Zoo": {ENV: {"ga": published}}}))
    rebuilt(page)
    assert page.read_text().count(f"higher for `ga` on `{ENV}` ({published}.0)") == 1 - count
    assert f"similar or higher on {count} of the 1 pairs" in page.read_text()


def test_a_benchmark_ships_the_final_model_and_may_not_stop_early(page, tmp_path, monkeypatch):
    def play_ever_worse(self, seed, play=EvalCallback._play):
        return [replace(episode, reward=-self.model.num_timesteps) for episode in play(self, seed)]

    monkeypatch.setattr(EvalCallback, "_play", play_ever_worse)
    write_goal(benchmark=True)
    write_entry(n_timesteps=400, eval_freq=100)
    assert seeds(rebuilt(page).runs) == [1001, 1002, 1003]
    best = pearl_zoo.train("ga", ENV, seed=1001, log_folder=tmp_path / "logs")
    agent, final = pearl_zoo.pretrained("ga", ENV), pearl_zoo.GA.load(tmp_path / f"logs/ga/{ENV}_1/model.zip")
    assert best.num_timesteps < agent.num_timesteps == final.num_timesteps
    np.testing.assert_array_equal(read_vector(agent.policy), read_vector(final.policy))

    write_entry(stop_reward=10)
    with pytest.raises(UsageError, match="may not stop early"):
        rebuilt(page)


def test_a_benchmarks_row_has_the_mean_students_interval_and_the_published_scores(tmp_path):
    (tmp_path / "published.yml").write_text(dump_yaml({"RL Zoo": {ENV: {"ga": 900}}, "Paper": {ENV: {"ga": 1500}}}))
    goal = Goal(1050, benchmark=True)
    runs = [RunRecord(score=score, std_reward=0, steps=10**6, cpu_seconds=90) for score in (1100, 1000, 1200)]

    text = zoo_table.table({("ga", ENV): goal}, [pretrained.PretrainedRecord("ga", ENV, goal, {}, runs=runs)])

    # The standard deviation is 100, and 4.303 * 100 / sqrt(3) = 248.
    assert "| 1,100 | ± 248 | 1,100; 1,000 (below); 1,200 | 1 million | 1.5 | 900 (RL Zoo); 1,500 (Paper) |" in text


def test_what_cannot_be_rebuilt_is_refused(page):
    with pytest.raises(SystemExit):
        rebuilt(page, "--env", "Pong-v5")
    with pytest.raises(UsageError, match="no place for the table"):
        rebuilt(package_data.goals_file(), "--table-only")
    package_data.hyperparams_file("ga").write_text("default: {}")
    with pytest.raises(UsageError, match="no entry for CartPole-v1"):
        rebuilt(page)


@pytest.mark.parametrize(("measure", "share"), [("wins", 0.25), ("unbeaten", 0.75)])
def test_a_game_is_measured_from_the_worse_seat(measure, share, monkeypatch):
    counts = np.zeros((2, 2, 3), int)  # the wins, draws and losses of whoever moves first
    counts[0, 1], counts[1, 0] = (3, 0, 1), (0, 3, 1)
    monkeypatch.setattr(scoring, "arena", lambda *_, **__: SimpleNamespace(counts=counts))
    assert scoring.measure(None, Goal(1, measure, 4, "minimax"))[0] == share


def test_a_script_measures_a_run_once_and_then_reads_its_record(tmp_path):
    calls = []

    def experiment(seed):
        calls.append(seed)
        return RunRecord(seed=seed, score=1.5, metrics={EVALUATIONS: Series([10], [2.0])}, extras={"coverage": 0.5})

    for run in [scoring.cached(tmp_path, experiment, 3) for _ in range(2)]:
        assert (run.seed, run.score, run.evaluations, run.extras) == (3, 1.5, Series([10], [2.0]), {"coverage": 0.5})
    assert calls == [3]

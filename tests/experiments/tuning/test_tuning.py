import itertools
import math
import signal
from pathlib import Path

import optuna
import pytest
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import TrialState
from toy_games import NIM

import pearl_zoo
from pearl_zoo.agent.registry import BUILT_IN
from pearl_zoo.cli import main
from pearl_zoo.errors import DivergedError
from pearl_zoo.experiments import package_data
from pearl_zoo.experiments.config.entries import read_entry
from pearl_zoo.experiments.config.run_config import RunConfig, resolve_config
from pearl_zoo.experiments.config.yaml_files import dump_yaml
from pearl_zoo.experiments.runs import timed_runs
from pearl_zoo.experiments.runs.models import new_model
from pearl_zoo.experiments.tuning import trials
from pearl_zoo.experiments.tuning.search_spaces import Choice, Count, Horizon, HyperparameterSpace, Size, with_changes
from pearl_zoo.experiments.tuning.trials import Objective

# A search for the sphere's minimum, whose steps are too short to get there.
SLOW_START = {"algo": "adames", "n_timesteps": 160, "eval_freq": 40, "eval_episodes": 1, "final_episodes": 1}
SLOW_START |= {"population_size": 8, "sigma": 0.5, "learning_rate": "lin_0.05"}
OUTPUT, JOURNAL = "logs/tuning/adames-Sphere.yml", "logs/tuning/adames-Sphere.journal"


@pytest.fixture(autouse=True)
def start_file_and_steady_clock(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "start.yml").write_text(dump_yaml({"Sphere": SLOW_START}))
    monkeypatch.setattr(timed_runs, "cpu_seconds", itertools.count().__next__)


@pytest.fixture
def runs(monkeypatch):
    """The configs of all runs."""
    configs, timed_run = [], timed_runs.timed_run
    monkeypatch.setattr(
        timed_runs, "timed_run", lambda config, watch: configs.append(config) or timed_run(config, watch)
    )
    return configs


def tune(*flags, status=0):
    arguments = ["tune", "--conf-file", "start.yml", "--search", "learning_rate", "--seed", 0, *flags]
    assert main([str(argument) for argument in arguments]) == status


def study(storage=None):
    return optuna.load_study(study_name="adames-Sphere", storage=storage or JournalStorage(JournalFileBackend(JOURNAL)))


def test_a_search_prunes_and_writes_a_better_entry_that_train_takes(runs):
    tune("--n-trials", 8)
    found = study()
    assert found.trials[0].user_attrs["changes"] == {}
    assert {trial.state for trial in found.trials} == {TrialState.COMPLETE, TrialState.PRUNED}
    assert len(runs) < 16
    assert {config.settings["seed"] for config in runs} == {2_000_000, 2_000_001}
    assert read_entry(None, None, OUTPUT)[1] == SLOW_START | found.best_trial.user_attrs["changes"]

    before, after = (pearl_zoo.train("adames", "Sphere", conf_file=file, seed=5) for file in ("start.yml", OUTPUT))
    assert after.learning_rate.start > 0.05
    assert pearl_zoo.evaluate_policy(after, "Sphere", 1)[0] > pearl_zoo.evaluate_policy(before, "Sphere", 1)[0]


@pytest.mark.parametrize("storage", [None, "sqlite:///studies.db"])
def test_the_budget_is_the_whole_studys_so_the_same_command_resumes(storage, runs):
    flags = ["--n-seeds", 1, *(["--storage", storage] if storage else [])]
    for total in (2, 2, 4):
        tune("--n-trials", total, *flags)
        assert len(study(storage).trials) == len(runs) == total
    assert len({trial.params["learning_rate"] for trial in study(storage).trials}) == 4


def test_no_trial_starts_once_the_minutes_are_spent():
    tune("--minutes", 1)
    seconds = [trial.user_attrs["cpu_seconds"] for trial in study().trials]
    assert sum(seconds[:-1]) < 60 <= sum(seconds)


def test_two_processes_share_a_study():
    tune("--n-trials", 4, "--n-jobs", 2, "--n-seeds", 1)
    draws = [trial.params["learning_rate"] for trial in study().trials]
    assert len(set(draws)) == len(draws) in (4, 5)
    assert resolve_config(None, None, OUTPUT).options.algo == "adames"


def test_an_interrupted_start_is_tried_again(monkeypatch, capsys):
    with monkeypatch.context() as patch:
        patch.setattr(trials.TrialRunner, "_on_evaluation", lambda *arguments: signal.raise_signal(signal.SIGINT))
        tune("--n-trials", 1, status=130)
    assert "run the same command again" in capsys.readouterr().err
    tune("--n-trials", 1)
    assert [trial.state for trial in study().trials] == [TrialState.FAIL, TrialState.COMPLETE]
    assert read_entry(None, None, OUTPUT)[1] == SLOW_START


@pytest.mark.parametrize("fault", ["diverged", "too slow"])
def test_a_bad_trial_is_pruned_and_the_search_goes_on(fault, monkeypatch, capsys):
    tune("--n-trials", 1)

    def bad_run(config, watch):
        while fault == "too slow":  # the clock ticks with each look at it
            watch(0, 0.0)
        raise DivergedError("diverged")

    monkeypatch.setattr(timed_runs, "timed_run", bad_run)
    tune("--n-trials", 3)
    assert capsys.readouterr().out.count(f"pruned ({fault})") == 2
    assert read_entry(None, None, OUTPUT)[1] == SLOW_START


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--hyperparams", "sigma:0.3"], "started with a different sigma"),
        (["--n-seeds", 3], "started with a different n_seeds"),
        (["--search", "sigmma"], "Did you mean 'sigma'"),
        (["--storage", "start.yml"], "is not an Optuna journal"),
        (["--storage", "nothing://here"], "storage cannot be opened"),
        (["--study-name", "low", "--target=-1e9"], "higher --target"),
        (["--output", "start.yml"], "would overwrite"),
    ],
)
def test_a_refusal_names_the_cause_and_changes_nothing(flags, message, capsys):
    tune("--n-trials", 1)
    tune("--n-trials", 2, *flags, status=2)
    assert message in capsys.readouterr().err
    assert (len(study().trials), read_entry(None, None, "start.yml")[1]) == (1, SLOW_START)


def test_the_objective_is_the_gain_up_to_the_target_over_a_power_of_the_minutes():
    objective = Objective(untrained_score=-100, target=50, time_weight=0.5)
    assert objective.value(0, 240) == 50
    assert objective.value(50, 60) == objective.value(90, 60) == 150
    assert objective.value(-120, 6) == objective.value(-120, 600) == -20
    assert Objective(0, None, 0).value(7, 600) == 7


@pytest.mark.parametrize(
    ("span", "start", "doubled"),
    [
        (Size(), "lin_0.001", "lin_0.002"),
        (Size(), "auto", "auto_2.0"),
        (Size(), {"start": 0.2, "end": 0.1, "end_fraction": 0.5}, {"start": 0.4, "end": 0.2, "end_fraction": 0.5}),
        (Size(most=1), 0.7, 1),
        (Horizon(), 0.99, 0.98),
        (Count(), {"pi": [8], "vf": [4, 4]}, {"pi": [16], "vf": [8, 8]}),
        (Count(), [1, "episode"], [2, "episode"]),
        (Count(), -1, -1),
    ],
)
def test_a_knob_keeps_the_form_of_its_value(span, start, doubled):
    assert span.value_at(start, 1) == doubled


ENVS = {
    **dict.fromkeys(["sac", "td3", "ddpg", "cemrl", "cmaes", "pgpe", "ars", "erl", "tqc", "crossq"], "Pendulum-v1"),
    **dict.fromkeys(["qmix", "maddpg"], "mpe/simple_spread-v4"),
    **dict.fromkeys(["mapelites", "td3bc"], "Pendulum-v1"),
    "alphazero": NIM,
    "her": "pearl_zoo/BitFlip-v0",
}


@pytest.mark.parametrize(
    ("algo", "env"), [*((algo, ENVS.get(algo, "CartPole-v1")) for algo in BUILT_IN), ("ppo", "classic/tictactoe-v3")]
)
def test_every_algorithm_has_a_space_whose_corners_are_valid_entries(algo, env):
    config = resolve_config(algo, env, overrides={"policy": "MlpPolicy"} if algo == "ars" else None)  # one with layers
    space = HyperparameterSpace(new_model(config), config.options.n_timesteps)
    assert "net_arch" in space.ranges
    assert "normalize_observations" in space.ranges
    assert "n_timesteps" not in space.ranges
    assert len(space.ranges) >= 6
    assert space.changes(dict.fromkeys(space.ranges, 0)) == {}
    for sign in (-1, 1):
        draws = {
            name: len(span.options) if isinstance(span, Choice) else sign * math.ceil(getattr(span, "doublings", 1))
            for name, span in space.ranges.items()
        }
        changes = space.changes(draws)
        assert len(changes) >= 4
        assert RunConfig.of_entry(env, with_changes(config.to_entry(), changes), 0).options.algo == algo


@pytest.mark.parametrize(("algo", "env"), [("dqn", "CartPole-v1"), ("sac", "Pendulum-v1"), ("cemrl", "Pendulum-v1")])
def test_the_length_of_a_replayed_return_is_searched(algo, env):
    space = HyperparameterSpace(new_model(resolve_config(algo, env, overrides={"n_steps": 4})), 1000)
    assert [space.changes({"n_steps": draw}) for draw in (-1, 1)] == [{"n_steps": 2}, {"n_steps": 8}]


def test_a_lock_that_a_kill_left_does_not_hang_the_search():
    Path(JOURNAL).parent.mkdir(parents=True)
    Path(f"{JOURNAL}.lock").symlink_to(JOURNAL)  # relative to the link's folder, so it dangles
    tune("--n-trials", "2")
    assert Path(OUTPUT).is_file()


def test_ranges_of_the_users_own_and_the_full_budget(runs):
    terms = ["learning_rate:1e-3:1", "population_size:4:6", "fitness_shaping:[none, standardize]", "beta2:0.5:0.9"]
    assert main(["tune", "--conf-file", "start.yml", "-n", "80", "--n-trials", "4", "--search", *terms]) == 0
    assert {config.options.n_timesteps for config in runs} == {80}
    assert study().trials[0].user_attrs["changes"] == {}
    for changes in (trial.user_attrs["changes"] for trial in study().trials[1:]):
        assert 1e-3 <= float(changes["learning_rate"].removeprefix("lin_")) <= 1
        assert changes["population_size"] in (4, 5, 6)
        assert changes["fitness_shaping"] in ("none", "standardize")
        assert 0.5 <= changes["beta2"] <= 0.9
    assert read_entry(None, None, OUTPUT)[1]["n_timesteps"] == 160


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ("sigma:2:1", "with the lower bound first"),
        ("sigma:1", "is not a valid range"),
        ("beta1:0.5:2", "beta1=2.0 is not valid"),
        ("weight_decay", "weight_decay is 0.0, so no default range can be built around it"),
        ("sigma:[1]", "at least two values"),
    ],
)
def test_a_bad_range_is_refused(term, message, capsys):
    assert main(["tune", "--conf-file", "start.yml", "--search", term]) == 2
    assert message in capsys.readouterr().err


def test_a_study_goes_on_from_its_own_start_after_the_tuned_entry_has_changed(monkeypatch, runs):
    monkeypatch.setattr(package_data, "hyperparams_file", lambda algo: Path("start.yml"))
    command = ["tune", "--algo", "adames", "--env", "Sphere", "--search", "learning_rate", "--n-trials"]
    assert main([*command, "1"]) == 0
    Path("start.yml").write_text(dump_yaml({"Sphere": {**SLOW_START, "sigma": 0.25, "antithetic": False}}))
    assert main([*command, "2"]) == 0
    assert {(config.settings["sigma"], "antithetic" in config.settings) for config in runs} == {(0.5, False)}
    assert main([*command, "3", "--hyperparams", "sigma:0.25"]) == 2


@pytest.mark.parametrize(("entry", "budget"), [({"n_timesteps": 160}, 160), ({}, 100_000)])
def test_the_result_has_the_full_budget_of_a_tuned_entry(entry, budget, monkeypatch, runs):
    monkeypatch.setattr(package_data, "hyperparams_file", lambda algo: Path("start.yml"))
    others = {key: value for key, value in SLOW_START.items() if key != "n_timesteps"}
    Path("start.yml").write_text(dump_yaml({"Sphere": others | entry | {"stop_reward": 0}}))
    command = "tune --algo adames --env Sphere -n 40 --n-trials 1 --n-seeds 1 -o tuned.yml"
    assert main(command.split()) == 0
    assert [(config.options.n_timesteps, config.options.stop_reward) for config in runs] == [(40, 0)]
    assert read_entry(None, None, "tuned.yml")[1]["n_timesteps"] == budget


def test_a_simulator_that_fails_ends_the_search_only_if_it_keeps_failing(monkeypatch, capsys):
    errors, timed_run = [ConnectionError("down")], timed_runs.timed_run

    def flaky_run(config, watch):
        if errors:
            raise errors.pop()
        return timed_run(config, watch)

    monkeypatch.setattr(timed_runs, "timed_run", flaky_run)
    tune("--n-trials", 1)
    assert "the search continues. ConnectionError: down" in capsys.readouterr().out
    assert read_entry(None, None, OUTPUT)[1] == SLOW_START
    errors += [ConnectionError("down")] * 3
    with pytest.raises(ConnectionError):
        tune("--n-trials", 2)

"""The pretrained agents that are really in trained/."""

import importlib
import json
import math
import socket
import subprocess
import sys
import zipfile

import pytest
import zoo_table
from scoring import measure

import pearl_zoo
from pearl_zoo.cli import main
from pearl_zoo.errors import NotFoundError
from pearl_zoo.experiments import package_data, pretrained
from pearl_zoo.experiments.config.entries import read_entry
from pearl_zoo.experiments.config.run_config import resolve_config

TRAINED = package_data.goals_file().parent
GOALS = pretrained.read_goals()
each_record = pytest.mark.parametrize("record", pretrained.records(), ids=lambda record: f"{record.algo}-{record.env}")


@pytest.fixture(autouse=True)
def offline_in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(socket.socket, "connect", lambda *arguments: pytest.fail("The network was used."))


@each_record
def test_an_agent_loads_acts_and_has_the_settings_of_its_entry(record):
    model = pearl_zoo.pretrained(record.algo, record.env)
    assert (record.entry, record.goal) == (read_entry(record.algo, record.env)[1], GOALS[record.algo, record.env])
    config = resolve_config(record.algo, record.env, overrides={"seed": record.shipped.seed})
    assert (model.recipe.id, model.num_timesteps) == (config.training_env, record.shipped.best_step)
    assert model.settings.to_data() == type(model.settings).parse(config.settings).to_data()
    for player in model.learners.values() if isinstance(model, pearl_zoo.MultiAgent) else [model]:
        observation = player.observation_space.sample()
        mask = {"action_masks": [True] * player.action_space.n} if player.policy_runner.was_masked else {}
        assert player.predict(observation, deterministic=True, **mask)[0] in player.action_space


@each_record
def test_a_record_has_its_versions_and_skips_no_seed(record):
    seeds = [run.seed for run in record.runs]
    assert seeds == [*range(seeds[0], seeds[0] + len(seeds))]
    assert seeds[0] >= 1001
    assert {"pearl_zoo", "torch", "gymnasium"} <= record.versions.keys()


def test_every_pair_has_an_entry_of_its_own():
    for algo, env in GOALS:
        assert read_entry(algo, env)[2].endswith(f"entry {env!r}")


def test_the_files_are_those_listed_and_hold_policies_alone_within_the_limit():
    files = set(TRAINED.rglob("*.zip"))
    assert files == {package_data.pretrained_file(*pair) for pair in pearl_zoo.list_pretrained()}
    assert 0 < sum(file.stat().st_size for file in files) <= 25e6
    for file in files:
        with zipfile.ZipFile(file) as archive:
            assert sorted(archive.namelist()) == ["agent.json", "policy.safetensors"]


def test_the_manual_shows_the_records():
    assert zoo_table.table(GOALS, pretrained.records()) in (TRAINED.parent / "docs/zoo.md").read_text("utf-8")


def test_keywords_go_to_load_and_names_are_as_lenient_as_elsewhere():
    model = pearl_zoo.pretrained("CEM-RL", "Pendulum-v1", env="Pendulum-v1", learning_rate=0.5)
    assert (type(model), model.learning_rate) == (pearl_zoo.CEMRL, 0.5)
    assert model.get_env() is not None


@pytest.mark.parametrize(
    ("algo", "env", "message"),
    [
        ("ppo", "cartpole-v0", "Did you mean 'CartPole-v1'"),
        ("td3", "CartPole-v1", "has pretrained agents for: a2c, adames, ars"),
        ("ppo", "../ppo/CartPole-v1", "no pretrained ppo agent"),
    ],
)
def test_a_missing_agent_is_refused_with_the_nearest(algo, env, message):
    with pytest.raises(NotFoundError, match=message):
        pearl_zoo.pretrained(algo, env)


def test_list_shows_every_agent_and_every_miss_without_torch():
    command = [sys.executable, "-X", "importtime", "-m", "pearl_zoo", "list"]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert "pearl_zoo.experiments.pretrained" in imported
    assert "torch" not in imported
    rows = [line.split() for line in process.stdout.splitlines()[1:-1]]
    assert {(row[1], row[0]): row[-2:] != ["below", "threshold"] for row in rows} == {
        (record.algo, record.env): record.passes for record in pretrained.records()
    }


def test_list_filters_and_prints_json(capsys):
    assert main(["list", "--algo", "PPO", "--env", "pendulum", "--json"]) == 0
    listed = json.loads(capsys.readouterr().out)
    assert [(row["algo"], row["env"]) for row in listed] == [
        ("ppo", "InvertedDoublePendulum-v5"),
        ("ppo", "InvertedPendulum-v5"),
        ("ppo", "Pendulum-v1"),
    ]
    assert main(["list", "--env", "Seaquest"]) == 2


def test_enjoy_plays_a_good_agent_with_no_run_at_hand(capsys):
    assert main(["enjoy", "--algo", "ppo", "--env", "CartPole-v1", "--no-render", "--n-episodes", "1"]) == 0
    assert "return 500.00" in capsys.readouterr().out


@pytest.mark.slow
@each_record
def test_an_agent_scores_what_its_record_says(record):
    if package := record.entry.get("gym_packages"):
        importlib.import_module(package)
    score, returns = measure(pearl_zoo.pretrained(record.algo, record.env), record.goal)
    print(f"{record.algo} {record.env}: {score:.4f}, recorded {record.shipped.score}")
    # Other processors round differently, and chaotic episodes then take another course. The two scores are then two
    # samples, of which one may hold a rare fall: allow three standard errors of their difference.
    if record.goal.measure == "return":
        spread = math.hypot(returns.std(), record.shipped.std_reward)
    else:
        spread = math.sqrt(sum(share * (1 - share) for share in (score, record.shipped.score)))
    assert score == pytest.approx(record.shipped.score, abs=3 * spread / record.goal.episodes**0.5 + 1e-3)

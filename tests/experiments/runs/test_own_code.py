"""The user's own networks, losses, schedules, wrappers and callbacks on the command line."""

import shutil
import sys

import pytest
from toy_envs import same, weights

import pearl_zoo
from pearl_zoo.cli import main
from pearl_zoo.experiments.config.consent import IMPORT, requests_in
from pearl_zoo.experiments.config.dotted_names import own_object

MODULE = """
from os import system
import gymnasium as gym
from torch import nn
from pearl_zoo.callbacks import BaseCallback

class Extractor(nn.Sequential):
    def __init__(self, space, width=4):
        super().__init__(nn.Linear(space.shape[0], width))

def torso(size):
    return nn.Sequential(nn.Linear(size, 6), nn.Tanh())

def huber(values, targets):
    return nn.functional.smooth_l1_loss(values, targets)

def falling(start):
    return lambda remaining: start * (0.5 + remaining / 2)

rate = falling(1e-3)

class Doubled(gym.ObservationWrapper):
    def observation(self, observation):
        return 2 * observation

class Note(BaseCallback):
    def __init__(self, text):
        super().__init__()
        self.text = text

    def _on_training_start(self):
        print(self.text)

    def _on_step(self):
        return True
"""
CONFIG = """
CartPole-v1:
  algo: a2c
  seed: 0
  n_timesteps: 40
  eval_freq: 0
  final_episodes: 1
  policy_kwargs:
    features_extractor_class: mine.Extractor
    features_extractor_kwargs: {width: 5}
    torso: mine.torso
    activation_fn: nn.ReLU
  critic_loss: mine.huber
  learning_rate: mine.rate
  env_wrapper: mine.Doubled
  callback:
    - mine.Note: {text: hello.there}
"""
RUN = "logs/a2c/CartPole-v1_1"


def command(line):
    """Run it as a new process would, which has not imported the user's module."""
    sys.modules.pop("mine", None)
    return main(line.split())


@pytest.fixture(autouse=True)
def trained(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(MODULE)
    (tmp_path / "mine.yml").write_text(CONFIG)
    assert command("train --conf-file mine.yml") == 0
    yield
    sys.modules.pop("mine", None)


@pytest.mark.parametrize(
    "line",
    [
        f"eval --model {RUN}",
        "enjoy --algo a2c --env CartPole-v1 --no-render --n-episodes 1",
        f"export --model {RUN}/best_model.zip -o agent.onnx",
        f"train --conf-file {RUN}/config.yml",
        f"train --conf-file mine.yml -i {RUN}",
    ],
)
def test_a_run_folder_remembers_its_code(line):
    assert command(line) == 0


def test_a_resumed_run_has_its_schedule_and_its_callback(capsys, tmp_path):
    assert command(f"train --resume {RUN} -n 80") == 0
    output = capsys.readouterr().out
    assert "hello.there" in output
    assert "differs" not in output
    assert ",0.0005," in (tmp_path / RUN / "progress.csv").read_text().replace("\n", ",")


def test_a_file_or_a_download_imports_nothing_until_the_user_names_the_package(capsys, tmp_path):
    assert command(f"push --model {RUN} --repo-id me/agent --dry-run published --no-video --n-episodes 1") == 0
    assert "--gym-packages mine" in (tmp_path / "published" / "README.md").read_text()
    shutil.copy(f"{RUN}/model.zip", "alone.zip")
    for source in ("alone.zip", "published"):
        assert command(f"eval --model {source}") == 2
        assert "--gym-packages" in capsys.readouterr().err
        assert "mine" not in sys.modules
        assert command(f"eval --model {source} --gym-packages mine") == 0
    assert command("train --conf-file published/config.yml") == 2
    assert command("train --conf-file published/config.yml --gym-packages mine") == 0


def test_a_pulled_config_that_names_code_is_noticed(tmp_path):
    (file := tmp_path / "config.yml").write_text(CONFIG)
    imports = {request.target for request in requests_in(file) if request.action == IMPORT}
    assert {"mine.Extractor", "mine.huber", "mine.rate"} < imports


def test_a_file_cannot_reach_through_a_named_package(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path)
    assert own_object("mine.torso", ["mine"]) is not None
    for name in ("mine.system", "mine.nn.Linear", "mine.Extractor.__init__", "os.system", "mine.gym.registry.clear"):
        assert own_object(name, ["mine"]) is None


def test_names_train_as_the_objects_do(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path)
    import mine

    named = pearl_zoo.train("a2c", "CartPole-v1", conf_file="mine.yml")
    given = pearl_zoo.train("a2c", "CartPole-v1", conf_file="mine.yml", critic_loss=mine.huber, learning_rate=mine.rate)
    assert same(weights(named), weights(given))


def test_a_misspelt_name_says_which_key(capsys):
    assert command("train --conf-file mine.yml --hyperparams critic_loss:mine.hubr") == 2
    assert "critic_loss names 'mine.hubr', which cannot be imported" in capsys.readouterr().err

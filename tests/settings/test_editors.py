"""Editors and type checkers see every setting, through the generated pearl_zoo/_signatures.pyi."""

import json
import runpy
import subprocess
import sys
from pathlib import Path

import jedi
import pytest

import pearl_zoo
from pearl_zoo.agent import registry
from pearl_zoo.agent.off_policy import OffPolicyAgent

ROOT = Path(__file__).parents[2]
ALGORITHMS = [name for name in registry.BUILT_IN.values() if name != "PBT"]  # which passes any keyword on

CORRECT = """
from pathlib import Path
from typing import assert_type

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3.ppo import MlpPolicy

import pearl_zoo
from pearl_zoo import DQN, ES, GA, HER, PPO, SAC, HerReplayBuffer, LinearSchedule, MultiAgent, setting
from pearl_zoo.algorithms.es import ESSettings
from pearl_zoo.algorithms.ppo import PPOSettings
from pearl_zoo.signals import NormalActionNoise

env = gym.make("CartPole-v1")
model = PPO("MlpPolicy", env, learning_rate=lambda left: 1e-3 * left, clip_range="lin_0.2", clip_range_vf="lin_1")
assert_type(model.gamma, float)
assert_type(model.device, torch.device)
assert_type(model.learn(100), PPO)
assert_type(PPO.load("ppo"), PPO)
model.learning_rate = "lin_0.001"
PPO(MlpPolicy, env, device=torch.device("cpu"), tensorboard_log=Path("logs"), rollout_buffer_class=None)
PPO(policy="MlpPolicy", env="CartPole-v1", policy_kwargs=dict(net_arch=[8]), env_wrapper=gym.wrappers.ClipAction)
DQN("MlpPolicy", env, train_freq=(1, "episode"), learning_rate=LinearSchedule(1e-3), seed=None)
SAC("MlpPolicy", env, ent_coef=0.1, action_noise=NormalActionNoise(np.zeros(1), np.ones(1)))
SAC("MultiInputPolicy", env, replay_buffer_class=HerReplayBuffer, target_entropy=-1)
pearl_zoo.DynaQ("MlpPolicy", env, model_arch=(8, 8))
assert_type(HER("MultiInputPolicy", env, model_class=SAC, ent_coef="auto", n_sampled_goal=2), HER)
assert_type(GA.from_function(np.sum, [0.0], selection="truncation", minimize=True), GA)
assert_type(MultiAgent(PPO, env, self_play=True, n_steps=8).pool_share, float)

class BonusSettings(PPOSettings):
    bonus: float = setting(0.1, "A keyword of the user's own.")

class BonusPPO(PPO):
    Settings = BonusSettings

class BonusES(ES):
    class Settings(ESSettings):
        bonus: float = setting(0.1, "A keyword of the user's own.")

class ScaledPPO(PPO):
    def __init__(self, *args, scale=1.0, **kwargs):
        super().__init__(*args, **kwargs)

class FromScratch(pearl_zoo.Agent):
    Settings = BonusSettings

assert_type(BonusPPO("MlpPolicy", env, n_steps=8, bonus=1.0), BonusPPO)
assert_type(BonusES.from_function(np.sum, [0.0], bonus=1.0), BonusES)
ScaledPPO("MlpPolicy", env, scale=2.0, n_steps=8)
FromScratch("MlpPolicy", env, bonus=1.0)
"""
# Each line, and a word of the complaint about it.
MISTAKES = {
    **{f'pearl_zoo.{name}("MlpPolicy", env, lerning_rate=1e-3)': "lerning_rate" for name in ALGORITHMS},
    'PPO("MlpPolicy", env, n_steps="many")': "n_steps",
    'PPO("MlpPolicy", env, learning_rate=[1e-3])': "learning_rate",
    'PPO("MlpPolicy", env, backend="threads")': "backend",
    'pearl_zoo.DDPG("MlpPolicy", env, policy_delay=2)': "policy_delay",
    "ES.from_function(np.sum, [0.0], sigmas=0.1)": "sigmas",
    'MultiAgent(PPO, env, pool_size="large")': "pool_size",
    'pearl_zoo.PBT(PPO, env, population_size="many")': "population_size",
    'model.gamma = "high"': "gamma",
}


def test_the_stub_is_what_the_settings_say():
    script = runpy.run_path(str(ROOT / "tools" / "make_stubs.py"))
    is_current = script["STUB"].read_text(encoding="utf-8") == script["stub"]()
    assert is_current, "pearl_zoo/_signatures.pyi is out of date. Run `make stubs`."


def test_a_signature_is_no_base_class_at_run_time():
    assert pearl_zoo.DQN.__bases__ == (OffPolicyAgent,)


def test_pyright_flags_the_mistakes_and_nothing_else(tmp_path):
    lines = [*CORRECT.splitlines(), *MISTAKES]
    (tmp_path / "program.py").write_text("\n".join(lines))
    (tmp_path / "pyrightconfig.json").write_text(json.dumps({"typeCheckingMode": "basic", "extraPaths": [str(ROOT)]}))
    command = [sys.executable, "-m", "basedpyright", "--outputjson", "--pythonpath", sys.executable]
    report = json.loads(subprocess.run(command, cwd=tmp_path, capture_output=True, check=False).stdout)

    found = {lines[each["range"]["start"]["line"]]: each["message"] for each in report["generalDiagnostics"]}
    assert {line: message for line, message in found.items() if line not in MISTAKES} == {}
    assert [line for line, word in MISTAKES.items() if word not in found.get(line, "")] == []


@pytest.fixture
def typed(tmp_path, monkeypatch):
    """Return a function that gives Jedi's view of a line that is being typed."""
    monkeypatch.setattr(jedi.settings, "cache_directory", str(tmp_path))
    project, environment = jedi.Project(ROOT), jedi.InterpreterEnvironment()
    return lambda line: jedi.Script(f"import pearl_zoo\npearl_zoo.{line}", project=project, environment=environment)


@pytest.mark.parametrize("name", [*ALGORITHMS, "MultiAgent", "GA.from_function"])
def test_jedi_completes_each_setting_with_its_description(typed, name):
    offered = {each.name: each.description for each in typed(f"{name}(first, second, ").complete()}
    for setting, field in getattr(pearl_zoo, name.partition(".")[0]).Settings.model_fields.items():
        assert repr(field.description) in offered[f"{setting}="]


def test_jedi_knows_a_setting_as_an_attribute(typed):
    (gamma,) = typed('PPO("MlpPolicy").gamm').complete()
    assert gamma.docstring(raw=True) == pearl_zoo.PPO.Settings.model_fields["gamma"].description
    assert [each.name for each in gamma.infer()] == ["float"]
    assert [each.name for each in typed('PPO.load("ppo")').infer()] == ["PPO"]

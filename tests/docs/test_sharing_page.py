"""The examples of docs/sharing.md run, against the stand-in for the hub."""

from pathlib import Path

import pytest
import stable_baselines3
from hub_fixtures import hub  # noqa: F401 (it also keeps the test on loopback)
from manual import commands, cut_budgets, run_python
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

from pearl_zoo.cli import main


def test_the_examples_run_in_order(hub, monkeypatch):  # noqa: F811
    cut_budgets(monkeypatch)
    Path("pendulum").mkdir()
    pendulum = VecNormalize(make_vec_env("Pendulum-v1"))
    stable_baselines3.PPO("MlpPolicy", "CartPole-v1").save("sb3_agent.zip")
    stable_baselines3.PPO("MlpPolicy", pendulum).save("pendulum/agent.zip")
    pendulum.reset()
    pendulum.save("pendulum/vec_normalize.pkl")

    names = run_python("docs/sharing.md")
    expected, _ = names["model"].predict(names["observation"], deterministic=True)
    assert names["actions"][0] == pytest.approx(expected, abs=1e-5)

    for arguments in commands("docs/sharing.md"):
        assert main(arguments) == 0
    assert "policy.safetensors" in hub.repositories["user/ppo-CartPole-v1"].files
    assert min(Path(name).stat().st_size for name in ("pole.mp4", "pole.onnx")) > 1000

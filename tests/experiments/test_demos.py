import dataclasses

import numpy as np
import pytest

import pearl_zoo
from pearl_zoo.cli import main
from pearl_zoo.cli.demo import DEMOS
from pearl_zoo.experiments.config.run_config import resolve_config
from pearl_zoo.models import read_vector

QUICK = ("es", "adames", "ga")


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if name in QUICK else pytest.mark.slow) for name in DEMOS]
)
def test_the_demo_learns(name, tmp_path, capsys):
    assert main(["demo", "--agent", name, "-f", str(tmp_path)]) == 0
    assert f"{name} learned: it reached a mean return of" in capsys.readouterr().out


@pytest.mark.parametrize("demo", DEMOS.values(), ids=DEMOS)
def test_the_demo_has_valid_settings_of_its_own(demo):
    assert "'default'" not in resolve_config(demo.algo, demo.env, overrides=demo.overrides).origin


def test_a_demo_that_does_not_learn_fails(tmp_path, monkeypatch):
    monkeypatch.setitem(DEMOS, "es", dataclasses.replace(DEMOS["es"], overrides={"learning_rate": 0, "n_timesteps": 1}))
    with pytest.raises(SystemExit, match="es did not learn: it reached a mean return of -200 on Sphere"):
        main(["demo", "--agent", "es", "-f", str(tmp_path)])


def test_parallel_dqn_predicts_with_the_average_of_two_different_networks(tmp_path):
    from pearl_zoo.zoo.parallel_dqn import ParallelDQN

    settings = {"train_freq": 20, "gradient_steps": 3, "policy_kwargs": {"net_arch": [8]}, "seed": 0}
    trained = ParallelDQN("MlpPolicy", "CartPole-v1", engine="compiled", **settings).learn(40)
    assert trained.engine_paths["gradient_step"].startswith("native code")
    trained.save(tmp_path / "agent")
    model = pearl_zoo.load(tmp_path / "agent")
    first, second = model.policy.members.matrix
    assert not np.allclose(first, second)
    assert read_vector(model.policy.actor) == pytest.approx((first + second) / 2)

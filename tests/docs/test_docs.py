"""Runs the code of the tutorial, of the evolution page and of the study."""

import importlib
import inspect
import json
import re
import runpy
import shlex
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import pearl_zoo
from pearl_zoo.agent import registry
from pearl_zoo.cli import main
from pearl_zoo.models import read_vector

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


@pytest.fixture
def tutorial(tmp_path, monkeypatch):
    """Save the tutorial's two modules in the working folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(registry, "_registered", {})
    for name, code in zip(("snes", "awr"), blocks("new-algorithm.md", "python"), strict=False):
        assert code.count("\n") <= 65
        Path(f"{name}.py").write_text(code)
    yield
    for name in ("snes", "awr"):
        sys.modules.pop(name, None)


def test_both_algorithms_learn_on_the_fast_engine(tutorial):
    names = {}
    exec(blocks("new-algorithm.md", "python")[2], names)
    for model in (pearl_zoo.load("awr"), names["search"]):
        assert pearl_zoo.evaluate_policy(model, "CartPole-v1", seed=0)[0] > 300  # chance is about 22
    assert names["model"].engine_paths["gradient_step"] == "native code"


def test_the_command_line_and_the_yaml_know_them(tutorial, capsys):
    train, evaluate = (shlex.split(line)[1:] for line in blocks("new-algorithm.md", "bash")[0].splitlines())
    assert main(train) == 0
    capsys.readouterr()
    assert main([*evaluate, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["mean_reward"] > -0.01

    Path("awr.yml").write_text(blocks("new-algorithm.md", "yaml")[0])
    assert main(["train", "--conf-file", "awr.yml", "-n", "1000", "--eval-freq", "0"]) == 0
    assert pearl_zoo.load("logs/awr/CartPole-v1_1/model.zip").learning_rate.start == 3e-3


@pytest.mark.parametrize(("name", "settings"), [("snes", {"population_size": 4}), ("awr", {"rollout_size": 32})])
def test_they_resume_exactly(name, settings, tutorial):
    cls = getattr(importlib.import_module(name), name.upper())
    model = cls("MlpPolicy", "CartPole-v1", policy_kwargs={"net_arch": []}, seed=0, **settings).learn(64)
    model.save("half", include_replay=True)
    twins = [twin.learn(64, reset_num_timesteps=False) for twin in (model, pearl_zoo.load("half"))]
    assert np.array_equal(*(read_vector(twin.policy) for twin in twins))


def test_the_examples_on_functions_find_their_optima():
    names = {}
    exec(blocks("evolution.md", "python")[1], names)
    assert names["search"].solution == pytest.approx([3, 3], abs=0.2)
    assert names["puzzle"].solution.tolist() == [2, 0, 3, 1]


@pytest.mark.parametrize("package", ["signals", "evolution", "models", "buffers"])
def test_the_reference_has_every_public_part_with_its_arguments(package):
    page, module = (ROOT / "docs/parts.md").read_text(), getattr(pearl_zoo, package)
    for name in module.__all__:
        assert f"`{name}" in page
        if inspect.isfunction(part := getattr(module, name)):
            (documented,) = re.findall(rf"`{name}\(([^`]*)\)`", page)
            assert re.sub("=[^,]*", "", documented) == ", ".join(inspect.signature(part).parameters)


def test_the_study_draws_its_figures_and_resumes(tmp_path, capsys):
    script = runpy.run_path(str(ROOT / "tools/adames_study.py"))
    script["main"](["--seeds", "1", "--generations", "110", "--cache", str(tmp_path)])
    assert re.search(r"\| Sphere, ES \| inf \|.*\n\| Sphere, AdamES \| 10\d \|", capsys.readouterr().out)
    assert len(list(tmp_path.glob("*.png"))) == 3

    np.save(tmp_path / "ES_Sphere_0.1_1.0_10_1_110.npy", np.full((3, 1, 110), 7.0))
    assert (script["Experiment"]("ES").record(1, 110, tmp_path)["value"] == 7).all()


def test_a_registered_function_reaches_the_command_line(tmp_path, monkeypatch):
    monkeypatch.setitem(gymnasium.registry, "Mine-v0", None)  # so that it is removed afterwards
    del gymnasium.registry["Mine-v0"]
    exec(blocks("evolution.md", "python")[2], {})
    assert main(["train", "--algo", "ga", "--env", "Mine-v0", "-n", "2000", "--seed", "0", "-f", str(tmp_path)]) == 0
    assert pearl_zoo.load(tmp_path / "ga/Mine-v0_1/model.zip").solution == pytest.approx([1, 1, 1], abs=0.1)

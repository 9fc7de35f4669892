"""Each agent that a release saved in mid-run continues as it did in that release."""

import json
import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest

import pearl_zoo
from pearl_zoo.cli import main

TOOL = runpy.run_path(str(Path(__file__).parents[2] / "tools" / "make_fixtures.py"))
FIXTURES = TOOL["FIXTURES"]
# With several environments, self-play now draws the seeds of games that end together before their opponents.
OTHER_RANDOM_DRAWS = {"stored/v1/in-progress/team-self-play.zip"}


def name_of(path):
    return path.relative_to(FIXTURES).as_posix()


@pytest.mark.parametrize("path", TOOL["resumable"](), ids=name_of)
def test_a_stored_agent_continues_as_in_its_release(path):
    released, today = json.loads(path.with_suffix(".resumed.json").read_text()), TOOL["resume"](path)

    # The one warning that is due says that the episodes of a user's vector environment start afresh.
    assert len(today["warnings"]) == len(released["warnings"]) == (path.stem in TOOL["VECTOR_ENVS"]), today["warnings"]
    assert today["num_timesteps"] == released["num_timesteps"]
    if name_of(path) not in OTHER_RANDOM_DRAWS:
        assert today["lengths"] == released["lengths"]
        np.testing.assert_allclose(today["returns"], released["returns"], rtol=1e-3, atol=1e-3)
        np.testing.assert_allclose(today["weights"], released["weights"], rtol=0, atol=1e-4)


@pytest.fixture
def two_seeds(tmp_path, monkeypatch):
    shutil.copytree(FIXTURES / "features" / "v1" / "runs", tmp_path / "runs")
    monkeypatch.chdir(tmp_path)
    return sorted(Path("runs/ppo").iterdir())


@pytest.mark.usefixtures("two_seeds")
def test_the_seeds_of_a_stored_run_are_compared_as_one_experiment(capsys):
    assert main(["compare", "runs"]) == 0
    assert "CartPole-v1 ppo 2 23.00 23.00 17.50 to 28.50" in " ".join(capsys.readouterr().out.split())


@pytest.mark.filterwarnings("error::pearl_zoo.PearlWarning")
def test_the_seeds_of_a_stored_run_continue_to_a_larger_budget(two_seeds):
    assert main(["train", "--resume", "runs/ppo", "-n", "128", "--jobs", "1"]) == 0
    models = [pearl_zoo.load(folder / "model.zip") for folder in two_seeds]
    assert [(model.seed, model.num_timesteps) for model in models] == [(0, 128), (1, 128)]

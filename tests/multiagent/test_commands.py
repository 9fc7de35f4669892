"""The commands take PettingZoo ids as they take Gymnasium's."""

import json
import signal

import numpy as np
import pytest
from toy_games import SIGNS

import pearl_zoo
from pearl_zoo.cli import main
from pearl_zoo.experiments.runs.interrupts import RunInterrupted
from pearl_zoo.models import read_vector

SETTINGS = {"n_timesteps": 400, "n_envs": 2, "n_steps": 16, "learning_rate": 0.01, "gamma": 0.5, "seed": 0}


def test_a_teams_run_is_interrupted_resumed_and_scored(tmp_path, capsys):
    def interrupt(step, _):
        if step["self"].num_timesteps == 106:
            signal.raise_signal(signal.SIGTERM)

    pearl_zoo.train("ppo", SIGNS, log_folder=tmp_path / "whole", **SETTINGS)
    with pytest.raises(RunInterrupted):
        pearl_zoo.train("ppo", SIGNS, log_folder=tmp_path / "cut", callback=interrupt, **SETTINGS)
    whole, cut = (next((tmp_path / name / "ppo").iterdir()) for name in ("whole", "cut"))

    assert main(["train", "--resume", str(cut)]) == 0
    np.testing.assert_array_equal(*(read_vector(pearl_zoo.load(run).policy) for run in (whole, cut)))
    capsys.readouterr()
    assert main(["eval", "--algo", "ppo", "--env", SIGNS, "-f", str(tmp_path / "cut"), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["mean_reward"] == 5

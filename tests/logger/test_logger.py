import csv

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from toy_envs import ALGORITHMS, EVOLUTION, Constant, tiny

import pearl_zoo
from pearl_zoo.callbacks import CheckpointCallback
from pearl_zoo.errors import StorageError, UsageError
from pearl_zoo.logger import configure, logger_for_learn


def column(folder, key):
    with (folder / "progress.csv").open(encoding="utf-8") as file:
        return [(int(row["time/total_timesteps"]), row[key]) for row in csv.DictReader(file) if row[key]]


def curve(folder, tag):
    return [(event.step, event.value) for event in EventAccumulator(str(folder)).Reload().Scalars(tag)]


@pytest.mark.parametrize("name", ALGORITHMS)
def test_the_three_logs_agree(name, tmp_path):
    tiny(name, tensorboard_log=tmp_path).learn(80, log_interval=1)
    folder = tmp_path / f"{name}_1"
    tags = ["Reward/episode_reward", "rollout/ep_rew_mean"]
    tags += [] if name in EVOLUTION else ["Loss/critic_loss"]
    tags += [] if name in (*EVOLUTION, "DQN", "DynaQ", "HER") else ["Loss/actor_loss"]
    tags += ["Metrics/divergence", "Metrics/entropy"] if name in (*EVOLUTION, "PPO", "A2C", "CEMRL") else []
    text = (folder / "train.log").read_text()
    for tag in tags:
        rows = np.array(column(folder, tag), float)
        assert len(rows) == text.count(tag) > 0
        np.testing.assert_allclose(curve(folder, tag), rows, rtol=1e-6)
    assert "runs as native code" in text


def test_a_resumed_run_shows_one_curve(tmp_path):
    tiny("PPO", tensorboard_log=tmp_path).learn(96, CheckpointCallback(40, tmp_path, "", save_replay_buffer=True))
    whole = curve(tmp_path / "PPO_1", "Loss/critic_loss"), column(tmp_path / "PPO_1", "Loss/critic_loss")
    pearl_zoo.load(tmp_path / "40", tensorboard_log=tmp_path).learn(72, reset_num_timesteps=False)
    resumed = curve(tmp_path / "PPO_1", "Loss/critic_loss"), column(tmp_path / "PPO_1", "Loss/critic_loss")
    assert [step for step, _ in resumed[0]] == list(range(16, 113, 16))
    assert (resumed[0][:-1], resumed[1][:-1]) == whole


def test_the_model_file_keeps_a_thinned_curve(tmp_path):
    tiny("A2C", Constant()).learn(1000, log_interval=1).save(tmp_path / "agent")
    steps, returns = np.transpose(pearl_zoo.load(tmp_path / "agent").run_state.progress.curve)
    assert steps[:3].tolist() == [5, 10, 15]
    assert steps[-1] >= 980
    assert (steps[1:] / steps[:-1]).min() > 1.02
    assert set(returns) == {5}


def test_each_new_run_gets_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.setattr(type(tmp_path), "glob", lambda *_: [])  # as when both look before either has made one
    loggers = [logger_for_learn(0, str(tmp_path), "PPO", None) for _ in range(2)]
    assert [logger.get_dir() for logger in loggers] == [str(tmp_path / "PPO_1"), str(tmp_path / "PPO_2")]
    for logger in loggers:
        logger.close()


def test_values_of_every_kind(tmp_path, capsys):
    logger = configure(tmp_path, ["stdout", "csv", "tensorboard"])
    logger.record("first", np.float32(0.5))
    logger.dump(1)
    for value in (1, 2, 6):
        logger.record_mean("mean", value)
    logger.record("tensor", torch.tensor(2.0))
    logger.record("text", 'é, "$5"\nnext')
    logger.record("ragged", [[1], [2, 3]])
    logger.record("hidden", 7, exclude=("stdout", "tensorboard"))
    logger.dump(2)
    logger.close()
    assert [column(tmp_path, key) for key in ("first", "mean", "tensor", "text", "hidden")] == [
        [(1, "0.5")],
        [(2, "3.0")],
        [(2, "2.0")],
        [(2, 'é, "$5"\nnext')],
        [(2, "7")],
    ]
    assert "hidden" not in EventAccumulator(str(tmp_path)).Reload().Tags()["scalars"]
    assert "hidden" not in capsys.readouterr().out


def test_silence_by_default(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tiny("PPO").learn(32)
    assert tuple(capsys.readouterr()) == ("", "")
    assert not list(tmp_path.iterdir())


def test_refusals(tmp_path):
    with pytest.raises(UsageError, match="Did you mean 'tensorboard'"):
        configure(tmp_path, ["tensorbord"])
    (tmp_path / "file").touch()
    with pytest.raises(StorageError, match="Cannot make the log folder"):
        tiny("PPO", tensorboard_log=tmp_path / "file").learn(1)

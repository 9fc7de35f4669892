"""Many seeds, and the RL Zoo's further flags."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from unittest.mock import Mock

import gymnasium as gym
import pytest
import torch
from gymnasium.envs.classic_control import CartPoleEnv
from toy_envs import same, weights

import pearl_zoo
from pearl_zoo.callbacks import BaseCallback
from pearl_zoo.cli import main
from pearl_zoo.errors import DivergedError, PearlError, UsageError
from pearl_zoo.experiments import package_data
from pearl_zoo.experiments.config.yaml_files import read_yaml

QUICK = {"n_timesteps": 64, "n_envs": 2, "eval_freq": 64, "eval_episodes": 1, "final_episodes": 1}
TRAIN = "train --algo a2c --env CartPole-v1 -n 64 --eval-freq 64 --seed 0"


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def final(number, algo="a2c"):
    return pearl_zoo.load(f"logs/{algo}/CartPole-v1_{number}/model.zip")


def test_each_seed_gives_the_model_of_a_run_of_its_own_also_in_parallel(monkeypatch):
    spec = gym.envs.registration.EnvSpec("Scripted-v0", lambda: gym.make("CartPole-v1").unwrapped, max_episode_steps=20)
    monkeypatch.setitem(gym.registry, spec.id, spec)
    alone = [weights(pearl_zoo.train("a2c", spec.id, seed=seed, **QUICK)) for seed in (3, 1)]
    assert not same(*alone)
    for jobs in (1, 2):
        models = pearl_zoo.train("a2c", spec.id, seed=[3, 1], jobs=jobs, **QUICK)
        assert list(map(same, map(weights, models), alone)) == [True, True]


def test_a_list_of_one_seed_gives_a_list():
    assert [model.seed for model in pearl_zoo.train("a2c", "CartPole-v1", seed=range(1), **QUICK)] == [0]


@pytest.mark.parametrize(
    ("seeds", "message"), [([1, 1], "seed 1 is given twice"), ([], "0 seeds"), ([0, "x"], "seed=")]
)
def test_bad_seeds_are_refused_before_any_run(seeds, message):
    with pytest.raises(UsageError, match=message):
        pearl_zoo.train("a2c", "CartPole-v1", seed=seeds)
    assert not Path("logs").exists()


def test_one_failure_does_not_stop_the_other_seeds():
    class Failing(BaseCallback):
        def _on_step(self):
            if self.model.seed == 0:
                raise UsageError("Not this one.")
            return True

    with pytest.raises(PearlError, match=r"1 of 2 runs failed:\n.*_1: Not this one"):
        pearl_zoo.train("a2c", "CartPole-v1", seed=[0, 1], callback=Failing(), **QUICK)
    assert final(2).seed == 1


@pytest.mark.parametrize(("method", "finished"), [("step", [2, 3]), ("reset", [2, 3]), ("__init__", [1, 2, 3])])
def test_a_simulator_that_fails_once_costs_one_seed_at_most(method, finished, monkeypatch, capsys):
    errors = [ConnectionError("the server\nis down")]

    def fail_once(self, *arguments, **keywords):
        if errors:
            raise errors.pop()
        return getattr(CartPoleEnv, method)(self, *arguments, **keywords)

    flaky = type("Flaky", (CartPoleEnv,), {method: fail_once})
    monkeypatch.setitem(gym.registry, "Flaky-v0", gym.envs.registration.EnvSpec("Flaky-v0", flaky))
    flags = "train --algo a2c --env Flaky-v0 -n 8 --eval-freq 0 --seed 0 1 2 --hyperparams n_envs:1 engine:eager"
    assert main(flags.split()) == (0 if len(finished) == 3 else 2)
    assert sorted(int(file.parent.name[-1]) for file in Path("logs").rglob("model.zip")) == finished
    assert "ConnectionError: the server is down" in capsys.readouterr().err


def test_a_run_that_diverges_counts_in_the_comparison(capsys):
    class Diverging(BaseCallback):
        def _on_step(self):
            if self.model.seed == 0:
                raise DivergedError("The loss is NaN.")
            return True

    with pytest.raises(PearlError, match="1 of 2 runs failed"):
        pearl_zoo.train("a2c", "CartPole-v1", seed=[0, 1], callback=Diverging(), **QUICK)
    assert main(["compare", "logs"]) == 0
    output = capsys.readouterr().out
    assert "2 (1 diverged)" in output
    assert f"These runs diverged: {Path('logs/a2c/CartPole-v1_1')}." in output
    assert main(["train", "--resume", "logs"]) == main(["compare", "logs"]) == 0
    assert "diverged" not in capsys.readouterr().out.lower()


@pytest.mark.parametrize(
    ("flags", "steps"),
    [
        ("", 20),
        ("-n 60", 60),
        ("--hyperparams n_timesteps:60", 60),
        ("-n 60 --hyperparams stop_reward:1", 20),
        ("-n 60 --conf-file tuned.yml", 20),
        ("from Python", 60),
        ("resumed", 60),
    ],
)
def test_a_given_budget_is_spent_unless_the_user_asks_for_a_stop(flags, steps, monkeypatch):
    entry = "{n_timesteps: 60, stop_reward: 1, eval_freq: 20, eval_episodes: 1, final_episodes: 1, engine: eager}"
    Path("tuned.yml").write_text(f"CartPole-v1: {entry}")
    monkeypatch.setattr(package_data, "hyperparams_file", lambda algo: Path("tuned.yml"))
    command = ["train", "--algo", "a2c", "--env", "CartPole-v1"]
    if flags == "from Python":
        pearl_zoo.train("a2c", "CartPole-v1", n_timesteps=60)
    elif flags == "resumed":
        assert main(command) == main(["train", "--resume", "logs", "-n", "60"]) == 0
    else:
        assert main([*command, *flags.split()]) == 0
    assert final(1).num_timesteps == steps


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a signal")
def test_an_interrupted_set_resumes_the_running_and_the_waiting_seeds():
    flags = "train --algo a2c --env CartPole-v1 -n 9000 --eval-freq 0 --seed 0 1 2 --jobs 2"
    flags += " --hyperparams stop_reward:null n_envs:1"
    process = subprocess.Popen([sys.executable, "-m", "pearl_zoo", *flags.split()], stderr=subprocess.PIPE, text=True)
    while process.poll() is None and not list(Path().glob("logs/a2c/*/checkpoints/*.zip")):
        time.sleep(0.02)
    process.send_signal(signal.SIGINT)
    resume = process.communicate()[1].splitlines()[-1].split()
    assert (process.returncode, resume[-2:]) == (130, ["--jobs", "2"])
    assert not Path("logs/a2c/CartPole-v1_3/model.zip").exists()
    assert main(["train", "--resume", "logs"]) == 0
    assert main(flags.replace("0 1 2", "0").split()) == 0
    assert [final(number).seed for number in (1, 2, 3)] == [0, 1, 2]
    assert same(weights(final(1)), weights(final(4)))


def test_going_on_from_a_trained_agent_keeps_its_networks_and_its_replay():
    flags = "train --algo dqn --env CartPole-v1 -n 64 --eval-freq 64 --hyperparams learning_starts:1000"
    assert main([*flags.split(), "policy_kwargs:{net_arch: [5]}", "--save-replay-buffer"]) == 0
    assert main([*flags.split(), "gamma:0.5", "-i", "logs/dqn/CartPole-v1_1/model.zip", "--save-replay-buffer"]) == 0
    first, second = final(1, "dqn"), final(2, "dqn")
    assert (second.gamma, second.num_timesteps) == (0.5, first.num_timesteps)
    assert torch.equal(first.policy.actor.head.weight, second.policy.actor.head.weight)
    second.load_replay_buffer("logs/dqn/CartPole-v1_2/replay_buffer")
    assert len(second.replay_buffer) == 2 * first.num_timesteps


def test_an_agent_without_a_replay_buffer_refuses_to_save_one(capsys):
    assert main([*TRAIN.split(), "--save-replay-buffer"]) == 2
    assert "A2C has no replay buffer" in capsys.readouterr().err


def test_the_flags_of_the_machine_leave_the_result_and_the_process_as_they_are(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {3, 4}, raising=False)
    before = dict(os.environ), torch.get_num_threads()
    assert main(TRAIN.split()) == 0
    assert (
        main([*TRAIN.split(), "--vec-env", "subproc", "--num-threads", "2", "--n-eval-envs", "3", "-tb", "board"]) == 0
    )
    assert same(weights(final(1)), weights(final(2)))
    assert final(2).n_workers == 2 < final(2).n_envs
    assert list(Path("board/CartPole-v1/A2C_2").glob("events.*"))
    assert (dict(os.environ), torch.get_num_threads()) == before


def test_tracking_withholds_what_publishing_does(monkeypatch):
    monkeypatch.setitem(sys.modules, "wandb", wandb := Mock())
    flags = "--track -tb secret/board --env-kwargs sutton_barto_reward:my/secret max_episode_steps:7"
    assert main([*TRAIN.split(), *flags.split(), "--eval-env-kwargs", "sutton_barto_reward:secret"]) == 0
    sent = wandb.init.call_args.kwargs["config"]
    assert "secret" not in str(sent)
    assert (sent["algo"], sent["gamma"], sent["env_kwargs"]["max_episode_steps"]) == ("a2c", final(1).gamma, 7)
    assert final(1).env_kwargs["sutton_barto_reward"] == "my/secret"


@pytest.mark.slow
def test_a_tracked_run_logs_offline_and_resumes_under_one_id():
    offline = {"WANDB_MODE": "offline", "WANDB_ERROR_REPORTING": "false", "WANDB_CACHE_DIR": "cache"}
    private = "--env-kwargs sutton_barto_reward:my/secret --eval-env-kwargs sutton_barto_reward:other/secret"
    for flags in (f"{TRAIN} --track --wandb-project-name mine {private}", "train --resume logs -n 2000"):
        subprocess.run([sys.executable, "-m", "pearl_zoo", *flags.split()], env=os.environ | offline, check=True)
    records = list(Path("logs/a2c/CartPole-v1_1/wandb").glob("offline-run-*/*.wandb"))
    assert len({record.name for record in records}) == 1 < len(records)
    assert all(b"Reward/eval_reward" in record.read_bytes() and b"mine" in record.read_bytes() for record in records)
    uploads = [*records, *(file for record in records for file in record.parent.glob("files/**/*.*"))]
    assert not [file for file in uploads if b"/secret" in file.read_bytes()]
    assert read_yaml(Path("logs/a2c/CartPole-v1_1/config.yml"))["CartPole-v1"]["track"] is True

"""Writes what users keep besides plain models, for tests/released/ to open with every later version.

Run it once at a release, with a new name: `python tools/make_stored_fixtures.py v2`. It never replaces a folder.
The environments count in whole numbers, so that their episodes can be replayed on any machine.
"""

import contextlib
import json
import signal
import sys
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

import pearl_zoo as pz
from pearl_zoo.callbacks import EvalCallback, StopTrainingOnMaxEpisodes, StopTrainingOnNoModelImprovement
from pearl_zoo.cli import main as command_line

FOLDER = Path(__file__).parents[1] / "tests" / "fixtures" / "stored"
LAKE, BOARD = "FrozenLake-v1", "classic/tictactoe-v3"
TINY = {"policy_kwargs": {"net_arch": [4]}, "seed": 0}
PPO = {"n_steps": 8, "batch_size": 8, "n_epochs": 1, **TINY}
DQN = {"buffer_size": 32, "learning_starts": 8, "batch_size": 4, **TINY}
STOP, BUDGET = 54, 120

RUN = """\
FrozenLake-v1:
  algo: ppo
  n_timesteps: 256
  eval_freq: 64
  eval_episodes: 2
  final_episodes: 2
  save_freq: 64
  n_envs: 2
  n_steps: 16
  batch_size: 16
  n_epochs: 1
  learning_rate: lin_1e-2
  normalize_rewards: true
  policy_kwargs: {net_arch: [4]}
"""
STUDY = """\
Sphere:
  algo: adames
  n_timesteps: 64
  eval_freq: 16
  eval_episodes: 1
  final_episodes: 1
  population_size: 8
  learning_rate: 0.5
  sigma: 0.5
"""


def fading(progress_remaining: float) -> float:
    return 0.01 * progress_remaining


def distance(x: np.ndarray) -> float:
    return float(abs(x - 3).sum())


def stopped(model: pz.Agent, *callbacks: Any) -> pz.Agent:
    return model.learn(BUDGET, [*callbacks, lambda *_: model.num_timesteps < STOP])


def saved_on_the_way(model: pz.Agent, path: Path) -> None:
    """Save from a callback, in the middle of a rollout or of a generation that is not the first."""
    due = max(STOP, model.learn(1).num_timesteps + 10)

    def save_once(*_: Any) -> bool:
        if model.num_timesteps >= due and not path.exists():
            model.save(path, include_replay=True)
        return not path.exists()

    model.learn(BUDGET, save_once, reset_num_timesteps=False)


def facts(path: Path) -> dict[str, Any]:
    """Return what a file's agent knows, and what it does in each state of the lake or on some boards."""
    model = pz.load(path)
    observations: list[Any] = list(range(16))
    if isinstance(model, pz.MultiAgent):
        board, observations = model.make_env(), []
        board.reset(seed=0)
        for move in (4, 0, 8, 2, 1, 7):
            observations.append({board.agent_selection: board.observe(board.agent_selection)})
            board.step(move)
        observations = [seen for seen in observations if "random" not in map((model.opponents or {}).get, seen)]
    return {
        "num_timesteps": model.num_timesteps,
        "episodes": list(model.ep_info_buffer),
        "observations": observations,
        "actions": [model.predict(observation, deterministic=True)[0] for observation in observations],
    }


def write_models() -> None:
    sides = {"env": BOARD, "policies": "independent"}
    rival = pz.MultiAgent(pz.DQN, **sides, **DQN).learn(20)
    pool = {"self_play": True, "pool_size": 3, "pool_interval": 10}
    other = {"algorithm": pz.DQN, **{name: value for name, value in DQN.items() if name != "seed"}}
    in_progress = {
        "dqn": pz.DQN("MlpPolicy", LAKE, n_envs=2, n_steps=2, normalize_rewards=True, **DQN),
        "ga": pz.GA("MlpPolicy", LAKE, population_size=4, n_envs=2, **TINY),
        "team-evolving": pz.MultiAgent(pz.AdamES, population_size=8, **sides, **TINY),
        "team-self-play": pz.MultiAgent(pz.DQN, BOARD, n_envs=2, **pool, **DQN),
        "team-frozen": pz.MultiAgent(pz.PPO, opponents={"player_2": rival}, **sides, **PPO),
        "team-random": pz.MultiAgent(pz.A2C, opponents={"player_1": "random"}, **sides, **TINY),
        "team-mixed": pz.MultiAgent(pz.PPO, per_policy={"player_2": other}, **sides, **PPO),
    }
    for name, model in in_progress.items():
        saved_on_the_way(model, Path("in-progress", f"{name}.zip"))
    in_progress["dqn"].save_replay_buffer("replay-buffer")

    patience = StopTrainingOnNoModelImprovement(100)
    evaluation = EvalCallback(LAKE, n_eval_episodes=2, eval_freq=16, callback_after_eval=patience, verbose=0)
    ppo = stopped(pz.PPO("MlpPolicy", LAKE, **PPO), evaluation, StopTrainingOnMaxEpisodes(100))
    ppo.save("callbacks")
    ppo.save("policy-only", policy_only=True)
    in_progress["team-frozen"].save("team-policy-only", policy_only=True)
    stopped(pz.PPO("MlpPolicy", LAKE, learning_rate=fading, **PPO)).save("own-schedule")
    wrapped = pz.A2C("MlpPolicy", "CartPole-v1", frame_stack=2, **TINY).make_env()
    stopped(pz.A2C("MlpPolicy", wrapped, **TINY)).save("own-environment")
    genes = gymnasium.spaces.MultiDiscrete([6, 6, 6])
    pz.GA.from_function(distance, space=genes, minimize=True, population_size=6, seed=0).learn(18).save("own-function")

    for path in [*Path("in-progress").glob("*.zip"), *Path().glob("*policy-only.zip")]:
        path.with_suffix(".json").write_text(json.dumps(facts(path), default=lambda array: array.tolist()) + "\n")


def write_run() -> None:
    def interrupt(seen: dict[str, Any], _: Any) -> bool:
        if seen["self"].num_timesteps == 138:
            signal.raise_signal(signal.SIGTERM)
        return True

    Path("run.yml").write_text(RUN)
    with contextlib.suppress(KeyboardInterrupt):
        pz.train("ppo", LAKE, conf_file="run.yml", log_folder="runs", seed=0, callback=interrupt)
    for events in Path("runs").rglob("events.out.tfevents.*"):
        events.rename(events.with_name("events.out.tfevents.0"))  # its own name holds that of the machine


def write_study() -> None:
    Path("study.yml").write_text(STUDY)
    command_line(
        ["tune", "--conf-file", "study.yml", "-f", "runs", "--n-trials", "3", "--time-weight", "0", "--seed", "0"]
    )


def main(name: str) -> None:
    (FOLDER / name).mkdir(parents=True)
    with contextlib.chdir(FOLDER / name):  # so that the files name no folder of this machine
        write_models()
        write_run()
        write_study()


if __name__ == "__main__":
    main(*sys.argv[1:])

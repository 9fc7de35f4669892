"""Writes the files that tests/released/ opens with every later version. It never replaces a file.

    python tools/make_fixtures.py GROUP [GROUP ...]

Each group goes to a folder for the current format version, under tests/fixtures/:

    models    an agent of each algorithm, with the actions that it must give
    features  an agent for each kind of buffer, environment and team, replay-buffer files, and a run of two seeds
    stored    further kinds of file, a stopped run and a study

Beside each agent that was saved in mid-run, NAME.resumed.json records what it reaches when it trains a little longer.
"""

import contextlib
import json
import signal
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import torch
from gymnasium.envs.classic_control import PendulumEnv

import pearl_zoo as pz
from pearl_zoo.callbacks import EvalCallback, StopTrainingOnMaxEpisodes, StopTrainingOnNoModelImprovement
from pearl_zoo.cli import main as command_line
from pearl_zoo.storage.model_file import FORMAT_VERSION
from pearl_zoo.storage.values import to_data

FIXTURES = Path(__file__).parents[1] / "tests" / "fixtures"


class Stripes(gymnasium.Env):
    """The smallest image that a replay buffer stores as shared frames. The agent must say which half has the stripe."""

    observation_space = gymnasium.spaces.Box(0, 255, (32, 32, 1), np.uint8)
    action_space = gymnasium.spaces.Discrete(2)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        return self._new_image(), {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        is_right = bool(action == self.row // 16)
        return self._new_image(), float(is_right), not is_right and self.row < 4, False, {}

    def _new_image(self) -> np.ndarray:
        self.row, image = self.np_random.integers(32), np.full((32, 32, 1), 40, np.uint8)
        image[self.row] = self.np_random.integers(100, 256)
        return image


class Effort(PendulumEnv):
    """Pendulum with the size of the torque as a cost."""

    def step(self, u: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        return *super().step(u)[:4], {"cost": float(abs(u[0]))}


STRIPES, EFFORT = "fixtures/Stripes-v0", "fixtures/Effort-v0"
if STRIPES not in gymnasium.registry:
    gymnasium.register(STRIPES, Stripes, max_episode_steps=11)
    gymnasium.register(EFFORT, Effort, max_episode_steps=7)

# An agent of each algorithm

SMALL = {"policy_kwargs": {"net_arch": [8]}, "seed": 0, "normalize_observations": True}
REPLAY = {"buffer_size": 64, "learning_starts": 16, "batch_size": 8, **SMALL}
LINEAR = {"policy_kwargs": {"net_arch": []}, "seed": 0}
NOISE = {"type": "ornstein-uhlenbeck", "sigma": 0.2}


def with_options(**options: object) -> dict[str, object]:
    return {**SMALL, "policy_kwargs": {"net_arch": [8], **options}}


def random_steps(env: str) -> dict[str, Any]:
    return pz.record_dataset(pz.PPO("MlpPolicy", env, max_episode_steps=20), 40, epsilon=1)


ALGORITHMS: dict[str, Callable[[], pz.Agent]] = {
    "ppo": lambda: pz.PPO("MlpPolicy", "Pendulum-v1", n_steps=32, use_sde=True, learning_rate="lin_1e-2", **SMALL),
    "a2c": lambda: pz.A2C("MlpPolicy", "CartPole-v1", normalize_rewards=True, frame_stack=2, **SMALL),
    "dqn": lambda: pz.DQN("MlpPolicy", "CartPole-v1", dueling=True, prioritized_replay=True, **REPLAY),
    "dynaq": lambda: pz.DynaQ("MlpPolicy", "CartPole-v1", model_arch=[8], planning_starts=1, **REPLAY),
    "ddpg": lambda: pz.DDPG("MlpPolicy", "Pendulum-v1", action_noise=NOISE, **REPLAY),
    "td3": lambda: pz.TD3("MlpPolicy", "Pendulum-v1", env_kwargs={"g": 5.0}, **REPLAY),
    "sac": lambda: pz.SAC("MlpPolicy", "Pendulum-v1", **REPLAY),
    "her": lambda: pz.HER("MultiInputPolicy", "pearl_zoo/BitFlip-v0", env_kwargs={"n_bits": 6}, **REPLAY),
    "es": lambda: pz.ES("MlpPolicy", "Pendulum-v1", population_size=4, **SMALL),
    "adames": lambda: pz.AdamES("MlpPolicy", "CartPole-v1", population_size=4, **SMALL),
    "ga": lambda: pz.GA("MlpPolicy", "CartPole-v1", population_size=4, **SMALL),
    "cemrl": lambda: pz.CEMRL("MlpPolicy", "Pendulum-v1", population_size=2, gradient_steps=4, **REPLAY).learn(1),
    "ppo_lstm": lambda: pz.RecurrentPPO("MlpLstmPolicy", "CartPole-v1", n_steps=32, **with_options(lstm_hidden_size=4)),
    "parts": lambda: pz.A2C(
        "MlpPolicy", "pearl_zoo/Dispenser-v0", **with_options(memory="transformer", memory_size=4, memory_window=2)
    ),
    "cmaes": lambda: pz.CMAES("MlpPolicy", "CartPole-v1", restarts=1, **with_options(net_arch=[])),
    "pgpe": lambda: pz.PGPE("MlpPolicy", "CartPole-v1", population_size=4, **SMALL),
    "ars": lambda: pz.ARS("LinearPolicy", "Pendulum-v1", n_delta=2, seed=0),
    "mapelites": lambda: pz.MAPElites(
        "MlpPolicy", "CartPole-v1", emitter="cma-mae", population_size=4, measures=["length"], cells=[4], **LINEAR
    ),
    "erl": lambda: pz.ERL("MlpPolicy", "Pendulum-v1", population_size=2, gradient_steps=4, **REPLAY),
    "pbt": lambda: pz.PBT(pz.A2C, "CartPole-v1", population_size=2, perturbation_interval=12, **SMALL),
    "ppo_mask": lambda: pz.MaskablePPO("MlpPolicy", "Taxi-v4", n_steps=32, **with_options(net_arch=[2])),
    "trpo": lambda: pz.TRPO("MlpPolicy", "Pendulum-v1", n_steps=32, normalize_values=True, **SMALL),
    "qrdqn": lambda: pz.QRDQN("MlpPolicy", "CartPole-v1", **REPLAY | with_options(n_quantiles=4)),
    "tqc": lambda: pz.TQC(
        "MlpPolicy", "Pendulum-v1", **REPLAY | with_options(n_quantiles=4, residual=True, dropout_rate=0.1)
    ),
    "crossq": lambda: pz.CrossQ("MlpPolicy", "Pendulum-v1", **REPLAY),
    "iql": lambda: pz.IQL.from_dataset(random_steps("CartPole-v1"), **REPLAY),
    "td3bc": lambda: pz.TD3BC.from_dataset(random_steps("Pendulum-v1"), **REPLAY),
    "offline_data": lambda: pz.SAC("MlpPolicy", "Pendulum-v1", offline_data=random_steps("Pendulum-v1"), **REPLAY),
    "discrete_sac": lambda: pz.SAC("MlpPolicy", "CartPole-v1", **REPLAY),
    "qmix": lambda: pz.MultiAgent(
        pz.QMIX, "pearl_zoo/TwoStep-v0", agent_ids=True, hypernet_size=4, mixer_size=4, **REPLAY
    ),
    "maddpg": lambda: pz.MultiAgent(pz.MADDPG, "pearl_zoo/TwoStep-v0", **REPLAY),
    "alphazero": lambda: pz.AlphaZero(
        "MlpPolicy", "classic/tictactoe-v3", n_envs=2, n_simulations=4, train_freq=16, batch_size=4, **SMALL
    ),
    "function": lambda: pz.AdamES("MlpPolicy", "Sphere", population_size=4, seed=0),
    "team": lambda: pz.MultiAgent(
        pz.PPO, "classic/tictactoe-v3", self_play=True, centralized_critic=True, n_steps=8, **SMALL
    ),
}


def write_models() -> None:
    for name, build in ALGORITHMS.items():
        if any(FIXTURES.glob(f"models/v{FORMAT_VERSION}*/{name}.zip")):
            continue
        model = build()
        model.learn(50, lambda *_, model=model: model.num_timesteps < 43)  # stops in mid-rollout
        model.save(name, include_replay=True)
        model.observation_space.seed(1)  # 0 would draw a board without a legal move
        observations = [model.observation_space.sample() for _ in range(12)]
        actions = [model.predict(observation, None, True, deterministic=True)[0] for observation in observations]
        record = {"num_timesteps": model.num_timesteps, "observations": observations, "actions": actions}
        write_json(Path(f"{name}.json"), record)


# An agent for each kind of buffer, environment and team

POLE, PENDULUM, BITS = "CartPole-v1", "Pendulum-v1", "pearl_zoo/BitFlip-v0"
JOBS, NOISY_PENDULUM = "pearl_zoo/Scheduling-v0", "pearl_zoo/NoisyPendulum-v0"
BOARD, SPREAD = "classic/tictactoe-v3", "mpe/simple_spread-v4"
COMPILED_POLE, COMPILED_SPREAD = "pearl_zoo/CartPole-v1", "pearl_zoo/simple_spread-v4"
NORMALIZED = {"normalize_observations": True, "normalize_rewards": True}
LSTM = {"memory": "lstm", "memory_size": 2}
CNN = {"cnn": [[2, 4, 4], [2, 4, 4]], "features_extractor_kwargs": {"features_dim": 8}}
SHORT_GAME = {"env_kwargs": {"N": 2, "max_cycles": 10}}
SEQUENCES = {"sequence_length": 4, "burn_in": 2}


def tiny(**options: Any) -> dict[str, Any]:
    return {"policy_kwargs": {"net_arch": [4], **options}, "seed": 0}


# The learning rate is high, so that a different minibatch moves the weights far more than rounding can.
def on_policy(**options: Any) -> dict[str, Any]:
    return {"n_steps": 16, "batch_size": 16, "n_epochs": 2, "learning_rate": 0.01, **tiny(**options)}


def off_policy(**options: Any) -> dict[str, Any]:
    rhythm = {"learning_starts": 16, "train_freq": 4, "gradient_steps": 1}
    return {"buffer_size": 40, "batch_size": 8, "learning_rate": 0.01, **rhythm, **tiny(**options)}


def vec_normalize() -> Any:
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.vec_env import VecNormalize

    return VecNormalize(make_vec_env(POLE, 2, seed=0))


# A file cannot rebuild these environments, so `load` is given a new one.
VECTOR_ENVS: dict[str, Callable[[], Any]] = {
    "vector-next-step": lambda: gymnasium.make_vec(POLE, 2, "sync", vector_kwargs={"autoreset_mode": "NextStep"}),
    "vector-same-step": lambda: gymnasium.make_vec(POLE, 2, "sync", vector_kwargs={"autoreset_mode": "SameStep"}),
    "vector-sb3": vec_normalize,
}
FEATURES: dict[str, Callable[[], pz.Agent]] = {
    "memory-on-policy": lambda: pz.PPO("MlpPolicy", POLE, n_envs=2, **NORMALIZED, **on_policy(**LSTM)),
    "memory-off-policy": lambda: pz.DQN("MlpPolicy", POLE, n_envs=2, n_steps=2, **SEQUENCES, **off_policy(**LSTM)),
    "memory-sac": lambda: pz.SAC("MlpPolicy", PENDULUM, **SEQUENCES, **off_policy(memory="gru", memory_size=2)),
    "memory-evolving": lambda: pz.AdamES("MlpPolicy", PENDULUM, population_size=4, **tiny(**LSTM)),
    "curiosity-on-policy": lambda: pz.PPO("MlpPolicy", POLE, n_envs=2, curiosity="rnd", **NORMALIZED, **on_policy()),
    "prioritized": lambda: pz.DQN("MlpPolicy", POLE, n_envs=2, prioritized_replay=True, n_steps=3, **off_policy()),
    "masks": lambda: pz.SAC("MlpPolicy", "Taxi-v4", **off_policy(net_arch=[1])),
    "hindsight": lambda: pz.HER("MultiInputPolicy", BITS, env_kwargs={"n_bits": 5}, n_envs=2, **off_policy()),
    "hindsight-final": lambda: pz.DQN(
        "MultiInputPolicy",
        BITS,
        env_kwargs={"n_bits": 5},
        replay_buffer_class=pz.HerReplayBuffer,
        replay_buffer_kwargs={"goal_selection_strategy": "final", "copy_info_dict": True},
        **off_policy(),
    ),
    "shared-frames": lambda: pz.DQN(
        "CnnPolicy", STRIPES, n_envs=2, frame_stack=2, n_steps=2, **off_policy(**CNN) | {"buffer_size": 24}
    ),
    "pixel-rollout": lambda: pz.PPO("CnnPolicy", STRIPES, frame_stack=2, **on_policy(**CNN)),
    "sets": lambda: pz.PPO("MultiInputPolicy", JOBS, **on_policy(max_items=10, select_from="jobs")),
    "critic-only": lambda: pz.SAC("MultiInputPolicy", NOISY_PENDULUM, **off_policy(critic_only=["state"])),
    "cost-on-policy": lambda: pz.PPO("MlpPolicy", EFFORT, n_envs=2, cost_limit=1, **on_policy()),
    "cost-off-policy": lambda: pz.SAC("MlpPolicy", EFFORT, cost_limit=9, **off_policy()),
    "cost-evolving": lambda: pz.AdamES("MlpPolicy", EFFORT, cost_limit=0.1, population_size=4, **tiny()),
    "compiled-ppo": lambda: pz.PPO("MlpPolicy", COMPILED_POLE, n_envs=2, **NORMALIZED, **on_policy()),
    "compiled-dqn": lambda: pz.DQN("MlpPolicy", COMPILED_POLE, n_envs=2, **NORMALIZED, **off_policy()),
    "compiled-td3": lambda: pz.TD3("MlpPolicy", "pearl_zoo/Pendulum-v1", action_noise=NOISE, **off_policy()),
    "compiled-evolving": lambda: pz.AdamES(
        "MlpPolicy", COMPILED_POLE, population_size=4, normalize_observations=True, **tiny()
    ),
    "vector-next-step": lambda: pz.PPO("MlpPolicy", VECTOR_ENVS["vector-next-step"](), **on_policy()),
    "vector-same-step": lambda: pz.DQN("MlpPolicy", VECTOR_ENVS["vector-same-step"](), **off_policy()),
    "vector-sb3": lambda: pz.DQN("MlpPolicy", vec_normalize(), **off_policy()),
    "workers": lambda: pz.PPO("MlpPolicy", POLE, n_envs=2, n_workers=2, **on_policy()),
    "cma-mae": lambda: pz.MAPElites(
        "MlpPolicy", "MeasuredSphere", emitter="cma-mae", population_size=12, cells=[5, 5], seed=0
    ).learn(36),
    "pbt-replay": lambda: pz.PBT(pz.DQN, POLE, population_size=2, perturbation_interval=20, **off_policy()),
    "team-parallel": lambda: pz.MultiAgent(pz.DQN, SPREAD, n_envs=2, agent_ids=True, **SHORT_GAME, **off_policy()),
    "team-turns": lambda: pz.MultiAgent(pz.PPO, BOARD, n_envs=3, policies="independent", **on_policy()),
    "team-compiled": lambda: pz.MultiAgent(pz.PPO, COMPILED_SPREAD, n_envs=2, **NORMALIZED, **on_policy()),
    "team-self-play": lambda: pz.MultiAgent(pz.PPO, BOARD, self_play=True, pool_interval=20, **on_policy()),
    "team-memory": lambda: pz.MultiAgent(pz.PPO, SPREAD, n_envs=2, **SHORT_GAME, **on_policy(**LSTM)),
    "team-frames": lambda: pz.MultiAgent(pz.PPO, SPREAD, frame_stack=2, **SHORT_GAME, **on_policy()),
    "team-central-critic": lambda: pz.MultiAgent(
        pz.PPO, SPREAD, n_envs=2, centralized_critic=True, **SHORT_GAME, **NORMALIZED, **on_policy()
    ),
    "team-qmix": lambda: pz.MultiAgent(
        pz.QMIX, SPREAD, n_envs=2, hypernet_size=4, mixer_size=2, **SHORT_GAME, **off_policy()
    ),
    "team-maddpg": lambda: pz.MultiAgent(pz.MADDPG, SPREAD, **SHORT_GAME, **off_policy()),
    "team-evolving": lambda: pz.MultiAgent(pz.AdamES, SPREAD, population_size=4, **SHORT_GAME, **tiny()),
    "team-evolving-compiled": lambda: pz.MultiAgent(pz.AdamES, COMPILED_SPREAD, population_size=4, **tiny()),
}
WITH_BUFFER_FILE = ("prioritized", "memory-off-policy", "hindsight", "shared-frames")


def write_features() -> None:
    for name, build in FEATURES.items():
        path = Path(f"{name}.zip")
        if not path.exists():
            saved_on_the_way(model := build(), path)
            if name in WITH_BUFFER_FILE:
                model.save_replay_buffer(Path("buffers", name))
    if not Path("runs").exists():
        Path("run.yml").write_text(RUN.replace("FrozenLake-v1", POLE))
        command_line(["train", "--conf-file", "run.yml", "-f", "runs", "-n", "64", "--seed", "0", "1", "--jobs", "1"])
        rename_event_files()


# Further kinds of file, a stopped run and a study. These environments count in whole numbers.

LAKE = "FrozenLake-v1"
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
    due = max(STOP, model.learn(1, reset_num_timesteps=False).num_timesteps + 10)

    def save_once(*_: Any) -> bool:
        if model.num_timesteps >= due and not path.exists():
            model.save(path, include_replay=True)
        return not path.exists()

    model.learn(max(BUDGET, due), save_once, reset_num_timesteps=False)


def facts(path: Path) -> dict[str, Any]:
    """Return a stored agent's state, and its actions in each state of FrozenLake or on some board positions."""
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


def write_files() -> None:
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
        write_json(path.with_suffix(".json"), facts(path))


def write_run() -> None:
    def interrupt(seen: dict[str, Any], _: Any) -> bool:
        if seen["self"].num_timesteps == 138:
            signal.raise_signal(signal.SIGTERM)
        return True

    Path("run.yml").write_text(RUN)
    with contextlib.suppress(KeyboardInterrupt):
        pz.train("ppo", LAKE, conf_file="run.yml", log_folder="runs", seed=0, callback=interrupt)
    rename_event_files()


def rename_event_files() -> None:
    for events in Path("runs").rglob("events.out.tfevents.*"):
        events.rename(events.with_name("events.out.tfevents.0"))  # the original name contains the host name


def write_study() -> None:
    Path("study.yml").write_text(STUDY)
    command_line(
        ["tune", "--conf-file", "study.yml", "-f", "runs", "--n-trials", "3", "--time-weight", "0", "--seed", "0"]
    )


def write_stored() -> None:
    if not Path("runs").exists():
        write_files()
        write_run()
        write_study()


# What each agent reaches when it is resumed

RESUMED_STEPS, RECORDED_WEIGHTS = 60, 100


def resumable(version: str = "v") -> list[Path]:
    """Return the files that were saved in mid-run with their replay, and the replay-buffer files of some of them."""
    patterns = ("models/{}*/*.zip", "features/{}*/*.zip", "features/{}*/buffers/*.zip", "stored/{}*/in-progress/*.zip")
    return sorted(path for pattern in patterns for path in FIXTURES.glob(pattern.format(version)))


def resume(path: Path) -> dict[str, Any]:
    """Train a stored agent a little longer, and return its counts, its warnings and a sample of its weights."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", pz.PearlWarning)
        if path.parent.name == "buffers":
            model = pz.load(path.parents[1] / path.name)
            model.load_replay_buffer(path)
        else:
            model = pz.load(path, env=VECTOR_ENVS[path.stem]() if path.stem in VECTOR_ENVS else None)
        model.learn(RESUMED_STEPS, reset_num_timesteps=False)
    weights = torch.nn.utils.parameters_to_vector(model.policy.parameters()).tolist()
    return {
        "num_timesteps": model.num_timesteps,
        "warnings": [str(each.message) for each in caught if issubclass(each.category, pz.PearlWarning)],
        "lengths": [episode["l"] for episode in model.ep_info_buffer],
        "returns": [round(episode["r"], 6) for episode in model.ep_info_buffer],
        "weights": [round(weight, 6) for weight in weights[:: 1 + len(weights) // RECORDED_WEIGHTS]],
    }


def write_json(path: Path, record: dict[str, Any]) -> None:
    with path.open("x", encoding="utf-8") as file:
        file.write(json.dumps(to_data(record)) + "\n")


def main(*groups: str) -> None:
    writers = {"models": write_models, "features": write_features, "stored": write_stored}
    if not groups or not set(groups) <= writers.keys():
        sys.exit(__doc__)
    for group in groups:
        folder = FIXTURES / group / f"v{FORMAT_VERSION}"
        folder.mkdir(parents=True, exist_ok=True)
        with contextlib.chdir(folder):  # so that the files name no folder of this machine
            writers[group]()
    for path in resumable(f"v{FORMAT_VERSION}"):
        if not path.with_suffix(".resumed.json").exists():
            write_json(path.with_suffix(".resumed.json"), resume(path))


if __name__ == "__main__":
    main(*sys.argv[1:])

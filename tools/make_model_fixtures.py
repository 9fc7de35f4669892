"""Writes the model files that later releases must go on loading, with the actions that they must give.

Run it for a new format version or a new algorithm. It never replaces a file that exists.
"""

import json
from collections.abc import Callable
from pathlib import Path

import pearl_zoo as pz
from pearl_zoo.storage.model_file import FORMAT_VERSION
from pearl_zoo.storage.values import to_data

# A released folder is never touched, so what has come since goes beside it.
FOLDER = Path(__file__).parents[1] / "tests" / "fixtures" / "models" / f"v{FORMAT_VERSION}-additions"
TINY = {"policy_kwargs": {"net_arch": [8]}, "seed": 0, "normalize_observations": True}
REPLAY = {"buffer_size": 64, "learning_starts": 16, "batch_size": 8, **TINY}
LINEAR = {"policy_kwargs": {"net_arch": []}, "seed": 0}
NOISE = {"type": "ornstein-uhlenbeck", "sigma": 0.2}


def with_options(**options: object) -> dict[str, object]:
    return {**TINY, "policy_kwargs": {"net_arch": [8], **options}}


AGENTS: dict[str, Callable[[], pz.Agent]] = {
    "ppo": lambda: pz.PPO("MlpPolicy", "Pendulum-v1", n_steps=32, use_sde=True, learning_rate="lin_1e-2", **TINY),
    "a2c": lambda: pz.A2C("MlpPolicy", "CartPole-v1", normalize_rewards=True, frame_stack=2, **TINY),
    "dqn": lambda: pz.DQN("MlpPolicy", "CartPole-v1", dueling=True, prioritized_replay=True, **REPLAY),
    "dynaq": lambda: pz.DynaQ("MlpPolicy", "CartPole-v1", model_arch=[8], planning_starts=1, **REPLAY),
    "ddpg": lambda: pz.DDPG("MlpPolicy", "Pendulum-v1", action_noise=NOISE, **REPLAY),
    "td3": lambda: pz.TD3("MlpPolicy", "Pendulum-v1", env_kwargs={"g": 5.0}, **REPLAY),
    "sac": lambda: pz.SAC("MlpPolicy", "Pendulum-v1", **REPLAY),
    "her": lambda: pz.HER("MultiInputPolicy", "pearl_zoo/BitFlip-v0", env_kwargs={"n_bits": 6}, **REPLAY),
    "es": lambda: pz.ES("MlpPolicy", "Pendulum-v1", population_size=4, **TINY),
    "adames": lambda: pz.AdamES("MlpPolicy", "CartPole-v1", population_size=4, **TINY),
    "ga": lambda: pz.GA("MlpPolicy", "CartPole-v1", population_size=4, **TINY),
    "cemrl": lambda: pz.CEMRL("MlpPolicy", "Pendulum-v1", population_size=2, gradient_steps=4, **REPLAY).learn(1),
    "ppo_lstm": lambda: pz.RecurrentPPO("MlpLstmPolicy", "CartPole-v1", n_steps=32, **with_options(lstm_hidden_size=4)),
    "curious": lambda: pz.DQN(
        "MlpPolicy", "CartPole-v1", curiosity="e3b", **REPLAY | with_options(memory="gru", memory_size=4)
    ),
    "parts": lambda: pz.A2C(
        "MlpPolicy", "pearl_zoo/Dispenser-v0", **with_options(memory="transformer", memory_size=4, memory_window=2)
    ),
    "cmaes": lambda: pz.CMAES("MlpPolicy", "CartPole-v1", restarts=1, **with_options(net_arch=[])),
    "pgpe": lambda: pz.PGPE("MlpPolicy", "CartPole-v1", population_size=4, **TINY),
    "ars": lambda: pz.ARS("LinearPolicy", "Pendulum-v1", n_delta=2, seed=0),
    "mapelites": lambda: pz.MAPElites(
        "MlpPolicy", "CartPole-v1", emitter="cma-mae", population_size=4, measures=["length"], cells=[4], **LINEAR
    ),
    "erl": lambda: pz.ERL("MlpPolicy", "Pendulum-v1", population_size=2, gradient_steps=4, **REPLAY),
    "pbt": lambda: pz.PBT(pz.A2C, "CartPole-v1", population_size=2, perturbation_interval=12, **TINY),
    "ppo_mask": lambda: pz.MaskablePPO("MlpPolicy", "Taxi-v4", n_steps=32, **TINY),
    "trpo": lambda: pz.TRPO("MlpPolicy", "Pendulum-v1", n_steps=32, normalize_values=True, **TINY),
    "qrdqn": lambda: pz.QRDQN("MlpPolicy", "CartPole-v1", **REPLAY | with_options(n_quantiles=4)),
    "tqc": lambda: pz.TQC(
        "MlpPolicy", "Pendulum-v1", **REPLAY | with_options(n_quantiles=4, residual=True, dropout_rate=0.1)
    ),
    "crossq": lambda: pz.CrossQ("MlpPolicy", "Pendulum-v1", **REPLAY),
    "discrete_sac": lambda: pz.SAC("MlpPolicy", "CartPole-v1", **REPLAY),
    "qmix": lambda: pz.MultiAgent(
        pz.QMIX, "pearl_zoo/TwoStep-v0", agent_ids=True, hypernet_size=4, mixer_size=4, **REPLAY
    ),
    "maddpg": lambda: pz.MultiAgent(pz.MADDPG, "pearl_zoo/TwoStep-v0", **REPLAY),
    "function": lambda: pz.AdamES("MlpPolicy", "Sphere", population_size=4, seed=0),
    "team": lambda: pz.MultiAgent(
        pz.PPO, "classic/tictactoe-v3", self_play=True, centralized_critic=True, n_steps=8, **TINY
    ),
}


def main() -> None:
    for name, build in AGENTS.items():
        path = FOLDER / f"{name}.zip"
        if any(FOLDER.parent.glob(f"v{FORMAT_VERSION}*/{name}.zip")):
            continue
        model = build()
        model.learn(50, lambda *_, model=model: model.num_timesteps < 43)  # stops in mid-rollout
        model.save(path, include_replay=True)
        model.observation_space.seed(1)  # 0 would draw a board without a legal move
        observations = [model.observation_space.sample() for _ in range(12)]
        actions = [model.predict(observation, None, True, deterministic=True)[0] for observation in observations]
        record = {"num_timesteps": model.num_timesteps, "observations": observations, "actions": actions}
        path.with_suffix(".json").write_text(json.dumps(to_data(record)) + "\n")
        print(f"Wrote {path}")


if __name__ == "__main__":
    main()

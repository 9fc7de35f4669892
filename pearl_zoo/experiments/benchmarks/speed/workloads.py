"""The jobs of the speed benchmark, and who does each. This is data: `--help` reads it."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

OURS, ONE_PROCESS = "pearl_zoo", "pearl_zoo, one worker"
BARE, BARE_PAIR, BARE_POOL = "bare", "bare, two processes", "bare EnvPool"
# The package that each peer needs, and the extra that brings it.
PEERS = {
    "SB3": ("stable_baselines3", "benchmark"),
    "ARS": ("sb3_contrib", "benchmark"),
    "sb3-contrib": ("sb3_contrib", "benchmark"),
    "SBX": ("sbx", "peers"),
    "EvoTorch": ("evotorch", "peers"),
    "RLtools": ("rltools", "peers"),
    BARE_POOL: ("envpool", "peers"),
}


@dataclass(frozen=True)
class Workload:
    """One job. Settings that are left out have SB3's default on every side."""

    description: str
    algo: str
    env: str
    warm_up_steps: int
    steps: int
    rivals: tuple[str, ...] = ("SB3", "SBX")
    n_envs: int = 1
    settings: dict[str, Any] = field(default_factory=dict)
    policy: str = "MlpPolicy"
    is_normalized: bool = False  # observations and rewards
    is_atari: bool = False  # with the usual preprocessing, and four frames
    precision: str = "float32"  # ours
    n_workers: int | None = None
    device: str = "cpu"
    on_envpool: bool = False
    predict_only: bool = False
    on_compiled_env: bool = False  # whether we, and not the rivals, step the compiled version of `env`
    unit_actions: bool = False  # whether all sides get the environment with its actions rescaled to [-1, 1]
    until_score: float | None = None  # time the way to this score, from the call of `learn`, in place of steps
    extras: dict[str, str] = field(default_factory=dict)  # package -> the extra that brings it

    def variant(self, description: str, **changes: Any) -> Self:
        return replace(self, description=description, **changes)


def _members(count: int, width: int, activation: str = "Tanh") -> dict[str, Any]:
    return {"population_size": count, "policy_kwargs": {"net_arch": [width, width], "activation_fn": activation}}


_CONTRIB = ("sb3-contrib",)
_MUJOCO = {"mujoco": "mujoco"}
# Those of RLtools' own Pendulum benchmark.
_SMALL = {"learning_rate": 1e-3, "policy_kwargs": {"net_arch": [64, 64], "activation_fn": "ReLU"}}
_RLTOOLS_PPO = {**_SMALL, "n_steps": 1024, "batch_size": 256, "n_epochs": 2, "gamma": 0.9}
_RLTOOLS_SAC = {**_SMALL, "batch_size": 100, "buffer_size": 10_000, "ent_coef": "auto_0.5"}
# The RL Baselines3 Zoo's, and ours.
_TUNED_CARTPOLE = {"n_steps": 32, "batch_size": 256, "n_epochs": 20, "gamma": 0.98, "gae_lambda": 0.8}
_TUNED_CARTPOLE |= {"learning_rate": "lin_1e-3", "clip_range": "lin_0.2"}  # type: ignore[dict-item]
_SMALL_LSTM = {"lstm_hidden_size": 64, "net_arch": [64], "activation_fn": "ReLU", "ortho_init": False}
_ATARI: dict[str, Any] = {"rivals": ("SB3",), "policy": "CnnPolicy", "is_atari": True, "extras": {"ale_py": "atari"}}
_ATARI_PPO = {
    "n_steps": 128,
    "n_epochs": 4,
    "batch_size": 256,
    "learning_rate": 2.5e-4,
    "clip_range": 0.1,
    "ent_coef": 0.01,
}
_ATARI_DQN = {
    "buffer_size": 100_000,
    "target_update_interval": 1000,
    "exploration_initial_eps": 0.01,
    "exploration_final_eps": 0.01,
}
_CARTPOLE, _PENDULUM, _PONG = "CartPole-v1", "Pendulum-v1", "PongNoFrameskip-v4"

# The workloads of which others are variants.
_PPO = Workload("PPO on CartPole-v1, defaults", "PPO", _CARTPOLE, 2048, 12_288)
_SAC = Workload("SAC on Pendulum-v1, defaults", "SAC", _PENDULUM, 140, 400)
_PPO_PONG = Workload(
    "PPO on Pong, the RL Zoo's settings", "PPO", _PONG, 1024, 2048, n_envs=8, settings=_ATARI_PPO, **_ATARI
)
_PPO_PENDULUM = Workload(
    "PPO on Pendulum-v1, RLtools' settings: 4 environments, batch 256, 2 epochs",
    "PPO",
    _PENDULUM,
    4096,
    122_880,
    ("RLtools",),
    n_envs=4,
    settings=_RLTOOLS_PPO,
    unit_actions=True,
)
_ADAMES = Workload(
    "AdamES on Pendulum-v1, 128 members of 32x32",
    "AdamES",
    _PENDULUM,
    25_600,
    76_800,
    (BARE, "EvoTorch"),
    settings=_members(128, 32),
)
_COMPILED_PPO = _PPO.variant("As ppo, with our compiled CartPole", rivals=("SB3",), on_compiled_env=True)
_COMPILED_ADAMES = _ADAMES.variant(
    "AdamES on our compiled Pendulum, 64 members of 32x32",
    steps=256_000,
    rivals=(BARE, BARE_POOL),
    settings=_members(64, 32),
    on_compiled_env=True,
)

WORKLOADS = {
    "ppo": _PPO,
    "ppo-8-envs": _PPO.variant(
        "PPO on CartPole-v1, 8 environments, n_steps 32, batch 256, 20 epochs",
        warm_up_steps=512,
        steps=10_240,
        n_envs=8,
        settings={"n_steps": 32, "batch_size": 256, "n_epochs": 20},
    ),
    "ppo-mujoco": Workload("PPO on HalfCheetah-v5, defaults", "PPO", "HalfCheetah-v5", 2048, 4096, extras=_MUJOCO),
    "ppo-lstm": Workload(
        "RecurrentPPO on CartPole without velocities, the RL Zoo's settings",
        "RecurrentPPO",
        "pearl_zoo/CartPoleNoVel-v1",
        512,
        3072,
        _CONTRIB,
        n_envs=8,
        settings=_TUNED_CARTPOLE | {"policy_kwargs": _SMALL_LSTM},
        policy="MlpLstmPolicy",
        is_normalized=True,
    ),
    "dqn": Workload("DQN on CartPole-v1, defaults", "DQN", _CARTPOLE, 200, 10_000),
    "ppo-mask": Workload("MaskablePPO on CartPole-v1, defaults", "MaskablePPO", _CARTPOLE, 2048, 6144, _CONTRIB),
    "trpo": Workload("TRPO on CartPole-v1, defaults", "TRPO", _CARTPOLE, 2048, 10_240, _CONTRIB),
    "qrdqn": Workload("QRDQN on CartPole-v1, defaults", "QRDQN", _CARTPOLE, 300, 1200, _CONTRIB),
    "tqc": Workload("TQC on Pendulum-v1, defaults", "TQC", _PENDULUM, 140, 200, _CONTRIB),
    "crossq": Workload("CrossQ on Pendulum-v1, defaults", "CrossQ", _PENDULUM, 135, 30, _CONTRIB),
    "ars": Workload(
        "ARS on CartPole-v1, defaults with LinearPolicy", "ARS", _CARTPOLE, 200, 60_000, _CONTRIB, policy="LinearPolicy"
    ),
    "ppo-pong": _PPO_PONG,
    "ppo-pong-bfloat16": _PPO_PONG.variant(
        "The same with our convolutions in bfloat16, which is other arithmetic", precision="bfloat16"
    ),
    "dqn-pong": Workload(
        "DQN on Pong, the RL Zoo's settings, past the warm-up", "DQN", _PONG, 200, 800, settings=_ATARI_DQN, **_ATARI
    ),
    "sac": _SAC,
    "sac-small": _SAC.variant(
        "SAC on Pendulum-v1, RLtools' settings: 64x64, batch 100",
        warm_up_steps=200,
        steps=10_000,
        rivals=("RLtools",),
        settings=_RLTOOLS_SAC,
        unit_actions=True,
    ),
    "ppo-pendulum": _PPO_PENDULUM,
    "sac-gpu": _SAC.variant("The same on a CUDA GPU", steps=2000, rivals=("SB3",), device="cuda"),
    "predict": Workload(
        "PPO's predict on one CartPole-v1 observation", "PPO", _CARTPOLE, 100, 15_000, ("SB3",), predict_only=True
    ),
    "adames": _ADAMES,
    "adames-envpool": _ADAMES.variant(
        "The same on EnvPool's Pendulum", steps=768_000, rivals=(BARE,), on_envpool=True, extras={"envpool": "peers"}
    ),
    "adames-workers": Workload(
        "AdamES on Swimmer-v5, 32 members of 32x32, two workers",
        "AdamES",
        "Swimmer-v5",
        1,
        64_000,
        (ONE_PROCESS, BARE, BARE_PAIR, "EvoTorch"),
        settings=_members(32, 32),
        n_workers=2,
        extras=_MUJOCO,
    ),
    "adames-ars": Workload(
        "AdamES against sb3-contrib's ARS on CartPole-v1, 64 members of 64x64",
        "AdamES",
        _CARTPOLE,
        1,
        60_000,  # about what it takes to solve the task
        ("ARS",),
        settings=_members(64, 64, "ReLU"),
    ),
    "twin-ppo": _COMPILED_PPO,
    "twin-ppo-pendulum": _PPO_PENDULUM.variant(
        "As ppo-pendulum, with our compiled Pendulum",
        steps=40_960,
        rivals=("SB3",),
        unit_actions=False,
        on_compiled_env=True,
    ),
    "twin-adames": _COMPILED_ADAMES,
    "twin-adames-threads": _COMPILED_ADAMES.variant(
        "The same in two threads", steps=2_560_000, rivals=(ONE_PROCESS,), n_workers=2
    ),
    "twin-solve": _COMPILED_PPO.variant(
        "PPO with tuned settings until it scores 475 on CartPole-v1, with our compiled CartPole",
        warm_up_steps=0,
        steps=100_000,
        n_envs=8,
        settings=_TUNED_CARTPOLE,
        until_score=475,
    ),
}

"""The jobs of the speed benchmark, and who does each. This is data: `--help` reads it."""

from dataclasses import dataclass, field
from typing import Any

OURS, ONE_PROCESS = "pearl_zoo", "pearl_zoo, one process"
BARE, BARE_PAIR = "bare", "bare, two processes"
# The package that each peer needs, and the extra that brings it.
PEERS = {
    "SB3": ("stable_baselines3", "benchmark"),
    "ARS": ("sb3_contrib", "benchmark"),
    "SBX": ("sbx", "peers"),
    "EvoTorch": ("evotorch", "peers"),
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
    n_workers: int | None = None
    device: str = "cpu"
    on_envpool: bool = False
    predict_only: bool = False
    extras: dict[str, str] = field(default_factory=dict)  # package -> the extra that brings it


def _members(count: int, width: int, activation: str = "Tanh") -> dict[str, Any]:
    return {"population_size": count, "policy_kwargs": {"net_arch": [width, width], "activation_fn": activation}}


_MUJOCO = {"mujoco": "mujoco"}
WORKLOADS = {
    "ppo": Workload("PPO on CartPole-v1, defaults", "PPO", "CartPole-v1", 2048, 6144),
    "ppo-8-envs": Workload(
        "PPO on CartPole-v1, 8 environments, n_steps 32, batch 256, 20 epochs",
        "PPO",
        "CartPole-v1",
        512,
        10_240,
        n_envs=8,
        settings={"n_steps": 32, "batch_size": 256, "n_epochs": 20},
    ),
    "ppo-mujoco": Workload("PPO on HalfCheetah-v5, defaults", "PPO", "HalfCheetah-v5", 2048, 4096, extras=_MUJOCO),
    "dqn": Workload("DQN on CartPole-v1, defaults", "DQN", "CartPole-v1", 200, 6000),
    "sac": Workload("SAC on Pendulum-v1, defaults", "SAC", "Pendulum-v1", 110, 300),
    "sac-gpu": Workload("The same on a CUDA GPU", "SAC", "Pendulum-v1", 110, 2000, ("SB3",), device="cuda"),
    "predict": Workload(
        "PPO's predict on one CartPole-v1 observation", "PPO", "CartPole-v1", 100, 15_000, ("SB3",), predict_only=True
    ),
    "adames": Workload(
        "AdamES on Pendulum-v1, 128 members of 32x32",
        "AdamES",
        "Pendulum-v1",
        25_600,
        76_800,
        (BARE, "EvoTorch"),
        settings=_members(128, 32),
    ),
    "adames-envpool": Workload(
        "The same on EnvPool's Pendulum",
        "AdamES",
        "Pendulum-v1",
        25_600,
        768_000,
        (BARE,),
        settings=_members(128, 32),
        on_envpool=True,
        extras={"envpool": "peers"},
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
        "CartPole-v1",
        1,
        60_000,  # about what it takes to solve the task
        ("ARS",),
        settings=_members(64, 64, "ReLU"),
    ),
}

"""Deep deterministic policy gradient (Lillicrap et al., 2016, arXiv:1509.02971), with SB3's defaults."""

from typing import Any, ClassVar

from pearl_zoo._signatures import DDPGSignature
from pearl_zoo.algorithms.td3 import TD3, NoisyActorSettings


class DDPGSettings(NoisyActorSettings):
    policy_defaults: ClassVar[dict[str, Any]] = {**NoisyActorSettings.policy_defaults, "n_critics": 1}

    # Constants here, and settings of TD3.
    policy_delay: ClassVar[int] = 1
    target_policy_noise: ClassVar[float] = 0.0
    target_noise_clip: ClassVar[float] = 0.0


class DDPG(DDPGSignature, TD3):
    """TD3 without its three remedies: one critic, an actor step for every critic step, and no target smoothing."""

    Settings: ClassVar = DDPGSettings
    algorithm_name = "ddpg"

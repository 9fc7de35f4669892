"""PPO with a recurrent (LSTM) policy, with sb3-contrib's name and defaults."""

from typing import Any, ClassVar

from pearl_zoo._signatures import RecurrentPPOSignature
from pearl_zoo.algorithms.ppo import PPO, PPOSettings
from pearl_zoo.settings.base import with_default


class RecurrentPPOSettings(PPOSettings):
    policy_defaults: ClassVar[dict[str, Any]] = {
        **PPOSettings.policy_defaults,
        "memory": "lstm",
        "lstm_hidden_size": 256,
    }

    n_steps: int = with_default(128)
    batch_size: int = with_default(128)


class RecurrentPPO(RecurrentPPOSignature, PPO):
    """PPO with one LSTM in the actor and another in the critic, for partially observable tasks.

    The rollout also stores the hidden states. A minibatch consists of sequences of consecutive steps. Each sequence
    starts from its stored hidden state, and the gradient is backpropagated through time within the sequence.

    When you call `predict`, pass it the hidden state that the previous call returned.
    """

    Settings: ClassVar = RecurrentPPOSettings
    algorithm_name = "ppo_lstm"

"""PPO with an LSTM, under sb3-contrib's name and with its defaults."""

from typing import Any, ClassVar

from pearl_zoo._signatures import RecurrentPPOSignature
from pearl_zoo.algorithms.ppo import PPO, PPOSettings
from pearl_zoo.settings import setting


class RecurrentPPOSettings(PPOSettings):
    policy_defaults: ClassVar[dict[str, Any]] = {
        **PPOSettings.policy_defaults,
        "memory": "lstm",
        "lstm_hidden_size": 256,
    }

    n_steps: int = setting(128, "Steps of each environment between two updates.", ge=1)
    batch_size: int = setting(128, "Transitions in a minibatch.", ge=1)


class RecurrentPPO(RecurrentPPOSignature, PPO):
    """PPO with an LSTM in the actor and another in the critic. Give `predict` the state that it returned last.

    The rollout also stores the LSTMs' states. Minibatches hold sequences of consecutive steps, each of which starts
    from its stored state, and the gradient is backpropagated through time within each sequence.
    """

    Settings: ClassVar = RecurrentPPOSettings
    algorithm_name = "ppo_lstm"

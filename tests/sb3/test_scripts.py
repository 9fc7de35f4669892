"""What scripts and libraries for SB3 and sb3-contrib expect of a model."""

import gymnasium as gym
import numpy as np
import pytest
import sb3_contrib
import stable_baselines3 as sb3
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from sb3_contrib.common.recurrent.type_aliases import RNNStates
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.distributions import SquashedDiagGaussianDistribution
from stable_baselines3.common.logger import TensorBoardOutputFormat
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from stable_baselines3.common.policies import ActorCriticPolicy, BasePolicy
from stable_baselines3.sac.policies import SACPolicy
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from toy_agents import Sampler, shake
from toy_envs import same, tiny, weights

import pearl_zoo
from pearl_zoo import PPO, MaskablePPO, RecurrentPPO
from pearl_zoo.envs.wrappers import ActionMasker
from pearl_zoo.errors import UsageError

pytestmark = pytest.mark.filterwarnings("error::pearl_zoo.PearlWarning")
SHORT = {"n_steps": 16, "batch_size": 16, "n_epochs": 1, "seed": 0}


def test_agents_are_instances_of_sb3s_abstract_classes():
    kinds = BaseAlgorithm, OnPolicyAlgorithm, OffPolicyAlgorithm
    for name, expected in {"PPO": [1, 1, 0], "DQN": [1, 0, 1], "ARS": [1, 0, 0]}.items():
        model = tiny(name)
        assert [isinstance(model, kind) for kind in kinds] == expected
        assert isinstance(model.policy, BasePolicy)
        assert isinstance(model.policy, ActorCriticPolicy) == (name == "PPO")
        assert not isinstance(model.policy, SACPolicy)


def test_sacs_policy_gives_log_probabilities_as_imitations_airl_asks_for_them():
    policy, observations = tiny("SAC").policy, torch.linspace(-1, 1, 12).reshape(4, 3)
    assert isinstance(policy, SACPolicy)
    actions, expected = policy.actor.action_log_prob(observations)
    mean, log_std, _ = policy.actor.get_action_dist_params(observations)
    assert isinstance(policy.actor.action_dist, SquashedDiagGaussianDistribution)
    log_probs = policy.actor.action_dist.proba_distribution(mean, log_std).log_prob(actions)
    torch.testing.assert_close(log_probs, expected, atol=1e-3, rtol=0)


@pytest.mark.parametrize("name", ["A2C", "DQN"])
def test_every_info_says_whether_the_time_limit_was_reached(name):
    seen = []
    model = tiny(name, "CartPole-v1", max_episode_steps=3, n_envs=1)
    model.learn(6, lambda step, _: seen.append(step["infos"][0]["TimeLimit.truncated"]))
    assert seen[:6] == [False, False, True] * 2
    model.get_env().reset()
    assert model.get_env().step([0])[3][0]["TimeLimit.truncated"] is False


def test_keywords_that_were_not_given_are_empty_dicts():
    ppo, dqn = PPO("MlpPolicy", "CartPole-v1"), pearl_zoo.DQN("MlpPolicy", "CartPole-v1", buffer_size=9)
    assert [ppo.policy_kwargs, ppo.rollout_buffer_kwargs, dqn.policy_kwargs, dqn.replay_buffer_kwargs] == [{}] * 4


@pytest.mark.parametrize(
    "options",
    [
        {"n_lstm_layers": 2},
        {"enable_critic_lstm": False},
        {"enable_critic_lstm": False, "shared_lstm": True},
    ],
)
def test_a_recurrent_policy_has_sb3_contribs_methods(options):
    model = RecurrentPPO("MlpLstmPolicy", "Pendulum-v1", policy_kwargs={"lstm_hidden_size": 4, **options})
    shake(model.policy, 0.3)
    observations, actions, starts = torch.randn(6, 3), torch.randn(6, 1), torch.tensor([0.0, 0, 1, 1, 0, 0])
    actor, critic = (tuple(torch.randn(2, options.get("n_lstm_layers", 1), 2, 4)) for _ in range(2))

    def results(policy):
        distribution, states = policy.get_distribution(observations, actor, starts)
        return [
            (distribution.log_prob(actions), states),
            policy.predict_values(observations, critic, starts),
            policy.evaluate_actions(observations, actions, RNNStates(actor, critic), starts),
            policy(observations, RNNStates(actor, critic), starts, True),
            policy._predict(observations, actor, starts, deterministic=True),
            policy.lstm_actor(observations.view(3, 2, 3), actor),
            policy.extract_features(observations),
            (policy.lstm_hidden_state_shape, policy.lstm_critic is None, policy.features_dim),
        ]

    torch.testing.assert_close(results(model.policy), results(model.to_sb3().policy), atol=1e-4, rtol=1e-4)
    assert set(model.policy.lstm_actor.parameters()) < set(model.policy.parameters())


def test_sb3_contrib_opens_a_recurrent_policy():
    model = RecurrentPPO("MlpLstmPolicy", "Pendulum-v1")
    model.policy.save("policy")
    theirs, observation = RecurrentActorCriticPolicy.load("policy"), np.ones(3, np.float32)
    ours = model.predict(observation, deterministic=True)
    torch.testing.assert_close(theirs.predict(observation, deterministic=True), ours)


class Narrow(MaskableActorCriticPolicy):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs, net_arch=[5])


class OnlyOdd(Sampler):
    def __init__(self):
        super().__init__(action_space=gym.spaces.Discrete(4))

    def legal(self):
        return np.arange(4) % 2 == 1

    def legal_in(self, env):
        return env.unwrapped.legal()

    def step(self, action):
        assert action % 2
        return super().step(action)


def test_a_subclass_of_the_maskable_policy_trains_and_obeys_masks():
    env = ActionMasker(OnlyOdd(), "legal")
    model = MaskablePPO(Narrow, env, **SHORT)
    before = weights(model)
    model.learn(32).save("ours")
    assert not same(before, weights(model))
    assert model.policy.action_net.in_features == 5
    assert model.logger.name_to_value["train/approx_kl"] < 1e-6  # the update sees the masks that acting saw
    sb3_contrib.MaskablePPO(Narrow, env).save("theirs")
    for loaded in (pearl_zoo.load("ours"), pearl_zoo.load("theirs")):
        assert type(loaded) is MaskablePPO
        assert loaded.predict(env.reset()[0], action_masks=[False, False, True, False])[0] == 2


def test_action_masker_takes_the_name_of_a_method():
    for name in ("legal", "legal_in"):
        assert ActionMasker(gym.Wrapper(OnlyOdd()), name).action_masks().tolist() == [False, True, False, True]
    with pytest.raises(UsageError, match="no method 'action_space'"):
        ActionMasker(OnlyOdd(), "action_space")


@pytest.mark.parametrize(
    ("name", "part"), [("PPO", "policy"), ("PPO", "rollout_buffer"), ("SAC", "policy"), ("DQN", "replay_buffer")]
)
def test_a_part_of_sb3s_is_refused_with_nothing_changed(name, part):
    model = tiny(name, engine="eager")
    own, theirs = getattr(model, part), getattr(sb3, name)("MlpPolicy", model.recipe.id)
    with pytest.raises(UsageError, match="unchanged"):
        setattr(model, part, getattr(theirs, part))
    assert getattr(model, part) is own
    model.learn(8)


def test_the_rollout_buffer_can_be_reset():
    class Resets(PPO):
        def train(self):
            sizes.append(self.rollout_buffer.size())
            self.rollout_buffer.reset()
            sizes.append(self.rollout_buffer.size())

    sizes, model = [], Resets("MlpPolicy", "CartPole-v1", **SHORT)
    model.rollout_buffer.reset()
    model.learn(32)
    assert sizes == [16, 0, 16, 0]


def test_a_callback_finds_tensorboards_writer_by_sb3s_class():
    class Writes(BaseCallback):
        def _on_training_start(self):
            output = next(each for each in self.logger.output_formats if isinstance(each, TensorBoardOutputFormat))
            output.writer.add_scalar("own", 7, 0)

        def _on_step(self):
            return True

    PPO("MlpPolicy", "CartPole-v1", tensorboard_log="logs", **SHORT).learn(16, Writes())
    events = EventAccumulator("logs/PPO_1").Reload()
    assert events.Scalars("own")[0].value == 7
    assert events.Scalars("time/fps")

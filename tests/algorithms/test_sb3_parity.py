"""From the same weights and data, our updates are Stable-Baselines3's."""

import inspect

import gymnasium as gym
import numpy as np
import pytest
import stable_baselines3 as sb3
import torch
from gymnasium import spaces
from same_data import BATCH, share_a_batch, share_a_rollout, train_both
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from toy_envs import Drift

import pearl_zoo
from pearl_zoo.spaces.normalize import Normalizer, RewardScaler

BOX, DISCRETE = spaces.Box(-2.0, 2.0, (2,)), spaces.Discrete(3)


def pair(name, action_space, n_envs=1, options=(), **settings):
    """Both libraries' agents with SB3's weights, and each parameter beside its twin."""
    settings = {"seed": 0, "device": "cpu", **settings}
    arch = {"net_arch": [16, 12], **dict(options)}
    theirs = getattr(sb3, name)(
        "MlpPolicy", DummyVecEnv([lambda: Drift(action_space)] * n_envs), policy_kwargs=dict(arch), **settings
    )
    theirs.set_logger(Logger(None, []))
    ours = getattr(pearl_zoo, name)(
        "MlpPolicy", lambda: Drift(action_space), n_envs=n_envs, policy_kwargs=arch, **settings
    )
    twins = list(twin_parameters(name, ours.policy, theirs.policy))
    assert len(twins) == len([key for key, _ in ours.policy.named_parameters() if key != "log_ent_coef"])
    with torch.no_grad():
        for mine, other in twins:
            other.add_(0.05 * torch.randn_like(other))  # so that targets differ from their sources
            mine.copy_(other)
    return ours, theirs, twins


def twin_parameters(name, ours, theirs):
    actor = ours.actor
    if name in ("PPO", "A2C"):
        modules = [
            (actor.torso, theirs.mlp_extractor.policy_net),
            (actor.head, theirs.action_net),
            (ours.critic.torso, theirs.mlp_extractor.value_net),
            (ours.critic.head, theirs.value_net),
        ]
        if hasattr(actor, "log_std"):
            yield actor.log_std, theirs.log_std
    elif name == "DQN":
        modules = [(actor, theirs.q_net), (ours.actor_target, theirs.q_net_target)]
    else:
        modules = [(ours.critic, theirs.critic), (ours.critic_target, theirs.critic_target)]
        if name != "SAC":
            modules += [(actor, theirs.actor), (ours.actor_target, theirs.actor_target)]
        else:
            modules += [(actor.torso, theirs.actor.latent_pi), (actor.head, theirs.actor.mu)]
            if actor.use_sde:
                yield actor.log_std, theirs.actor.log_std
            else:
                modules.append((actor.log_std_head, theirs.actor.log_std))
    for mine, other in modules:
        yield from zip(mine.parameters(), other.parameters(), strict=True)


def flat(parameters):
    return torch.cat([parameter.detach().flatten() for parameter in parameters]).numpy()


def assert_same_move(twins, before):
    mine, other = (flat(side) for side in zip(*twins, strict=True))
    assert np.abs(other - before).max() > 5e-4
    np.testing.assert_allclose(mine, other, rtol=0, atol=5e-6)


@pytest.mark.parametrize(
    ("name", "action_space", "settings"),
    [
        ("PPO", DISCRETE, {}),
        ("PPO", BOX, {"ent_coef": 0.02}),
        ("PPO", BOX, {"use_sde": True, "ent_coef": 0.02}),
        ("PPO", BOX, {"use_sde": True, "options": {"use_expln": True}}),
        ("PPO", BOX, {"clip_range_vf": 0.01, "normalize_advantage": False}),
        ("PPO", DISCRETE, {"target_kl": 1e-4}),
        ("PPO", spaces.MultiDiscrete([2, 3]), {"ent_coef": 0.02}),
        ("PPO", spaces.MultiBinary(3), {"ent_coef": 0.02}),
        ("A2C", DISCRETE, {"ent_coef": 0.02}),
        ("A2C", BOX, {"normalize_advantage": True, "gae_lambda": 0.9}),
        ("A2C", BOX, {"use_rms_prop": False}),
    ],
    ids=str,
)
def test_an_on_policy_update(name, action_space, settings):
    # One minibatch, so that the order does not matter, and enough epochs for the clipping to bite.
    ppo = {"batch_size": 64, "n_epochs": 6, "clip_range": 0.02, "learning_rate": 3e-3} if name == "PPO" else {}
    ours, theirs, twins = pair(name, action_space, n_envs=2, n_steps=32, **ppo, **settings)
    share_a_rollout(ours, theirs)
    before = flat(other for _, other in twins)
    metrics = ours.update()
    theirs.train()

    assert_same_move(twins, before)
    logged = theirs.logger.name_to_value
    assert metrics["Loss/critic_loss"] == pytest.approx(logged["train/value_loss"], rel=1e-4)
    assert metrics["Metrics/entropy"] == pytest.approx(-logged["train/entropy_loss"], rel=1e-4)
    actor_loss = logged["train/policy_gradient_loss" if ppo else "train/policy_loss"]
    assert metrics["Loss/actor_loss"] == pytest.approx(actor_loss, rel=1e-4, abs=1e-6)
    if ppo and "target_kl" not in settings:
        assert metrics["train/clip_fraction"] == pytest.approx(logged["train/clip_fraction"])
        assert metrics["train/clip_fraction"] > 0


def test_gae_with_time_limits():
    ours, theirs, _ = pair("PPO", BOX, n_envs=3, n_steps=64, gamma=0.9, gae_lambda=0.8)
    steps = share_a_rollout(ours, theirs)
    assert any(step.truncated.any() for step in steps)
    assert any(step.terminated.any() for step in steps)
    rollout = ours.rollout_buffer.take(192, ours.predict_values, ours.features, 0.9, 0.8)
    for column in ("values", "advantages", "returns"):
        np.testing.assert_allclose(rollout[column], getattr(theirs.rollout_buffer, column).ravel(), atol=1e-5)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("DQN", {}),
        ("DQN", {"max_grad_norm": 0.01}),
        ("TD3", {"target_policy_noise": 0.6}),
        ("DDPG", {}),
        ("SAC", {}),
        ("SAC", {"ent_coef": 0.3, "target_update_interval": 2}),
        ("SAC", {"ent_coef": "auto_0.1", "target_entropy": 5.0}),
    ],
    ids=str,
)
def test_off_policy_updates(name, settings):
    common = {"buffer_size": 100, "batch_size": BATCH, "learning_rate": 1e-3, "gamma": 0.9, "tau": 0.3}
    ours, theirs, twins = pair(name, DISCRETE if name == "DQN" else BOX, **common, **settings)
    share_a_batch(ours, theirs)
    before = flat(other for _, other in twins)
    metrics, logged = train_both(ours, theirs, steps=4)

    assert_same_move(twins, before)
    assert metrics["Loss/critic_loss"] == pytest.approx(logged.get("train/critic_loss", logged["train/loss"]), rel=1e-5)
    if name != "DQN":
        assert metrics["Loss/actor_loss"] == pytest.approx(logged["train/actor_loss"], rel=1e-4)
    if name == "SAC":
        assert metrics["train/ent_coef"] == pytest.approx(logged["train/ent_coef"], rel=1e-6)


@pytest.mark.parametrize("options", [{}, {"use_expln": True, "log_std_init": 0.0}], ids=str)
def test_sac_with_gsde(options):
    settings = {"use_sde": True, "buffer_size": 100, "batch_size": BATCH, "learning_rate": 1e-3}
    ours, theirs, twins = pair("SAC", BOX, options=options, **settings)
    share_a_batch(ours, theirs)
    before = flat(other for _, other in twins)
    metrics, logged = train_both(ours, theirs, steps=1)
    assert_same_move(twins, before)
    for loss in ("actor_loss", "critic_loss"):
        assert metrics[f"Loss/{loss}"] == pytest.approx(logged[f"train/{loss}"], rel=1e-4)


@pytest.mark.parametrize("name", ["PPO", "A2C", "DQN", "DDPG", "TD3", "SAC"])
def test_defaults_and_default_networks(name):
    env = gym.make("CartPole-v1" if name == "DQN" else "Pendulum-v1")
    ours, theirs = getattr(pearl_zoo, name)("MlpPolicy", env), getattr(sb3, name)("MlpPolicy", env)
    for key, argument in list(inspect.signature(type(theirs)).parameters.items())[2:]:
        if key in ours.Settings.unsupported:
            assert argument.default == ours.Settings.unsupported[key][0]
        elif not key.startswith("_"):
            assert getattr(ours.settings, key) == argument.default, key
    for mine, other in twin_parameters(name, ours.policy, theirs.policy):
        assert mine.shape == other.shape
        if mine.numel() >= 128:  # the same kind of initialisation
            assert mine.detach().std() == pytest.approx(other.detach().std(), rel=0.25)

    def activations(policy):
        return {type(module) for module in policy.modules()} & {torch.nn.ReLU, torch.nn.Tanh}

    assert activations(ours.policy) == activations(theirs.policy) - ({torch.nn.Tanh} if name in "DDPG TD3" else set())


@pytest.mark.parametrize("method", ["learn", "predict", "load", "set_env", "set_parameters"])
def test_methods_take_sb3s_arguments_in_its_order(method):
    theirs = [key for key in inspect.signature(getattr(sb3.PPO, method)).parameters if key != "kwargs"]
    assert list(inspect.signature(getattr(pearl_zoo.PPO, method)).parameters)[: len(theirs)] == theirs


def test_normalisers_follow_vec_normalize():
    env = VecNormalize(DummyVecEnv([lambda: Drift(offset=50.0)] * 3), gamma=0.9)
    normalizer, scaler = Normalizer(np.ones(3, bool)), RewardScaler(3)
    env.seed(0)
    env.reset()
    normalizer.update(env.get_original_obs())
    for _ in range(40):
        seen, rewards, dones, _ = env.step(np.ones((3, 2)))
        normalizer.update(env.get_original_obs())
        scaler.observe(np.arange(3), env.get_original_reward()[None], dones[None], 0.9)
        np.testing.assert_allclose(normalizer(env.get_original_obs()), seen, atol=1e-4)
        np.testing.assert_allclose(scaler(env.get_original_reward()), rewards, rtol=1e-5)

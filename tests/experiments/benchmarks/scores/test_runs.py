"""One rule for both libraries, and SB3 built as its own zoo builds it."""

import dataclasses

import gymnasium
import numpy as np
import pytest
import torch
from stable_baselines3.common.noise import OrnsteinUhlenbeckActionNoise
from stable_baselines3.common.sb2_compat.rmsprop_tf_like import RMSpropTFLike

from pearl_zoo.errors import UsageError
from pearl_zoo.experiments.benchmarks.scores import run
from pearl_zoo.experiments.benchmarks.scores.learners import OurLearner, SB3Learner
from pearl_zoo.experiments.benchmarks.scores.plan import BenchmarkPlan, choose_pairs, choose_thresholds
from pearl_zoo.experiments.benchmarks.scores.results import OURS, SB3, RunSpec

TINY_PPO = {"policy": "MlpPolicy", "n_envs": 4, "n_steps": 64, "batch_size": 256, "n_epochs": 2, "learning_rate": 0.03}
LEARNERS = {
    OURS: (OurLearner, {**TINY_PPO, "normalize_observations": True}),
    SB3: (SB3Learner, {**TINY_PPO, "normalize": True}),
}


def sb3_job(folder, algo, env, text):
    (folder / f"{algo}.yml").write_text(text)
    return BenchmarkPlan([(algo, env)], [0], 1.0, 2, folder, folder).specs()[1]


def test_sb3_gets_its_normaliser_environments_schedules_and_networks(tmp_path):
    text = """
    default: {n_timesteps: 1e6, policy: MlpPolicy}
    Pendulum-v0:
      n_timesteps: !!float 3e3
      policy: MlpPolicy
      n_envs: 3
      gamma: 0.8
      learning_rate: lin_4e-3
      normalize: "{'norm_obs': True, 'norm_reward': False}"
      policy_kwargs: "dict(net_arch=dict(pi=[5], vf=[7]), activation_fn=nn.GELU, optimizer_class=RMSpropTFLike)"
    """
    job = sb3_job(tmp_path, "a2c", "Pendulum-v1", text)
    assert (job.entry, job.steps) == ("Pendulum-v0", 3000)
    model = SB3Learner(job).model
    env, actor = model.get_vec_normalize_env(), model.policy.mlp_extractor.policy_net
    assert (env.num_envs, env.gamma, env.norm_obs, env.norm_reward) == (3, 0.8, True, False)
    assert [model.lr_schedule(left) for left in (1, 0.25, -0.25)] == [4e-3, 1e-3, -1e-3]
    assert (actor[0].out_features, type(actor[1]), type(model.policy.optimizer)) == (5, torch.nn.GELU, RMSpropTFLike)


def test_sb3_gets_its_noise_and_training_frequency(tmp_path):
    text = """
    Pendulum-v9: {n_timesteps: 1, policy: MlpPolicy}
    Pendulum-v1: {n_timesteps: 9, policy: MlpPolicy, buffer_size: 10, train_freq: [2, episode],
                  noise_type: ornstein-uhlenbeck, noise_std: 0.5, policy_kwargs: "dict(net_arch=[4])"}
    """
    model = SB3Learner(sb3_job(tmp_path, "td3", "Pendulum-v1", text)).model
    assert (type(model.action_noise), model.action_noise._sigma.tolist()) == (OrnsteinUhlenbeckActionNoise, [0.5])
    assert (model.train_freq.frequency, model.train_freq.unit.value) == (2, "episode")
    assert model.get_vec_normalize_env() is None


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("policy_kwargs: \"open('mark', 'w')\"", "never executed"),
        ("env_wrapper: my.Wrapper", "sets env_wrapper"),
        ("callback: my.Callback", "does not support callback"),
    ],
)
def test_what_sb3_cannot_be_given_is_refused_and_not_dropped(line, message, tmp_path):
    with pytest.raises(UsageError, match=message):
        sb3_job(tmp_path, "ppo", "CartPole-v1", f"default: {{n_timesteps: 9, policy: MlpPolicy, {line}}}")


def test_algorithms_meet_the_environments_that_they_fit():
    pairs = choose_pairs(["DQN", "cem-rl", "dqn"], ["CartPole-v1", "Pendulum-v1"])
    assert pairs == [("dqn", "CartPole-v1"), ("cemrl", "Pendulum-v1")]
    assert choose_thresholds(["Pendulum-v1", "FrozenLake-v1"], None) == {"Pendulum-v1": -180, "FrozenLake-v1": 0.7}
    with pytest.raises(UsageError, match="--pass-mark"):
        choose_thresholds(["Blackjack-v1"], None)


def test_checkpoints_lie_an_eighth_apart():
    assert [run.next_checkpoint(steps) for steps in (0, 499, 500, 4000, 4500, 5061)] == [
        500,
        500,
        1000,
        4500,
        5062,
        5062,
    ]


@pytest.mark.parametrize("library", LEARNERS)
def test_a_checkpoint_scores_what_the_agent_of_that_moment_did(library):
    build, settings = LEARNERS[library]
    job = RunSpec(library, "ppo", "CartPole-v1", 1, 1500, settings, "default", 1.0, 3, 4)
    result = run.measure(job, build(job), clock=float)
    assert result.evaluations.steps == [500, 1000, 1500, 1536]
    assert len(set(result.evaluations.values)) > 1

    def score(seeds):
        returns, env = np.zeros(len(seeds)), gymnasium.make(job.env)
        for at, seed in enumerate(seeds):
            observation, ended = env.reset(seed=seed)[0], [False]
            while not any(ended):
                observation, reward, *ended, _ = env.step(live.act(observation[None], None)[0])
                returns[at] += reward
        return returns.mean()

    def note():
        if (steps := live.model.num_timesteps) in result.evaluations.steps:
            scores[steps] = score(range(800_000_003, 800_000_006)), score(range(700_000_000, 700_000_004))

    live, scores = build(job), {}
    live.learn(job.steps, note, lambda steps: steps + 1)
    note()
    assert result.evaluations.values == pytest.approx(
        [scores[steps][0] for steps in result.evaluations.steps], rel=1e-5
    )
    assert result.best_step == max(scores, key=lambda steps: (scores[steps][0], steps))
    assert result.score == scores[result.best_step][1]


def test_checkpoints_leave_the_native_loop_on():
    job = RunSpec(OURS, "ppo", "CartPole-v1", 1, 8000, LEARNERS[OURS][1], "default", 1.0, 1, 1)
    run.measure(job, learner := OurLearner(job), clock=float)
    assert learner.model.engine_paths["rollout"].startswith("many steps in one call")


def test_evolution_is_checkpointed_between_generations():
    job = RunSpec(OURS, "es", "CartPole-v1", 0, 2000, {"population_size": 16}, "default", 1.0, 1, 1)
    result = run.measure(job, OurLearner(job), clock=float)
    # A budget that ends within a generation is rounded up to the generation's end.
    twin = OurLearner(dataclasses.replace(job, steps=500)).model.learn(500)
    assert result.evaluations.steps[0] == twin.num_timesteps > 500

default:
  policy: auto
  n_timesteps: 100_000
  buffer_size: 300_000
  learning_starts: 1000
  normalize_observations: true
  normalize_rewards: true
  batch_size: 128
  policy_kwargs: {net_arch: [128, 128]}

Pendulum-v1:
  n_timesteps: 20_000
  eval_freq: 2000
  learning_rate: {start: 2e-3, end: 2e-4}
  buffer_size: 20_000
  batch_size: 128
  policy_kwargs: {net_arch: [128, 128]}
  tau: 0.01
  eval_episodes: 20

# Adapted from the RL Baselines3 Zoo's settings.
MountainCarContinuous-v0:
  n_timesteps: 60_000
  eval_freq: 4000
  eval_episodes: 10
  stop_reward: 92
  n_envs: 4
  learning_rate: 1e-3
  buffer_size: 60_000
  learning_starts: 0
  batch_size: 128
  gamma: 0.999
  tau: 0.02
  train_freq: 32
  gradient_steps: 32
  ent_coef: 0.1
  use_sde: true
  normalize_observations: true
  policy_kwargs: {net_arch: [64, 64], log_std_init: -1}

# With less exploration or a larger buffer, some seeds learn to hover and never discover the reward for landing.
LunarLanderContinuous-v3:
  n_timesteps: 400_000
  eval_freq: 20_000
  eval_episodes: 30
  stop_reward: 270
  n_envs: 8
  learning_rate: {start: 1.5e-3, end: 3e-4}
  buffer_size: 50_000
  learning_starts: 3000
  batch_size: 128
  tau: 0.02
  n_steps: 5
  ent_coef: auto_0.2
  gradient_steps: 2
  gamma: 0.99
  target_entropy: 0
  policy_kwargs: {net_arch: [64, 64]}

InvertedPendulum-v5:
  n_timesteps: 30_000
  eval_freq: 2000
  eval_episodes: 10
  stop_reward: 1000
  n_envs: 2
  learning_rate: 2e-3
  buffer_size: 40_000
  learning_starts: 1000
  batch_size: 128
  tau: 0.02
  ent_coef: auto
  policy_kwargs: {net_arch: [64, 64]}

# A stroke is rewarded hundreds of steps later, so each action is repeated for five simulator steps.
# A small replay buffer keeps the data recent.
Swimmer-v5:
  env_wrapper: [pearl_zoo.envs.wrappers.RepeatAction: {num_repeats: 5}]
  n_timesteps: 140_000
  eval_freq: 7000
  eval_episodes: 3
  stop_reward: 347
  n_envs: 4
  learning_rate: 1e-3
  buffer_size: 25_000
  learning_starts: 3000
  batch_size: 128
  gamma: 0.999
  tau: 0.02
  gradient_steps: 2
  n_steps: 6
  ent_coef: auto_0.3
  normalize_observations: true
  policy_kwargs: {net_arch: [64, 64], layer_norm: true}

HalfCheetah-v5:
  compiled: true
  n_timesteps: 1_000_000
  eval_freq: 100_000
  eval_episodes: 3
  n_envs: 4
  buffer_size: 1_000_000
  learning_starts: 10_000
  batch_size: 128
  learning_rate: {start: 1.5e-3, end: 3e-5}
  tau: 0.01
  ent_coef: auto_0.2
  normalize_observations: true
  policy_kwargs: {net_arch: [128, 128]}

# Discrete actions.
CartPole-v1:
  n_timesteps: 100_000
  eval_freq: 2500
  eval_episodes: 32
  stop_reward: 500
  buffer_size: 100_000
  learning_starts: 1000
  batch_size: 64
  train_freq: 4
  gamma: 0.995
  n_steps: 8
  tau: 0.02
  learning_rate: 0.002
  ent_coef: auto_0.5
  normalize_observations: true
  policy_kwargs: {net_arch: [64, 64]}

# The optimal torques are small, so the entropy is kept low.
Reacher-v5:
  n_timesteps: 200_000
  eval_freq: 40_000
  eval_episodes: 500
  n_envs: 4
  learning_rate: lin_1.5e-3
  buffer_size: 200_000
  learning_starts: 2000
  batch_size: 128
  gradient_steps: 4
  gamma: 0.97
  tau: 0.01
  ent_coef: auto_0.02
  target_entropy: -6
  normalize_observations: true
  policy_kwargs: {net_arch: [96, 96, 96]}

InvertedDoublePendulum-v5:
  n_timesteps: 80_000
  eval_freq: 10_000
  eval_episodes: 40
  stop_reward: 9300
  n_envs: 2
  learning_rate: 2e-3
  buffer_size: 80_000
  learning_starts: 1000
  batch_size: 128
  tau: 0.02
  n_steps: 3
  normalize_observations: true
  normalize_rewards: true
  policy_kwargs: {net_arch: [64, 64]}

default:
  policy: auto
  n_timesteps: 100_000
  buffer_size: 100_000
  learning_starts: 1000
  normalize_observations: true
  batch_size: 128
  normalize_rewards: true
  policy_kwargs: {net_arch: [128, 128]}

Pendulum-v1:
  n_timesteps: 20_000
  eval_freq: 2000
  eval_episodes: 100
  stop_reward: -155
  buffer_size: 20_000
  batch_size: 64
  learning_rate: 0.002
  gamma: 0.98
  n_steps: 2
  ent_coef: auto_0.2
  policy_kwargs: {net_arch: [64, 64]}

MountainCarContinuous-v0:
  n_timesteps: 60_000
  eval_freq: 4000
  eval_episodes: 10
  stop_reward: 93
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

InvertedPendulum-v5:
  n_timesteps: 40_000
  eval_freq: 2000
  eval_episodes: 16
  stop_reward: 1000
  n_envs: 2
  learning_rate: 2e-3
  buffer_size: 40_000
  learning_starts: 1000
  batch_size: 64
  n_steps: 3
  tau: 0.02
  policy_kwargs: {net_arch: [64, 64]}

# Small networks, with one gradient step for every four transitions. The long horizon keeps the hopper from falling.
Hopper-v5: &mujoco
  compiled: true
  n_timesteps: 1_000_000
  eval_freq: 100_000
  eval_episodes: 3
  n_envs: 4
  buffer_size: 1_000_000
  learning_starts: 10_000
  batch_size: 128
  learning_rate: {start: 1e-3, end: 3e-5}
  gamma: 0.993
  tau: 0.01
  n_steps: 3
  ent_coef: auto_0.1
  policy_delay: 2
  normalize_observations: true
  policy_kwargs: {net_arch: [128, 128], n_quantiles: 10, layer_norm: true}

Humanoid-v5: {<<: *mujoco, gamma: 0.99}

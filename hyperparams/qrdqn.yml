default:
  policy: auto
  n_timesteps: 200_000
  buffer_size: 200_000
  learning_rate: 5.0e-4
  learning_starts: 1000
  batch_size: 64
  n_steps: 3
  target_update_interval: 500
  exploration_fraction: 0.2
  n_envs: 4
  train_freq: 1
  normalize_observations: true
  normalize_rewards: true
  policy_kwargs: {net_arch: [128, 128], n_quantiles: 25}

CartPole-v1:
  n_timesteps: 100_000
  eval_freq: 2500
  eval_episodes: 32
  stop_reward: 500
  buffer_size: 100_000
  learning_rate: 0.002
  learning_starts: 1000
  batch_size: 64
  n_steps: 5
  target_update_interval: 200
  exploration_fraction: 0.1
  exploration_final_eps: 0.04
  policy_kwargs: {net_arch: [64, 64], n_quantiles: 10}

# The RL Baselines3 Zoo's settings.
atari:
  policy: CnnPolicy
  env_wrapper: [pearl_zoo.envs.wrappers.Atari]
  frame_stack: 4
  n_timesteps: 10_000_000
  eval_episodes: 5
  exploration_fraction: 0.025

Acrobot-v1:
  n_timesteps: 200_000
  eval_freq: 20_000
  eval_episodes: 100
  stop_reward: -78
  n_envs: 8
  learning_rate: lin_1.5e-3
  buffer_size: 200_000
  learning_starts: 1000
  batch_size: 128
  train_freq: 1
  n_steps: 5
  target_update_interval: 500
  exploration_fraction: 0.06
  exploration_final_eps: 0.05
  double_q: true
  policy_kwargs: {net_arch: [64, 64], n_quantiles: 10}

MountainCar-v0:
  n_timesteps: 160_000
  eval_freq: 16_000
  eval_episodes: 100
  stop_reward: -103
  n_envs: 8
  train_freq: 1
  gradient_steps: 2
  buffer_size: 160_000
  learning_starts: 1000
  batch_size: 128
  learning_rate: lin_2e-3
  n_steps: 4
  target_update_interval: 500
  double_q: true
  explorer: {type: persistent-epsilon-greedy, epsilon: {start: 0.5, end: 0.005, end_fraction: 0.5}}
  normalize_observations: true
  policy_kwargs: {net_arch: [64, 64], n_quantiles: 10}

LunarLander-v3:
  n_timesteps: 300_000
  eval_freq: 20_000
  eval_episodes: 16
  stop_reward: 245
  n_envs: 8
  train_freq: 1
  gradient_steps: 4
  buffer_size: 150_000
  learning_starts: 1000
  batch_size: 64
  learning_rate: lin_1.5e-3
  gamma: 0.995
  n_steps: 5
  target_update_interval: 250
  exploration_fraction: 0.04
  double_q: true
  normalize_observations: true
  policy_kwargs: {net_arch: [64, 64], n_quantiles: 10}
  normalize_rewards: true

default:
  policy: auto
  n_timesteps: 100_000
  buffer_size: 300_000
  learning_starts: 5000
  action_noise: {type: normal, sigma: 0.1}
  policy_kwargs: {net_arch: [128, 128]}
  normalize_observations: true
  normalize_rewards: true
  batch_size: 128

Pendulum-v1:
  n_timesteps: 14_000
  eval_freq: 1000
  learning_rate: 2e-3
  buffer_size: 14_000
  batch_size: 128
  gamma: 0.98
  policy_kwargs: {net_arch: [64, 64]}
  tau: 0.02
  learning_starts: 1000
  action_noise: {type: normal, sigma: 0.2}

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
  tau: 0.02
  n_steps: 5
  action_noise: {type: ornstein-uhlenbeck, sigma: 1.0}
  normalize_observations: true
  policy_kwargs: {net_arch: [64, 64]}

# With weaker or uncorrelated noise, some seeds learn to hover and never discover the reward for landing.
LunarLanderContinuous-v3:
  n_timesteps: 400_000
  eval_freq: 20_000
  eval_episodes: 30
  stop_reward: 240
  n_envs: 8
  learning_rate: {start: 1.5e-3, end: 5e-4}
  buffer_size: 50_000
  learning_starts: 3000
  batch_size: 128
  tau: 0.02
  n_steps: 5
  action_noise: {type: ornstein-uhlenbeck, sigma: 0.6}
  gradient_steps: 2
  gamma: 0.99
  policy_kwargs: {net_arch: [64, 64]}

InvertedPendulum-v5:
  n_timesteps: 60_000
  eval_freq: 2000
  eval_episodes: 10
  stop_reward: 1000
  n_envs: 4
  learning_rate: 1e-3
  buffer_size: 40_000
  learning_starts: 1000
  batch_size: 128
  tau: 0.02
  n_steps: 8
  action_noise: {type: normal, sigma: 0.1}
  policy_kwargs: {net_arch: [64, 64]}

default:
  n_timesteps: 200_000
  n_envs: 4
  learning_rate: 5e-4
  buffer_size: 100_000
  learning_starts: 1000
  batch_size: 64
  train_freq: 1
  target_update_interval: 500
  exploration_fraction: 0.2
  normalize_observations: true
  normalize_rewards: true

CartPole-v1:
  n_timesteps: 100_000
  eval_freq: 2500
  eval_episodes: 20
  stop_reward: 500
  n_envs: 4
  learning_rate: lin_1e-3
  buffer_size: 100_000
  learning_starts: 1000
  batch_size: 64
  train_freq: 2
  gradient_steps: 2
  target_update_interval: 256
  exploration_fraction: 0.12
  exploration_final_eps: 0.04
  normalize_observations: true

Acrobot-v1:
  n_timesteps: 80_000
  eval_freq: 5000
  eval_episodes: 20
  stop_reward: -88
  n_envs: 8
  learning_rate: lin_1.5e-3
  buffer_size: 80_000
  learning_starts: 1000
  batch_size: 128
  train_freq: 1
  target_update_interval: 250
  exploration_fraction: 0.12
  exploration_final_eps: 0.05
  double_q: true

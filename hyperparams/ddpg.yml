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

# Found with `pearl-zoo tune`.
Pendulum-v1:
  n_timesteps: 14_000
  eval_freq: 2000
  learning_rate: 0.0052
  buffer_size: 14_000
  batch_size: 128
  gamma: 0.98
  tau: 0.03
  learning_starts: 1000
  action_noise: {type: normal, mean: 0.0, sigma: 0.14}
  eval_episodes: 100
  stop_reward: -150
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

MountainCarContinuous-v0:
  n_timesteps: 60_000
  eval_freq: 4000
  eval_episodes: 10
  stop_reward: 93.7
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

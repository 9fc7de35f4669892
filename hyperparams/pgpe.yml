default:
  policy: auto
  n_timesteps: 3_000_000
  normalize_observations: true
  rescale_actions: true
  policy_kwargs: {net_arch: [16, 16]}

CartPole-v1:
  n_timesteps: 600_000
  eval_freq: 10_000
  eval_episodes: 32
  stop_reward: 500
  population_size: 32
  sigma: 0.3
  policy_kwargs: {net_arch: []}

Acrobot-v1:
  n_timesteps: 600_000
  eval_freq: 20_000
  eval_episodes: 30
  stop_reward: -82
  population_size: 24
  sigma: 0.5
  max_speed: 0.6
  learning_rate: 0.3
  normalize_observations: true
  policy_kwargs: {net_arch: []}

MountainCarContinuous-v0:
  n_timesteps: 1_000_000
  eval_freq: 30_000
  eval_episodes: 10
  stop_reward: 95
  population_size: 24
  sigma: 0.6
  max_speed: 0.3
  learning_rate: 0.15
  normalize_observations: true
  policy_kwargs: {net_arch: []}

InvertedPendulum-v5:
  n_timesteps: 600_000
  eval_freq: 10_000
  eval_episodes: 16
  stop_reward: 1000
  population_size: 24
  normalize_observations: true
  policy_kwargs: {net_arch: []}

default:
  policy: auto
  n_timesteps: 3_000_000
  population_size: 32
  normalize_observations: true
  rescale_actions: true
  episodes_per_member: 2
  policy_kwargs: {net_arch: [8]}

CartPole-v1:
  n_timesteps: 600_000
  eval_freq: 10_000
  eval_episodes: 32
  stop_reward: 500
  population_size: 16
  episodes_per_member: 2
  policy_kwargs: {net_arch: []}

Acrobot-v1:
  n_timesteps: 600_000
  eval_freq: 20_000
  eval_episodes: 30
  stop_reward: -82
  population_size: 16
  episodes_per_member: 2
  normalize_observations: true
  policy_kwargs: {net_arch: []}

MountainCar-v0:
  n_timesteps: 1_500_000
  eval_freq: 60_000
  eval_episodes: 60
  stop_reward: -105
  population_size: 24
  episodes_per_member: 4
  normalize_observations: true
  policy_kwargs: {net_arch: [8]}

MountainCarContinuous-v0:
  n_timesteps: 1_000_000
  eval_freq: 30_000
  eval_episodes: 10
  stop_reward: 92
  population_size: 16
  normalize_observations: true
  policy_kwargs: {net_arch: []}

InvertedPendulum-v5:
  n_timesteps: 600_000
  eval_freq: 10_000
  eval_episodes: 16
  stop_reward: 1000
  population_size: 16
  episodes_per_member: 2
  sigma: 0.2
  normalize_observations: true
  policy_kwargs: {net_arch: []}

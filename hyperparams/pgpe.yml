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

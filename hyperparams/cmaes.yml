default:
  policy: auto
  n_timesteps: 3_000_000
  population_size: 32
  normalize_observations: true
  rescale_actions: true
  policy_kwargs: {net_arch: [16]}

CartPole-v1:
  n_timesteps: 600_000
  eval_freq: 10_000
  eval_episodes: 32
  stop_reward: 500
  population_size: 16
  episodes_per_member: 2
  policy_kwargs: {net_arch: []}

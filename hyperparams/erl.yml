default:
  policy: auto
  n_timesteps: 300_000
  buffer_size: 300_000
  policy_kwargs: {net_arch: [64, 64], activation_fn: ReLU}
  normalize_observations: true

Pendulum-v1:
  n_timesteps: 80_000
  eval_freq: 4000
  eval_episodes: 100
  stop_reward: -155
  buffer_size: 80_000
  population_size: 5
  learning_starts: 1000
  gamma: 0.98
  n_steps: 3
  learning_rate: 0.002
  policy_kwargs: {net_arch: [64, 64], activation_fn: ReLU}

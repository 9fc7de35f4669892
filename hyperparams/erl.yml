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

MountainCarContinuous-v0:
  n_timesteps: 200_000
  eval_freq: 10_000
  eval_episodes: 10
  stop_reward: 92
  buffer_size: 200_000
  gradient_steps: 300
  tau: 0.02
  n_steps: 5
  init_std: 0.4
  mutation_rate: 1
  normalize_observations: true
  policy_kwargs: {net_arch: [32, 32]}

InvertedPendulum-v5:
  n_timesteps: 100_000
  eval_freq: 4000
  eval_episodes: 16
  stop_reward: 1000
  buffer_size: 100_000
  learning_starts: 500
  gradient_steps: 100
  tau: 0.02
  n_steps: 3
  normalize_observations: true
  policy_kwargs: {net_arch: [32, 32]}

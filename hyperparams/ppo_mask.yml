default:
  policy: auto
  n_timesteps: 200_000
  n_envs: 8
  n_steps: 256
  batch_size: 256
  normalize_observations: true
  normalize_rewards: true

# Taxi gives its masks in the info.
Taxi-v4:
  n_timesteps: 600_000
  eval_freq: 20_000
  eval_episodes: 100
  stop_reward: 7.5
  n_envs: 16
  n_steps: 64
  batch_size: 256
  n_epochs: 4
  gamma: 0.95
  ent_coef: 0.02
  learning_rate: 0.005
  normalize_values: true
  policy_kwargs: {net_arch: [32]}

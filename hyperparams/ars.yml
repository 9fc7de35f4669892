# Normalised observations have a mean of zero, so without a bias the mean action would be fixed at the centre of its range.
default:
  policy: LinearPolicy
  n_timesteps: 3_000_000
  n_delta: 16
  n_top: 8
  normalize_observations: true
  rescale_actions: true
  policy_kwargs: {with_bias: true}

CartPole-v1:
  n_timesteps: 600_000
  eval_freq: 10_000
  eval_episodes: 32
  stop_reward: 500
  policy: LinearPolicy

Acrobot-v1:
  n_timesteps: 600_000
  eval_freq: 20_000
  eval_episodes: 30
  stop_reward: -82
  policy: LinearPolicy
  delta_std: 0.3
  learning_rate: 0.2
  normalize_observations: true

MountainCarContinuous-v0:
  n_timesteps: 2_000_000
  eval_freq: 50_000
  eval_episodes: 30
  stop_reward: 97.3
  policy: LinearPolicy
  n_delta: 4
  n_top: 1
  delta_std: 0.2
  learning_rate: 0.02
  normalize_observations: true

InvertedPendulum-v5:
  n_timesteps: 600_000
  eval_freq: 10_000
  eval_episodes: 16
  stop_reward: 1000
  policy: LinearPolicy
  normalize_observations: true

Swimmer-v5:
  n_timesteps: 600_000
  eval_freq: 24_000
  eval_episodes: 3
  stop_reward: 356
  policy: LinearPolicy
  n_delta: 4
  n_top: 2
  delta_std: {start: 0.4, end: 0.15}
  learning_rate: {start: 0.15, end: 0.05}

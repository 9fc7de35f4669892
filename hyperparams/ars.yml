default:
  policy: LinearPolicy
  n_timesteps: 3_000_000
  n_delta: 16
  n_top: 8
  normalize_observations: true
  rescale_actions: true

CartPole-v1:
  n_timesteps: 600_000
  eval_freq: 10_000
  eval_episodes: 32
  stop_reward: 500
  policy: LinearPolicy

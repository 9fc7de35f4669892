default:
  n_timesteps: 500_000
  n_envs: 16
  n_steps: 8
  normalize_observations: true
  normalize_rewards: true

CartPole-v1:
  n_timesteps: 400_000
  eval_episodes: 30
  stop_reward: 500
  n_envs: 16
  n_steps: 16
  gamma: 0.98
  learning_rate: lin_3e-3
  normalize_observations: true
  normalize_rewards: true
  policy_kwargs: {net_arch: [32, 32]}

Acrobot-v1:
  n_timesteps: 300_000
  eval_freq: 30_000
  eval_episodes: 12
  stop_reward: -88
  n_envs: 16
  n_steps: 8
  learning_rate: lin_2e-3
  normalize_observations: true
  normalize_rewards: true
  policy_kwargs: {net_arch: [32, 32]}

default:
  policy: auto
  model_class: ppo
  n_timesteps: 1_600_000
  perturbation_interval: 10_240
  n_envs: 8
  n_steps: 256
  batch_size: 256
  normalize_observations: true
  normalize_rewards: true
  rescale_actions: true

CartPole-v1:
  model_class: ppo
  n_timesteps: 800_000
  eval_freq: 40_000
  eval_episodes: 32
  stop_reward: 500
  perturbation_interval: 5120
  n_envs: 4
  n_steps: 128
  batch_size: 128
  gamma: 0.98

Acrobot-v1:
  model_class: ppo
  n_timesteps: 1_200_000
  eval_freq: 80_000
  eval_episodes: 30
  stop_reward: -86
  population_size: 4
  perturbation_interval: 10_240
  n_envs: 8
  n_steps: 256
  batch_size: 256
  gae_lambda: 0.94
  normalize_observations: true
  normalize_rewards: true

InvertedPendulum-v5:
  model_class: ppo
  n_timesteps: 600_000
  eval_freq: 10_000
  eval_episodes: 16
  stop_reward: 1000
  population_size: 4
  perturbation_interval: 4096
  n_envs: 8
  n_steps: 64
  batch_size: 128
  gae_lambda: 0.9
  normalize_observations: true
  normalize_rewards: true

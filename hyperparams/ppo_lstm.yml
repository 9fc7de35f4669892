default:
  policy: auto
  n_timesteps: 200_000
  n_envs: 8
  normalize_observations: true
  normalize_rewards: true
  rescale_actions: true
  policy_kwargs: {lstm_hidden_size: 64, net_arch: [64]}

# The RL Baselines3 Zoo's settings.
pearl_zoo/CartPoleNoVel-v1:
  n_timesteps: 100_000
  eval_episodes: 32
  stop_reward: 500
  n_envs: 8
  n_steps: 32
  batch_size: 256
  n_epochs: 20
  gamma: 0.98
  gae_lambda: 0.8
  learning_rate: lin_1e-3
  clip_range: lin_0.2
  normalize_observations: true
  normalize_rewards: true
  policy_kwargs: {lstm_hidden_size: 64, net_arch: [64], activation_fn: ReLU, ortho_init: false}

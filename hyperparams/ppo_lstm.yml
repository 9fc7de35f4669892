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

pearl_zoo/PendulumNoVel-v1:
  n_timesteps: 500_000
  eval_freq: 50_000
  eval_episodes: 150
  stop_reward: -175
  n_envs: 32
  n_steps: 200
  sequence_length: 25
  batch_size: 400
  n_epochs: 15
  gamma: 0.96
  gae_lambda: 0.9
  target_kl: 0.05
  learning_rate: lin_3e-3
  rescale_actions: true
  normalize_observations: true
  normalize_rewards: true
  policy_kwargs: {lstm_hidden_size: 32, net_arch: [64, 64], activation_fn: ReLU, ortho_init: false, log_std_init: -0.5}

popgym-RepeatPreviousEasy-v0:
  gym_packages: popgym
  n_timesteps: 150_000
  eval_freq: 10_000
  stop_reward: 0.98
  n_envs: 8
  n_steps: 32
  batch_size: 128
  gamma: 0.5
  gae_lambda: 0.8
  learning_rate: 3e-3
  normalize_rewards: true
  policy_kwargs: {lstm_hidden_size: 32, net_arch: [64], activation_fn: ReLU}

default:
  n_timesteps: 500_000
  n_envs: 8
  train_freq: 2
  normalize_observations: true
  gamma: 0.97
  n_steps: 3

# With the default networks and exploration, the team levels off at about -8.9.
mpe/simple_spread-v4:
  compiled: true
  n_timesteps: 4_000_000
  eval_freq: 2_000_000
  eval_episodes: 500
  n_envs: 64
  train_freq: 1
  buffer_size: 500_000
  gamma: 0.85
  n_steps: 2
  tau: 0.05
  learning_rate: lin_2e-3
  exploration_fraction: 0.05
  hypernet_size: 32
  mixer_size: 16
  dueling: true
  normalize_observations: true
  exploration_final_eps: 0.15
  policy_kwargs: {net_arch: [128, 128]}

# The two-step game from the QMIX paper. As in the paper, all actions are random during training.
pearl_zoo/TwoStep-v0:
  n_timesteps: 20_000
  eval_freq: 0
  final_episodes: 1
  n_envs: 8
  train_freq: 1
  batch_size: 64
  buffer_size: 20_000
  learning_rate: 0.002
  tau: 0.02
  exploration_final_eps: 1
  agent_ids: true

mpe/simple_speaker_listener-v4:
  n_timesteps: 250_000
  eval_freq: 25_000
  eval_episodes: 150
  stop_reward: -10.3
  n_envs: 8
  train_freq: 1
  batch_size: 128
  gamma: 0.8
  n_steps: 2
  tau: 0.05
  learning_rate: lin_3e-3
  exploration_fraction: 0.05
  exploration_final_eps: 0.1
  hypernet_size: 32
  mixer_size: 16
  dueling: true
  normalize_observations: true

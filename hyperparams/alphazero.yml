default:
  n_timesteps: 200_000
  eval_freq: 50_000
  eval_episodes: 100
  learning_rate: lin_2e-3

classic/tictactoe-v3:
  compiled: true
  n_timesteps: 100_000
  eval_freq: 0
  eval_episodes: 100
  eval_opponents: lookahead
  n_simulations: 20
  random_move_rate: 0.4
  buffer_size: 30_000
  gradient_steps: 96
  learning_rate: lin_5e-3

# One 4 x 4 convolution sees every line of four with the same weights. It misses far fewer threats than an MLP.
classic/connect_four-v3:
  compiled: true
  policy: MultiInputPolicy
  n_timesteps: 4_500_000
  eval_freq: 1_600_000
  eval_episodes: 1000
  n_eval_envs: 250
  eval_opponents: lookahead
  n_envs: 512
  n_simulations: 12
  random_move_rate: 0.25
  gamma: 0.95
  buffer_size: 1_000_000
  train_freq: 8192
  batch_size: 512
  gradient_steps: 64
  learning_rate: lin_2.5e-3
  policy_kwargs: {cnn: [[96, 4, 1]], features_extractor_kwargs: {cnn_output_dim: 128}, net_arch: [128]}

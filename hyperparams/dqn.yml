default:
  policy: auto
  n_timesteps: 200_000
  n_envs: 4
  learning_rate: 5e-4
  buffer_size: 100_000
  learning_starts: 1000
  batch_size: 64
  train_freq: 1
  target_update_interval: 1000
  exploration_fraction: 0.2
  double_q: true
  n_steps: 3
  normalize_observations: true
  normalize_rewards: true

CartPole-v1:
  n_timesteps: 50_000
  eval_freq: 2500
  eval_episodes: 200
  stop_reward: 500
  n_envs: 4
  learning_rate: lin_2e-3
  buffer_size: 50_000
  learning_starts: 500
  batch_size: 64
  train_freq: 2
  gradient_steps: 2
  target_update_interval: 128
  exploration_fraction: 0.06
  exploration_final_eps: 0.04
  double_q: true
  n_steps: 8
  normalize_observations: true

Acrobot-v1:
  n_timesteps: 200_000
  eval_freq: 20_000
  eval_episodes: 100
  stop_reward: -76
  n_envs: 8
  learning_rate: lin_1e-3
  buffer_size: 200_000
  learning_starts: 1000
  batch_size: 128
  train_freq: 1
  gradient_steps: 2
  target_update_interval: 250
  exploration_fraction: 0.1
  exploration_final_eps: 0.1
  n_steps: 3
  policy_kwargs: {net_arch: [128, 128]}

# Only a sustained push in one direction builds up speed, so exploration repeats each random action for several steps.
MountainCar-v0:
  n_timesteps: 160_000
  eval_freq: 8000
  eval_episodes: 200
  stop_reward: -100
  learning_rate: lin_2e-3
  buffer_size: 160_000
  learning_starts: 1000
  batch_size: 128
  gamma: 0.99
  train_freq: 1
  target_update_interval: 500
  gradient_steps: 2
  n_envs: 8
  explorer: {type: persistent-epsilon-greedy, epsilon: {start: 0.5, end: 0.005, end_fraction: 0.5}}
  double_q: true
  n_steps: 4
  normalize_observations: true
  policy_kwargs: {net_arch: [64, 64]}

LunarLander-v3:
  n_timesteps: 200_000
  eval_freq: 20_000
  eval_episodes: 16
  stop_reward: 255
  n_envs: 8
  learning_rate: lin_1.5e-3
  buffer_size: 100_000
  learning_starts: 2000
  batch_size: 128
  gamma: 0.995
  train_freq: 1
  target_update_interval: 250
  exploration_fraction: 0.05
  exploration_final_eps: 0.05
  double_q: true
  n_steps: 5
  normalize_observations: true
  normalize_rewards: true
  policy_kwargs: {net_arch: [128, 64]}
  gradient_steps: 2

# Any Atari game. These are the RL Baselines3 Zoo's settings.
atari:
  policy: CnnPolicy
  env_wrapper: [pearl_zoo.envs.wrappers.Atari]
  frame_stack: 4
  n_timesteps: 10_000_000
  eval_episodes: 5
  buffer_size: 100_000
  learning_starts: 100_000
  target_update_interval: 1000
  exploration_final_eps: 0.01

# Sized for a laptop: small frames, a network that needs an eighth of the usual computation, and the cheap parts of Rainbow.
PongNoFrameskip-v4: &small
  policy: CnnPolicy
  env_wrapper: [pearl_zoo.envs.wrappers.Atari: {screen_size: 44}]
  frame_stack: 4
  policy_kwargs:
    cnn: [[16, 4, 2], [32, 3, 2], [32, 3, 2]]
    features_extractor_kwargs: {features_dim: 256}
  n_timesteps: 1_600_000
  eval_freq: 50_000
  eval_episodes: 4
  stop_reward: 18
  n_envs: 8
  train_freq: 1
  batch_size: 48
  learning_rate: 4.0e-4
  buffer_size: 150_000
  learning_starts: 10_000
  target_update_interval: 2000
  exploration_fraction: 0.05
  exploration_final_eps: 0.01
  n_steps: 5
  double_q: true
  dueling: true
  prioritized_replay: true

BreakoutNoFrameskip-v4:
  <<: *small
  eval_episodes: 8
  stop_reward: 42

Taxi-v4:
  n_timesteps: 600_000
  eval_freq: 20_000
  eval_episodes: 100
  stop_reward: 7.5
  n_envs: 16
  train_freq: 1
  batch_size: 128
  buffer_size: 100_000
  learning_starts: 1000
  target_update_interval: 500
  policy_kwargs: {net_arch: []}
  learning_rate: 0.05
  gamma: 0.95
  exploration_fraction: 0.1

FrozenLake-v1:
  n_timesteps: 300_000
  eval_freq: 30_000
  eval_episodes: 500
  stop_reward: 0.73
  n_envs: 16
  train_freq: 1
  batch_size: 128
  buffer_size: 100_000
  learning_starts: 1000
  target_update_interval: 500
  policy_kwargs: {net_arch: []}
  learning_rate: lin_3e-3
  exploration_fraction: 0.3
  exploration_final_eps: 0.2

default:
  policy: auto
  n_timesteps: 200_000
  n_envs: 8
  n_steps: 256
  batch_size: 256
  normalize_observations: true
  normalize_rewards: true
  rescale_actions: true

# The RL Baselines3 Zoo's settings, with early stopping added.
CartPole-v1:
  n_timesteps: 100_000
  eval_episodes: 20
  stop_reward: 500
  n_envs: 8
  n_steps: 32
  batch_size: 256
  n_epochs: 20
  gamma: 0.98
  gae_lambda: 0.8
  learning_rate: lin_1e-3
  clip_range: lin_0.2

# Adapted from the RL Baselines3 Zoo's settings.
Acrobot-v1:
  n_timesteps: 1_000_000
  eval_freq: 100_000
  eval_episodes: 100
  n_envs: 16
  n_steps: 256
  batch_size: 256
  n_epochs: 10
  gae_lambda: 0.94
  normalize_observations: true
  normalize_rewards: true
  stop_reward: -72
  learning_rate: lin_1e-3

# Adapted from the RL Baselines3 Zoo's settings.
MountainCar-v0:
  n_timesteps: 600_000
  eval_freq: 30_000
  eval_episodes: 60
  stop_reward: -106
  n_envs: 16
  n_steps: 64
  batch_size: 256
  n_epochs: 8
  gae_lambda: 0.98
  learning_rate: lin_2e-3
  normalize_observations: true
  normalize_rewards: true
  ent_coef: 0.01

LunarLander-v3:
  n_timesteps: 400_000
  eval_freq: 40_000
  eval_episodes: 12
  n_envs: 16
  n_steps: 128
  batch_size: 256
  n_epochs: 8
  gamma: 0.997
  gae_lambda: 0.97
  ent_coef: 0.005
  learning_rate: lin_2e-3
  normalize_observations: true
  normalize_rewards: true
  stop_reward: 270

# Found with `pearl-zoo tune`.
Pendulum-v1:
  n_timesteps: 240_000
  eval_freq: 16_000
  eval_episodes: 100
  stop_reward: -150
  n_envs: 16
  n_steps: 128
  gamma: 0.977
  learning_rate: lin_0.0024
  batch_size: 256
  n_epochs: 20
  gae_lambda: 0.901
  normalize_observations: true
  normalize_rewards: true
  clip_range: 0.17
  use_sde: true
  sde_sample_freq: 4

# Found with `pearl-zoo tune`.
MountainCarContinuous-v0:
  n_timesteps: 100_000
  eval_freq: 4000
  eval_episodes: 10
  stop_reward: 92
  n_envs: 4
  n_steps: 512
  batch_size: 64
  n_epochs: 8
  gamma: 0.9987
  gae_lambda: 0.97
  learning_rate: 0.00043
  use_sde: true
  sde_sample_freq: 32
  normalize_observations: true
  normalize_rewards: true
  policy_kwargs: {log_std_init: -1}

LunarLanderContinuous-v3:
  n_timesteps: 1_500_000
  eval_freq: 100_000
  eval_episodes: 30
  stop_reward: 278
  n_envs: 16
  n_steps: 512
  batch_size: 256
  n_epochs: 6
  gamma: 0.999
  gae_lambda: 0.98
  learning_rate: lin_1e-3
  normalize_observations: true
  normalize_rewards: true
  ent_coef: 0.01

InvertedPendulum-v5:
  n_timesteps: 150_000
  eval_freq: 8000
  eval_episodes: 10
  stop_reward: 1000
  n_envs: 8
  n_steps: 64
  batch_size: 128
  n_epochs: 8
  gae_lambda: 0.9
  learning_rate: lin_1.5e-3
  normalize_observations: true
  normalize_rewards: true

# A walker that falls in one episode of ten misses the threshold, so an evaluation needs many episodes.
BipedalWalker-v3:
  n_timesteps: 3_000_000
  eval_freq: 300_000
  eval_episodes: 48
  stop_reward: 300
  n_envs: 16
  n_steps: 256
  batch_size: 512
  n_epochs: 10
  gamma: 0.995
  gae_lambda: 0.95
  learning_rate: {start: 8e-4, end: 1e-4}
  normalize_observations: true
  normalize_rewards: true
  policy_kwargs: {log_std_init: -0.3}

# Adapted from the RL Baselines3 Zoo's settings.
Swimmer-v5:
  n_timesteps: 1_000_000
  eval_freq: 40_000
  eval_episodes: 2
  n_envs: 4
  n_steps: 1000
  batch_size: 250
  n_epochs: 10
  gamma: 0.9999
  gae_lambda: 0.98
  learning_rate: lin_1.2e-3
  normalize_observations: true
  normalize_rewards: true
  stop_reward: 320

Hopper-v5: &mujoco
  compiled: true
  n_timesteps: 3_000_000
  eval_freq: 400_000
  eval_episodes: 3
  n_envs: 16
  n_steps: 256
  batch_size: 256
  gamma: 0.99
  learning_rate: lin_6e-4
  normalize_observations: true
  normalize_rewards: true
  policy_kwargs: {log_std_init: -0.5}

Walker2d-v5: *mujoco

# Adapted from the RL Baselines3 Zoo's settings for HalfCheetah.
HalfCheetah-v5:
  <<: *mujoco
  n_timesteps: 5_000_000
  gamma: 0.98
  gae_lambda: 0.9
  learning_rate: lin_3e-4
  policy_kwargs: {net_arch: [128, 128], activation_fn: ReLU, log_std_init: -1.2}

Ant-v5:
  <<: *mujoco
  n_timesteps: 4_500_000
  n_envs: 32
  batch_size: 512
  gae_lambda: 0.9
  learning_rate: lin_4e-4
  policy_kwargs: {log_std_init: -1.2}

classic/tictactoe-v3:
  compiled: true
  n_timesteps: 3_000_000
  eval_freq: 2_500_000
  eval_episodes: 200
  final_episodes: 100
  n_eval_envs: 100
  eval_opponents: [random, minimax]
  self_play: true
  pool_size: 2
  pool_share: 0.5
  n_envs: 256
  n_steps: 8
  batch_size: 512
  n_epochs: 3
  gamma: 1.0
  gae_lambda: 0.7
  ent_coef: 0.2
  learning_rate: lin_4e-3
  policy_kwargs: {net_arch: [128, 64], activation_fn: ReLU, share_torso: true}

classic/connect_four-v3:
  compiled: true
  n_timesteps: 7_000_000
  eval_freq: 3_600_000
  eval_episodes: 200
  final_episodes: 100
  n_eval_envs: 100
  eval_opponents: lookahead
  self_play: true
  pool_opponents: lookahead
  pool_size: 0
  pool_share: 0.7
  n_envs: 1024
  n_steps: 4
  batch_size: 512
  n_epochs: 2
  gamma: 0.95
  gae_lambda: 0.8
  ent_coef: 0.02
  learning_rate: lin_3e-3
  policy_kwargs: {net_arch: [256, 128], activation_fn: ReLU, share_torso: true}

# MAPPO. With `agent_ids`, each agent learns to go to one fixed landmark, which scores only about -10.
mpe/simple_spread-v4:
  compiled: true
  n_timesteps: 4_000_000
  eval_freq: 1_000_000
  eval_episodes: 200
  centralized_critic: true
  normalize_values: true
  normalize_observations: true
  n_envs: 64
  n_steps: 25
  batch_size: 600
  n_epochs: 3
  gamma: 0.9
  gae_lambda: 0.7
  ent_coef: lin_0.01
  learning_rate: lin_2e-3
  policy_kwargs: {net_arch: [64, 64], activation_fn: ReLU}

mpe/simple_speaker_listener-v4:
  n_timesteps: 150_000
  eval_freq: 50_000
  eval_episodes: 50
  final_episodes: 100
  centralized_critic: true
  n_envs: 16
  n_steps: 50
  batch_size: 200
  n_epochs: 8
  gamma: 0.9
  gae_lambda: 0.9
  ent_coef: 0.01
  learning_rate: lin_1.5e-3
  normalize_observations: true
  normalize_rewards: true

# The two sides compete, so their mean return says little. Use model.zip rather than best_model.zip.
mpe/simple_tag-v4:
  n_timesteps: 250_000
  eval_freq: 125_000
  final_episodes: 100
  n_envs: 16
  n_steps: 50
  batch_size: 400
  n_epochs: 6
  gamma: 0.95
  learning_rate: lin_1e-3
  normalize_observations: true
  normalize_rewards: true
  per_policy:
    agent: {batch_size: 100, n_epochs: 10}  # the prey collects a third as many transitions as the predators

MiniGrid-DoorKey-5x5-v0:
  n_timesteps: 300_000
  eval_episodes: 32
  stop_reward: 0.95
  n_envs: 8
  n_steps: 128
  batch_size: 256
  n_epochs: 4
  learning_rate: 1e-3
  ent_coef: 0.01

# Any Atari game. These are the RL Baselines3 Zoo's settings.
atari:
  policy: CnnPolicy
  env_wrapper: [pearl_zoo.envs.wrappers.Atari]
  frame_stack: 4
  n_timesteps: 10_000_000
  eval_episodes: 5
  n_envs: 8
  n_steps: 128
  n_epochs: 4
  batch_size: 256
  learning_rate: lin_2.5e-4
  clip_range: lin_0.1
  ent_coef: 0.01

# Any MiniGrid task. Its observations contain only zeros and ones, so they need no normalisation.
minigrid:
  n_timesteps: 500_000
  n_envs: 8
  n_steps: 128
  batch_size: 256
  n_epochs: 4
  learning_rate: 1e-3
  ent_coef: 0.01

InvertedDoublePendulum-v5:
  n_timesteps: 150_000
  eval_freq: 30_000
  eval_episodes: 100
  stop_reward: 9300
  n_envs: 32
  n_steps: 64
  batch_size: 256
  learning_rate: lin_1e-3
  normalize_observations: true
  normalize_rewards: true
  policy_kwargs: {log_std_init: -0.3}

FrozenLake-v1:
  n_timesteps: 300_000
  eval_freq: 30_000
  eval_episodes: 500
  stop_reward: 0.73
  n_envs: 16
  n_steps: 128
  batch_size: 256
  n_epochs: 4
  gae_lambda: 0.5
  ent_coef: 0.01
  learning_rate: lin_3e-3
  policy_kwargs: {net_arch: [32]}

pearl_zoo/CartPoleNoVel-v1:
  n_timesteps: 150_000
  eval_freq: 5000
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
  policy_kwargs: {memory: gru, memory_size: 32, net_arch: [64], activation_fn: ReLU, ortho_init: false}

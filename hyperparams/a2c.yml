# With shorter rollouts, the critic's errors can outweigh a small advantage, and the policy then stops improving.
default:
  policy: auto
  n_timesteps: 1_000_000
  n_envs: 16
  n_steps: 32
  normalize_observations: true
  normalize_rewards: true
  rescale_actions: true
  gamma: 0.98
  learning_rate: lin_2e-3
  use_rms_prop: false
  ent_coef: 0.01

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

# Found with `pearl-zoo tune`.
Acrobot-v1:
  n_timesteps: 300_000
  eval_freq: 30_000
  eval_episodes: 50
  stop_reward: -88
  n_envs: 16
  n_steps: 2
  learning_rate: lin_0.0044
  normalize_observations: true
  normalize_rewards: true
  gamma: 0.9943
  gae_lambda: 0.999916
  ent_coef: 0.01
  policy_kwargs: {net_arch: [32, 32]}

# Any Atari game. These are the RL Baselines3 Zoo's settings.
atari:
  policy: CnnPolicy
  env_wrapper: [pearl_zoo.envs.wrappers.Atari]
  frame_stack: 4
  n_timesteps: 10_000_000
  eval_episodes: 5
  n_envs: 16
  ent_coef: 0.01
  vf_coef: 0.25
  policy_kwargs: {optimizer_class: RMSpropTFLike, optimizer_kwargs: {eps: 1e-5}}

InvertedPendulum-v5:
  n_timesteps: 600_000
  eval_freq: 10_000
  eval_episodes: 16
  stop_reward: 1000
  n_envs: 16
  n_steps: 16
  learning_rate: lin_3e-3
  normalize_observations: true
  normalize_rewards: true
  policy_kwargs: {net_arch: [32, 32]}

Pendulum-v1:
  n_timesteps: 600_000
  eval_freq: 60_000
  eval_episodes: 100
  stop_reward: -145
  n_envs: 32
  n_steps: 8
  gamma: 0.9
  gae_lambda: 0.9
  learning_rate: lin_3e-3
  normalize_observations: true
  normalize_rewards: true
  rescale_actions: true
  policy_kwargs: {log_std_init: -1.5, activation_fn: ReLU}
  use_sde: true

# Adapted from the RL Baselines3 Zoo's settings.
MountainCarContinuous-v0:
  n_timesteps: 100_000
  eval_freq: 5000
  eval_episodes: 20
  stop_reward: 93
  n_envs: 4
  n_steps: 100
  gamma: 0.999
  learning_rate: 1e-3
  use_sde: true
  sde_sample_freq: 16
  normalize_observations: true
  normalize_rewards: true

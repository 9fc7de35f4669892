default:
  policy: auto
  n_timesteps: 100_000
  buffer_size: 100_000
  learning_starts: 1000
  normalize_observations: true
  batch_size: 128
  normalize_rewards: true
  policy_kwargs: {net_arch: [128, 128]}

Pendulum-v1:
  n_timesteps: 20_000
  eval_freq: 2000
  eval_episodes: 100
  stop_reward: -155
  buffer_size: 20_000
  batch_size: 64
  learning_rate: 0.002
  gamma: 0.98
  n_steps: 2
  ent_coef: auto_0.2
  policy_delay: 2
  policy_kwargs: {net_arch: {pi: [64, 64], qf: [128, 128]}}

InvertedPendulum-v5:
  n_timesteps: 40_000
  eval_freq: 2000
  eval_episodes: 16
  stop_reward: 1000
  n_envs: 2
  learning_rate: 2e-3
  buffer_size: 40_000
  learning_starts: 1000
  batch_size: 64
  n_steps: 3
  policy_delay: 2
  policy_kwargs: {net_arch: [64, 64]}

# Small networks, with one gradient step for every four transitions.
Walker2d-v5: &mujoco
  compiled: true
  n_timesteps: 1_000_000
  eval_freq: 100_000
  eval_episodes: 3
  n_envs: 4
  buffer_size: 1_000_000
  learning_starts: 10_000
  batch_size: 128
  learning_rate: {start: 1.5e-3, end: 3e-5}
  n_steps: 2
  ent_coef: auto_0.1
  normalize_observations: true
  policy_kwargs: {net_arch: [128, 128], renorm_warmup_steps: 20_000}

Hopper-v5: *mujoco

HalfCheetah-v5: {<<: *mujoco, n_envs: 2, n_steps: 1}

# The agent does not observe the 78 contact forces, as in Ant-v4. With them, it learns far more slowly.
Ant-v5:
  <<: *mujoco
  env_kwargs: {include_cfrc_ext_in_observation: false}
  learning_rate: {start: 1e-3, end: 3e-5}
  n_steps: 1
  ent_coef: auto_0.05
  policy_kwargs: {net_arch: [256, 256], renorm_warmup_steps: 20_000}

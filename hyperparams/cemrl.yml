default:
  policy: auto
  n_timesteps: 300_000
  buffer_size: 300_000
  policy_kwargs: {net_arch: [64, 64], critic_activation_fn: LeakyReLU}
  normalize_observations: true
  population_size: 4

# Found with `pearl-zoo tune`.
Pendulum-v1:
  n_timesteps: 80_000
  eval_freq: 4000
  eval_episodes: 100
  buffer_size: 80_000
  learning_starts: 2000
  gradient_steps: 1000
  gamma: 0.983
  tau: 0.0042
  stop_reward: -150
  n_steps: 3
  learning_rate: 0.003
  initial_variance: 0.00072
  variance_floor: 0.00019
  policy_kwargs: {net_arch: [64, 64], activation_fn: ReLU}

MountainCarContinuous-v0:
  n_timesteps: 200_000
  eval_freq: 10_000
  eval_episodes: 10
  stop_reward: 92
  buffer_size: 200_000
  learning_starts: 10_000
  gradient_steps: 300
  tau: 0.02
  n_steps: 5
  initial_variance: 0.1
  variance_floor: 0.02
  normalize_observations: true
  policy_kwargs: {net_arch: [32, 32]}

LunarLanderContinuous-v3:
  n_timesteps: 400_000
  eval_freq: 20_000
  eval_episodes: 24
  stop_reward: 250
  buffer_size: 200_000
  learning_starts: 3000
  gradient_steps: 600
  tau: 0.02
  n_steps: 5
  population_size: 4
  normalize_observations: true
  policy_kwargs: {net_arch: [64, 64], critic_activation_fn: LeakyReLU}

InvertedPendulum-v5:
  n_timesteps: 200_000
  eval_freq: 4000
  eval_episodes: 30
  stop_reward: 1000
  buffer_size: 100_000
  learning_starts: 2000
  gradient_steps: 200
  tau: 0.02
  n_steps: 3
  normalize_observations: true
  policy_kwargs: {net_arch: [64, 64]}

# Found with `pearl-zoo tune`.
Swimmer-v5:
  n_timesteps: 300_000
  eval_freq: 30_000
  eval_episodes: 2
  buffer_size: 300_000
  learning_starts: 10_000
  gradient_steps: 400
  gamma: 0.999
  tau: 0.02
  n_steps: 10
  initial_variance: 0.084
  variance_floor: 0.018
  shrink_variance: false
  n_learners: 2
  population_size: 10
  learning_rate: 0.006
  normalize_observations: true
  policy_kwargs: {net_arch: {pi: [], qf: [32, 32]}}

# The paper's tanh actor and leaky ReLU critics, but smaller networks and a population of four, for more generations.
# With less variance, the search settles on the first gait that it finds.
HalfCheetah-v5: &mujoco
  compiled: true
  n_timesteps: 1_000_000
  eval_freq: 100_000
  eval_episodes: 3
  buffer_size: 1_000_000
  learning_starts: 8000
  population_size: 4
  gradient_steps: -1
  batch_size: 128
  learning_rate: {start: 1.5e-3, end: 2e-4}
  tau: 0.01
  initial_variance: 2e-3
  variance_floor: 2e-3
  variance_floor_decay: 0.985
  normalize_observations: true
  policy_kwargs: {net_arch: [128, 128], critic_activation_fn: LeakyReLU}

# Episodes start short, so a generation takes fewer gradient steps.
Walker2d-v5: &falling
  <<: *mujoco
  gradient_steps: 1000
  n_steps: 3
  learning_rate: {start: 1e-3, end: 1e-4}
  initial_variance: 1e-3
  variance_floor: 1e-3
  variance_floor_decay: 0.98
  policy_kwargs: {net_arch: [96, 96], critic_activation_fn: LeakyReLU}

Hopper-v5:
  <<: *falling
  gradient_steps: 800
  gamma: 0.993
  variance_floor_decay: 0.97
  policy_kwargs: {net_arch: [64, 64], critic_activation_fn: LeakyReLU}

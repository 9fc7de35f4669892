default:
  policy: auto
  n_timesteps: 3_000_000
  sigma: 0.1
  learning_rate: lin_0.03
  normalize_observations: true
  policy_kwargs: {net_arch: [16, 16]}
  rescale_actions: true

CartPole-v1:
  n_timesteps: 600_000
  eval_episodes: 20
  stop_reward: 500
  population_size: 32
  sigma: 0.1
  learning_rate: 0.05
  normalize_observations: true
  policy_kwargs: {net_arch: [16]}

Acrobot-v1:
  n_timesteps: 600_000
  eval_freq: 30_000
  eval_episodes: 20
  stop_reward: -88
  population_size: 24
  sigma: 0.5
  learning_rate: 0.2
  normalize_observations: true
  policy_kwargs: {net_arch: []}

MountainCar-v0:
  n_timesteps: 2_000_000
  eval_freq: 60_000
  eval_episodes: 30
  stop_reward: -105
  population_size: 32
  episodes_per_member: 3
  sigma: 0.4
  learning_rate: lin_0.2
  normalize_observations: true
  policy_kwargs: {net_arch: [16]}

LunarLander-v3:
  n_timesteps: 1_500_000
  eval_freq: 50_000
  eval_episodes: 16
  stop_reward: 230
  population_size: 32
  episodes_per_member: 1
  sigma: 0.5
  learning_rate: lin_0.25
  normalize_observations: true
  beta1: 0.5
  policy_kwargs: {net_arch: []}

# With rank-based fitness shaping, a larger sigma or one hidden layer, many seeds get stuck at a return of about -800.
Pendulum-v1:
  n_timesteps: 6_000_000
  eval_freq: 300_000
  eval_episodes: 100
  stop_reward: -155
  population_size: 64
  episodes_per_member: 2
  sigma: 0.1
  learning_rate: {start: 0.05, end: 0.01}
  beta1: 0.5
  fitness_shaping: standardize
  zero_policy: true
  normalize_observations: true
  policy_kwargs: {net_arch: [32, 32], activation_fn: ReLU}

MountainCarContinuous-v0:
  n_timesteps: 1_500_000
  eval_freq: 30_000
  eval_episodes: 10
  stop_reward: 93
  population_size: 24
  sigma: 0.5
  learning_rate: 0.15
  normalize_observations: true
  policy_kwargs: {net_arch: []}

LunarLanderContinuous-v3:
  n_timesteps: 1_500_000
  eval_freq: 50_000
  eval_episodes: 16
  stop_reward: 230
  population_size: 32
  episodes_per_member: 1
  sigma: 0.3
  learning_rate: lin_0.15
  normalize_observations: true
  beta1: 0.5
  policy_kwargs: {net_arch: []}

InvertedPendulum-v5:
  n_timesteps: 600_000
  eval_freq: 15_000
  eval_episodes: 10
  stop_reward: 1000
  population_size: 24
  sigma: 0.1
  learning_rate: 0.05
  normalize_observations: true
  policy_kwargs: {net_arch: []}

# Weight decay keeps the torques low. Without it, the torque cost limits even a walker that never falls to about 270.
# Falls are rare but costly, so an evaluation needs many episodes.
BipedalWalker-v3:
  n_timesteps: 6_000_000
  eval_freq: 400_000
  eval_episodes: 48
  stop_reward: 288
  population_size: 64
  fitness_steps: 300
  sigma: {start: 0.1, end: 0.05, end_fraction: 0.6}
  learning_rate: {start: 0.05, end: 0.005, end_fraction: 0.7}
  beta1: 0.7
  zero_policy: true
  normalize_observations: true
  weight_decay: 0.25
  policy_kwargs: {net_arch: [32]}

# A large sigma escapes the local optimum of a wriggling gait, which scores about 40.
Swimmer-v5:
  n_timesteps: 800_000
  eval_freq: 32_000
  eval_episodes: 2
  stop_reward: 310
  population_size: 16
  sigma: 0.5
  learning_rate: 0.3
  beta1: 0.5
  zero_policy: true
  normalize_observations: true
  policy_kwargs: {net_arch: []}

# The zero initial policy, sigma and step size follow Mania et al. (2018).
# 150 steps are enough to judge a gait, so fitness episodes are truncated there.
HalfCheetah-v5: &linear
  compiled: true
  n_timesteps: 8_000_000
  eval_freq: 800_000
  eval_episodes: 3
  population_size: 48
  fitness_steps: 150
  sigma: 0.04
  learning_rate: {start: 0.02, end: 0.002}
  beta1: 0.5
  fitness_shaping: standardize
  zero_policy: true
  normalize_observations: true
  policy_kwargs: {net_arch: []}

# With random initial weights, the hopper learns to dive forwards, which scores about 1,400.
Hopper-v5:
  <<: *linear
  n_timesteps: 5_000_000
  eval_freq: 500_000
  population_size: 16
  fitness_steps: null
  sigma: 0.025
  learning_rate: {start: 0.01, end: 0.001}
  alive_bonus: 1

# With truncated fitness episodes, the walker learns to fall just after they end.
# If the whole survival bonus is removed, some runs learn to fall backwards at once.
Walker2d-v5:
  <<: *linear
  n_timesteps: 24_000_000
  eval_freq: 2_400_000
  population_size: 48
  fitness_steps: null
  sigma: 0.03
  learning_rate: {start: 0.02, end: 0.003}
  alive_bonus: 0.7

# Black-box tasks.
Sphere: &function
  n_timesteps: 20_000
  eval_episodes: 1
  final_episodes: 1
  population_size: 100
  fitness_shaping: standardize
  sigma: {start: 1, end: 0.01}
  learning_rate: lin_0.5
Matyas: *function
Ackley: *function
Rastrigin: {<<: *function, n_timesteps: 100_000, population_size: 400}
Rosenbrock: &valley {<<: *function, n_timesteps: 100_000, sigma: {start: 0.05, end: 0.001}, learning_rate: lin_0.03}
Beale: *valley
Mastermind: {<<: *function, n_timesteps: 10_000, fitness_shaping: rank, sigma: {start: 2, end: 0.3}, learning_rate: lin_0.2}

mpe/simple_spread-v4:
  n_timesteps: 1_500_000
  eval_freq: 250_000
  eval_episodes: 100
  final_episodes: 200
  population_size: 32
  episodes_per_member: 4
  sigma: 0.1
  learning_rate: lin_0.04
  normalize_observations: true
  policy_kwargs: {net_arch: [16]}

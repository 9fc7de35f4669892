default:
  policy: auto
  n_timesteps: 3_000_000
  sigma: 0.1
  learning_rate: lin_0.1
  normalize_observations: true
  policy_kwargs: {net_arch: [16, 16]}
  rescale_actions: true
  episodes_per_member: 4

CartPole-v1:
  n_timesteps: 600_000
  eval_episodes: 20
  stop_reward: 500
  population_size: 32
  sigma: 0.1
  learning_rate: 0.1
  normalize_observations: true
  policy_kwargs: {net_arch: [16]}

Acrobot-v1:
  n_timesteps: 600_000
  eval_freq: 30_000
  eval_episodes: 20
  stop_reward: -86
  population_size: 24
  sigma: 0.5
  learning_rate: 1.0
  normalize_observations: true
  policy_kwargs: {net_arch: []}

MountainCar-v0:
  n_timesteps: 1_500_000
  eval_freq: 60_000
  eval_episodes: 50
  stop_reward: -106.5
  population_size: 24
  episodes_per_member: 4
  sigma: 0.4
  learning_rate: lin_1.5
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
  learning_rate: lin_2
  normalize_observations: true
  policy_kwargs: {net_arch: []}

Pendulum-v1:
  n_timesteps: 4_000_000
  eval_episodes: 20
  population_size: 32
  episodes_per_member: 2
  sigma: 0.1
  learning_rate: lin_0.25
  normalize_observations: true
  policy_kwargs: {net_arch: [16, 16]}

MountainCarContinuous-v0:
  n_timesteps: 1_500_000
  eval_freq: 30_000
  eval_episodes: 10
  stop_reward: 93
  population_size: 24
  sigma: 0.5
  learning_rate: 0.5
  normalize_observations: true
  policy_kwargs: {net_arch: []}

InvertedPendulum-v5:
  n_timesteps: 600_000
  eval_freq: 15_000
  eval_episodes: 10
  stop_reward: 1000
  population_size: 24
  sigma: 0.1
  learning_rate: 0.1
  normalize_observations: true
  policy_kwargs: {net_arch: []}

# Black-box tasks. The step length is about learning_rate / sigma, so the learning rate must decay faster than sigma.
Sphere: &function
  n_timesteps: 30_000
  eval_episodes: 1
  final_episodes: 1
  population_size: 100
  fitness_shaping: standardize
  sigma: {start: 1, end: 0.1}
  learning_rate: lin_0.2
Matyas: *function
Ackley: *function
Rastrigin: {<<: *function, n_timesteps: 100_000, sigma: {start: 1.5, end: 0.1}, learning_rate: lin_0.1}
Rosenbrock: &valley {<<: *function, n_timesteps: 100_000, sigma: {start: 0.05, end: 0.01}, learning_rate: lin_0.003}
Beale: *valley
Mastermind: {<<: *function, n_timesteps: 10_000, fitness_shaping: rank, sigma: {start: 2, end: 0.3}, learning_rate: lin_2}

# An elite is never scored again, so with one episode for each member, the archive would fill with lucky ones.
default:
  policy: auto
  n_timesteps: 3_000_000
  population_size: 32
  emitter: line
  sigma: 0.2
  measures: [mean_observation_0, mean_action_0]
  rescale_actions: true
  episodes_per_member: 8
  cells: [10, 10]
  normalize_observations: true
  policy_kwargs: {net_arch: [16]}

# The measures are the cart's final position and the fraction of pushes to the right.
CartPole-v1:
  n_timesteps: 600_000
  eval_freq: 20_000
  eval_episodes: 32
  stop_reward: 500
  population_size: 32
  episodes_per_member: 4
  emitter: line
  sigma: 0.5
  measures: [last_observation_0, mean_action_0]
  measure_ranges: [[-2.4, 2.4], [0, 1]]
  cells: [8, 4]
  policy_kwargs: {net_arch: []}

# The settings of Fontaine and Nikolaidis (2023).
MeasuredSphere:
  n_timesteps: 5_400_000
  eval_episodes: 1
  final_episodes: 1
  emitter: cma-mae
  sigma: 0.5
  cells: [100, 100]
  measure_ranges: [[-256, 256], [-256, 256]]

# The measures are the maximum velocity of the first joint and the mean action.
Acrobot-v1:
  n_timesteps: 600_000
  eval_freq: 20_000
  eval_episodes: 30
  stop_reward: -82
  population_size: 24
  episodes_per_member: 4
  emitter: line
  sigma: 0.5
  measures: [max_observation_4, mean_action_0]
  cells: [4, 4]
  policy_kwargs: {net_arch: []}

# The measures are the car's leftmost and rightmost positions.
# With fewer episodes per member, an elite may fail from initial states that it was not evaluated on.
MountainCarContinuous-v0:
  n_timesteps: 4_000_000
  eval_freq: 200_000
  eval_episodes: 300
  stop_reward: 93
  population_size: 24
  episodes_per_member: 10
  emitter: line
  sigma: 2
  measures: [min_observation_0, max_observation_0]
  measure_ranges: [[-1.2, -0.4], [-0.6, 0.6]]
  cells: [2, 3]
  policy_kwargs: {net_arch: [], squash_output: true}

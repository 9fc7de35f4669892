# Published mean returns, by source, environment and the algorithm of this zoo that they are shown beside.

# The RL Baselines3 Zoo's benchmark.md: one run each, on -v2 of the lunar landers and -v3 of the MuJoCo tasks.
RL Zoo:
  CartPole-v1: {ppo: 500, a2c: 500, dqn: 500, ars: 500, qrdqn: 500, trpo: 500}
  Acrobot-v1: {ppo: -73.5, a2c: -83.4, dqn: -76.6, ars: -82.9, qrdqn: -69.1, trpo: -83.1}
  MountainCar-v0: {ppo: -110.4, dqn: -100.8, ars: -122.0, qrdqn: -106.0, trpo: -107.3}
  LunarLander-v3: {ppo: 242.1, dqn: 154.4, qrdqn: 70.2}
  Pendulum-v1: {ppo: -172.2, sac: -157.0, td3: -151.9, ddpg: -152.1, tqc: -151, trpo: -174.6, a2c: -163.0}
  MountainCarContinuous-v0: {ppo: 88.3, sac: 94.7, td3: 93.5, ddpg: 93.5, ars: 96.7, tqc: 63.6, trpo: 92.5, a2c: 91.2}
  LunarLanderContinuous-v3: {ppo: 270.9, sac: 260.4, td3: 207.5}
  BipedalWalker-v3: {ppo: 288}
  Swimmer-v5: {ppo: 282, sac: 346, ars: 355}
  Hopper-v5: {ppo: 2410, tqc: 3754}
  HalfCheetah-v5: {ppo: 5819, sac: 9535}
  Walker2d-v5: {ppo: 3479}
  Ant-v5: {ppo: 1327}
  Humanoid-v5: {tqc: 7239}
  pearl_zoo/CartPoleNoVel-v1: {ppo_lstm: 500}
  pearl_zoo/PendulumNoVel-v1: {ppo_lstm: -218}
  PongNoFrameskip-v4: {dqn: 20.6}
  BreakoutNoFrameskip-v4: {dqn: 358.3}

RL Zoo's ARS:
  HalfCheetah-v5: {adames: 4815}
  Hopper-v5: {adames: 3344}
  Walker2d-v5: {adames: 2994}

# CleanRL's docs/benchmark: three seeds, after one million steps on the -v4 tasks.
CleanRL's TD3:
  HalfCheetah-v5: {cemrl: 9583}
  Hopper-v5: {cemrl: 3135}
  Walker2d-v5: {cemrl: 4058}

# The results in DAVIAN-Robotics/SimbaV2: ten seeds, after one million steps on the -v4 tasks.
SimbaV2:
  HalfCheetah-v5: {crossq: 12893}
  Hopper-v5: {crossq: 2467}
  Walker2d-v5: {crossq: 6257}
  Ant-v5: {crossq: 6980}

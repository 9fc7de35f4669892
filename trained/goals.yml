# The environments of the zoo: the algorithms that get an agent for each, and the threshold (`mark`) that it should reach.
#
# measure: return     the mean return (the default)
#          successes  the fraction of episodes that end at the goal
#          wins       the fraction of games won against the built-in player `opponent`, from the side where it is lowest
#          unbeaten   the same for games that are won or drawn
# episodes: how many are played, from each side in a game (default: 100)
# runs: the number of seeds (default: five, or three on a benchmark or if the first run takes five minutes)
# benchmark: true for a standard benchmark, where no run stops early and the final model is scored, not the best one
# marks: those of single algorithms, where they differ

HalfCheetah-v5: {mark: 4800, benchmark: true, algos: [crossq, sac, cemrl, ppo, adames]}
Hopper-v5: {mark: 2400, benchmark: true, algos: [tqc, crossq, cemrl, ppo, adames]}
Walker2d-v5: {mark: 3479, benchmark: true, algos: [crossq, cemrl, ppo, adames]}
Ant-v5: {mark: 1327, benchmark: true, algos: [crossq, ppo]}
Humanoid-v5: {mark: 5000, benchmark: true, algos: [tqc]}

CartPole-v1: {mark: 475, algos: [ppo, a2c, dqn, dynaq, es, adames, ga, cmaes, pgpe, ars, mapelites, pbt, trpo, qrdqn, sac]}
Acrobot-v1: {mark: -100, algos: [ppo, a2c, dqn, dynaq, es, adames, ga, cmaes, pgpe, ars, mapelites, pbt, trpo, qrdqn]}
MountainCar-v0: {mark: -110, algos: [ppo, dqn, es, adames, ga, cmaes, trpo, qrdqn]}
LunarLander-v3: {mark: 200, algos: [ppo, dqn, es, adames, ga, qrdqn]}
Taxi-v4: {mark: 7, algos: [ppo_mask, dqn]}
FrozenLake-v1: {mark: 0.7, episodes: 1000, algos: [ppo, dqn]}

Pendulum-v1: {mark: -180, algos: [ppo, sac, td3, ddpg, cemrl, adames, ga, erl, tqc, crossq, trpo, a2c]}
MountainCarContinuous-v0: {mark: 90, algos: [ppo, sac, td3, cemrl, es, adames, ga, cmaes, pgpe, ars, mapelites, erl, tqc, ddpg, trpo, a2c]}
LunarLanderContinuous-v3: {mark: 200, algos: [ppo, sac, td3, cemrl, adames, ga]}
InvertedPendulum-v5: {mark: 950, algos: [ppo, sac, td3, ddpg, cemrl, es, adames, ga, cmaes, pgpe, ars, a2c, trpo, pbt, tqc, crossq, erl]}
InvertedDoublePendulum-v5: {mark: 9100, algos: [ppo, sac]}
Reacher-v5: {mark: -3.75, episodes: 500, algos: [sac]}

BipedalWalker-v3: {mark: 280, algos: [ppo, adames]}
Swimmer-v5: {mark: 280, algos: [ppo, sac, cemrl, adames, ars]}

pearl_zoo/CartPoleNoVel-v1: {mark: 475, algos: [ppo_lstm, ppo]}
pearl_zoo/PendulumNoVel-v1: {mark: -218, algos: [ppo_lstm]}
popgym-RepeatPreviousEasy-v0: {mark: 0.9, algos: [ppo_lstm]}
MiniGrid-DoorKey-5x5-v0: {mark: 0.9, algos: [ppo]}
PongNoFrameskip-v4: {mark: 15, episodes: 20, algos: [dqn]}
BreakoutNoFrameskip-v4: {mark: 30, episodes: 20, runs: 1, algos: [dqn]}

pearl_zoo/BitFlip-v0: {mark: 0.95, measure: successes, algos: [her]}
FetchReach-v4: {mark: 0.95, measure: successes, algos: [her]}
parking-v0: {mark: 0.95, measure: successes, algos: [her]}

mpe/simple_spread-v4: {mark: -8.5, marks: {maddpg: -10.5}, episodes: 1000, algos: [ppo, qmix, maddpg]}
pearl_zoo/TwoStep-v0: {mark: 8, episodes: 1, algos: [qmix]}
mpe/simple_speaker_listener-v4: {mark: -12, algos: [ppo, maddpg, qmix]}
classic/tictactoe-v3: {mark: 1, measure: unbeaten, opponent: "minimax:9", runs: 3, algos: [ppo, ppo_mask, alphazero]}
classic/connect_four-v3: {mark: 0.8, marks: {alphazero: 0.9}, measure: wins, opponent: lookahead, episodes: 1000, runs: 3, algos: [ppo, alphazero]}

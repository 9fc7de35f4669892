"""The mean return that counts as solving each environment, for the zoo and for the scores benchmark."""

PASS_MARKS: dict[str, float] = {
    "CartPole-v1": 475,
    "Acrobot-v1": -100,
    "MountainCar-v0": -110,
    "LunarLander-v3": 200,
    "Pendulum-v1": -180,
    "MountainCarContinuous-v0": 90,
    "LunarLanderContinuous-v3": 200,
    "InvertedPendulum-v5": 950,
    "BipedalWalker-v3": 280,
    "Swimmer-v5": 280,
    "Hopper-v5": 2_400,
    "HalfCheetah-v5": 4_800,
}

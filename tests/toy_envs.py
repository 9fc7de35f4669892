"""Little environments whose right answers are known, and tiny agents to run on them."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from toy_games import NIM

import pearl_zoo
from pearl_zoo.storage.state import capture, split_arrays

ALGORITHMS = ("PPO", "A2C", "DQN", "DynaQ", "DDPG", "TD3", "SAC", "HER", "ES", "AdamES", "GA", "CEMRL")
ON_POLICY = ("PPO", "A2C")
EVOLUTION = ("ES", "AdamES", "GA")
CONTINUOUS_ONLY = ("DDPG", "TD3", "SAC", "CEMRL", "TQC", "CrossQ", "ERL", "TD3BC")
DISCRETE_ONLY = ("DQN", "DynaQ", "HER")

_REPLAY = {"buffer_size": 300, "learning_starts": 12, "batch_size": 8}
_Q = {**_REPLAY, "train_freq": 2, "target_update_interval": 14, "learning_rate": 1e-3}
_TINY = {
    "PPO": {"n_steps": 16, "batch_size": 8, "n_epochs": 2},
    "A2C": {},
    "AlphaZero": {"n_envs": 2, "n_simulations": 4, "train_freq": 10, "batch_size": 4, "gradient_steps": 2},
    "DQN": _Q,
    "DynaQ": {**_Q, "planning_starts": 2, "model_arch": [8]},
    "HER": _Q,
    **dict.fromkeys(("DDPG", "TD3", "SAC"), _REPLAY),
    **{name: {"population_size": 4} for name in EVOLUTION},
    "RecurrentPPO": {"n_steps": 16, "batch_size": 8, "n_epochs": 2},
    **{name: {"population_size": 4} for name in ("CMAES", "PGPE")},
    "ARS": {"n_delta": 2},
    "MaskablePPO": {"n_steps": 16, "batch_size": 8, "n_epochs": 2},
    "TRPO": {"n_steps": 16, "batch_size": 8, "n_critic_updates": 2, "cg_max_steps": 3},
    "QRDQN": _Q,
    **dict.fromkeys(("TQC", "CrossQ"), _REPLAY),
    "MAPElites": {"population_size": 4, "measures": ["mean_action_0", "length"]},
    "ERL": {**_REPLAY, "population_size": 4, "gradient_steps": 4},
    **{name: {**_REPLAY, "online": True} for name in ("IQL", "TD3BC")},
    "PBT": {"population_size": 3, "perturbation_interval": 20},
    "CEMRL": {**_REPLAY, "population_size": 4, "gradient_steps": 4},
}


def tiny(name, env=None, policy="MlpPolicy", **settings):
    """An agent that makes several updates within 60 steps, by default on a task that suits it."""
    policy_kwargs = {"net_arch": [8], **settings.pop("policy_kwargs", {})}
    settings = {"seed": 0, "engine": "compiled", **_TINY[name], "policy_kwargs": policy_kwargs, **settings}
    if name == "PBT":
        learner = settings.pop("model_class", "PPO")
        return pearl_zoo.PBT(learner, env or env_id(learner), policy=policy, **_TINY[learner] | settings)
    return getattr(pearl_zoo, name)(policy, env_id(name) if env is None else env, **settings)


def logged(env, n_steps):
    """A dataset of random actions."""
    recorder = pearl_zoo.PPO.from_spaces("auto", env.observation_space, env.action_space, engine="eager")
    return pearl_zoo.record_dataset(recorder, n_steps, env=env, epsilon=1)


def env_id(name):
    if name == "AlphaZero":
        return NIM
    return "toy/Goals-v0" if name == "HER" else "toy/Drift-v0" if name in CONTINUOUS_ONLY else "toy/DriftDiscrete-v0"


def actions_for(name):
    return spaces.Box(-2.0, 2.0, (2,)) if name in (*CONTINUOUS_ONLY, "ES") else spaces.Discrete(3)


def arrays_of(state):
    """VectorSimulator of every array in a module, a buffer or a tree of them, by path."""
    arrays = {}
    split_arrays(capture(state), arrays)
    return {path: array.copy() for path, array in arrays.items()}


def weights(model):
    return arrays_of(model.get_parameters())


def same(first, second):
    return first.keys() == second.keys() and all(np.array_equal(first[key], second[key]) for key in first)


def observations(model, count=16):
    """A batch from the model's observation space."""
    space = gym.vector.utils.batch_space(model.observation_space, count)
    space.seed(0)
    return space.sample()


class Drift(gym.Env):
    """A noisy point to keep near the origin. Episodes end either way, after varying numbers of steps."""

    def __init__(self, action_space=None, offset=0.0, limit=11):
        self.observation_space = spaces.Box(offset - 5, offset + 5, (3,))
        self.action_space = action_space or spaces.Box(-2.0, 2.0, (2,))
        self.offset, self.limit = offset, limit

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps, self.point = 0, self.np_random.uniform(-1, 1, 3)
        return self.observe(), {}

    def step(self, action):
        self.steps += 1
        push = np.mean(action) - isinstance(self.action_space, spaces.Discrete)
        self.point = self.point + 0.2 * push + 0.15 * self.np_random.standard_normal(3)
        return self.observe(), 1 - abs(self.point[0]), bool(abs(self.point[0]) > 1.2), self.steps >= self.limit, {}

    def observe(self):
        return (self.point + self.offset).astype(np.float32)


class InUnits(Drift):
    """Drift, with its observations, actions and rewards multiplied by `unit`. `levels` makes the actions discrete."""

    def __init__(self, unit=500.0, levels=None):
        super().__init__(spaces.Box(-unit, unit, (1,)) if levels is None else spaces.Discrete(levels))
        self.unit, self.observation_space = unit, spaces.Box(-5 * unit, 5 * unit, (3,))

    def step(self, action):
        observation, reward, *rest = super().step(action / self.unit if np.ndim(action) else action > 0)
        return observation, reward * self.unit, *rest

    def observe(self):
        return super().observe() * np.float32(self.unit)


class Constant(gym.Env):
    """One observation and the reward 1, until the given flags end the episode."""

    observation_space = spaces.Box(0.0, 1.0, (1,))

    def __init__(self, action_space=None, length=5, terminated=False, truncated=True):
        self.action_space = action_space or spaces.Discrete(2)
        self.length, self.flags = length, (terminated, truncated)

    def reset(self, *, seed=None, options=None):
        self.steps = 0
        return np.ones(1, np.float32), {}

    def step(self, action):
        self.steps += 1
        return np.ones(1, np.float32), 1.0, *(flag and self.steps >= self.length for flag in self.flags), {}


class Counting(Constant):
    """Observes the number of steps so far, and pays that number. It reuses its array, as some simulators do."""

    observation_space = spaces.Box(0.0, 1000.0, (1,))

    def reset(self, *, seed=None, options=None):
        self.steps, self.array = 0, np.zeros(1, np.float32)
        return self.array, {}

    def step(self, action):
        _, _, *rest = super().step(action)
        self.array = self.array if not any(rest[:2]) else self.array.copy()
        self.array += 1
        return self.array, float(self.steps), *rest


class AnySpaces(gym.Env):
    """Gives random observations of any space, and raises on an action that its space does not contain."""

    def __init__(self, observation_space, action_space):
        self.observation_space, self.action_space = observation_space, action_space

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.observation_space.seed(seed)
        self.steps = 0
        return self.observation_space.sample(), {}

    def step(self, action):
        action = np.asarray(action) if isinstance(self.action_space, spaces.Box) else action
        assert self.action_space.contains(action), f"{action!r} is not in {self.action_space}"
        self.steps += 1
        return (
            self.observation_space.sample(),
            self.np_random.random() * (1.0 if isinstance(action, dict | tuple) else np.sum(action, dtype=float)),
            False,
            self.steps >= 6,
            {},
        )


class Masked(gym.Env):
    """Raises on an illegal action. `where` is "observation", "info", "step info" (not at reset) or "method"."""

    def __init__(self, where="info", action_space=None, empty_at=None):
        self.where, self.empty_at = where, empty_at
        self.action_space = action_space or spaces.Discrete(4)
        space = self.action_space
        self.choices = [2] * space.n if isinstance(space, spaces.MultiBinary) else np.ravel(getattr(space, "nvec", 4))
        self.observation_space = spaces.Box(0.0, 1.0, (2,))
        if where == "observation":
            mask_space = spaces.MultiBinary(int(sum(self.choices)))
            self.observation_space = spaces.Dict(observation=self.observation_space, action_mask=mask_space)
        if where == "method":
            self.action_masks = lambda: self.mask

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        observation, info = self.observe(over=False)
        if self.where == "step info":
            self.mask, info = np.ones_like(self.mask), {}
        return observation, info

    def step(self, action):
        if not self.is_legal(action):
            raise RuntimeError(f"{action} is illegal under {self.mask}")
        self.steps += 1
        over = self.steps >= 3 and bool(self.np_random.random() < 0.3)
        observation, info = self.observe(over)
        return observation, float(np.sum(action)), over, self.steps >= 7, info

    def is_legal(self, action):
        return self.mask[np.cumsum(self.choices) - self.choices + np.ravel(action).astype(int)].all()

    def observe(self, over):
        groups = [self.np_random.permutation(count) < count // 2 for count in self.choices]
        self.mask = np.concatenate(groups).astype(np.int8) * (not over and self.steps != self.empty_at)
        point = self.np_random.random(2, np.float32)
        if self.where == "observation":
            return {"observation": point, "action_mask": self.mask}, {}
        return point, {"action_mask": self.mask} if "info" in self.where else {}


class Goals(gym.Env):
    """A walk on a line. Falling short of the goal costs 1 and passing it 2, so swapped arguments show."""

    def __init__(self, shape=(1,), action_space=None, vectorised=True, length=5):
        goal = spaces.Box(-100.0, 100.0, shape)
        self.observation_space = spaces.Dict(observation=goal, achieved_goal=goal, desired_goal=goal)
        self.action_space = action_space or spaces.Discrete(3)
        self.shape, self.vectorised, self.length = shape, vectorised, length

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps, self.place, self.goal = 0, 0, self.np_random.choice([-3, -2, 2, 3])
        return self.observe(), {}

    def step(self, action):
        self.steps += 1
        self.place += round(float(np.ravel(action)[0])) - isinstance(self.action_space, spaces.Discrete)
        seen = self.observe()
        reward = float(self.compute_reward(seen["achieved_goal"], seen["desired_goal"], {}))
        return seen, reward, reward == 0, self.steps >= self.length, {"is_success": reward == 0}

    def compute_reward(self, achieved_goal, desired_goal, info):
        axes = tuple(range(-len(self.shape), 0)) if self.vectorised else None
        gap = np.mean(achieved_goal - desired_goal, axes)
        return -1.0 * (gap < 0) - 2.0 * (gap > 0)

    def observe(self):
        place, goal = (np.full(self.shape, value, np.float32) for value in (self.place, self.goal))
        return {"observation": place, "achieved_goal": place.copy(), "desired_goal": goal}


class Sign(gym.Env):
    """Eight steps, whose reward is 1 if the action has the sign of the observation, and else 0."""

    observation_space = spaces.Box(-1.0, 1.0, (1,))

    def __init__(self, action_space=None):
        self.action_space = action_space or spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self.observe(), {}

    def step(self, action):
        self.steps += 1
        reward = float((np.ravel(action)[0] > 0) == (self.sign > 0))
        return self.observe(), reward, self.steps >= 8, False, {}

    def observe(self):
        self.sign = self.np_random.choice([-1.0, 1.0])
        return np.array([self.sign], np.float32)


class Unrepeatable(Masked):
    """Ignores its seed, as a simulator that is not deterministic does."""

    def reset(self, *, seed=None, options=None):
        return super().reset(seed=None)


for _name, _make in {
    "Drift": Drift,
    "DriftDiscrete": lambda **kwargs: Drift(spaces.Discrete(3), **kwargs),
    "Goals": Goals,
    "GoalsContinuous": lambda: Goals(action_space=spaces.Box(-1.4, 1.4, (1,))),
    "InUnits": InUnits,
    "Masked": Masked,
    "Unrepeatable": Unrepeatable,
}.items():
    gym.register(f"toy/{_name}-v0", _make, disable_env_checker=True)

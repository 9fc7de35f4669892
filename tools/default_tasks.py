"""Small tasks outside the zoo, on which the `default` settings are scored. Importing this module registers them.

The first three use unnormalised, real-world units. With `levels`, a task has that many discrete actions.
"""

import math
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete

from pearl_zoo import JitEnv


def standard_normal(noise: np.ndarray) -> float:
    return math.sqrt(-2 * math.log(1 - noise[0])) * math.cos(math.tau * noise[1])


class Control(JitEnv):
    """A task whose action is one number in `action_range`."""

    action_range: tuple[float, float]
    max_episode_steps, noise_size = 100, 3

    def __init__(self, levels: int | None = None) -> None:
        self.observation_space = Box(-np.inf, np.inf, (self.state_size,))
        self.action_space = Box(*self.action_range, (1,)) if levels is None else Discrete(levels)
        self.levels = np.linspace(*self.action_range, levels or 0)

    def transition(self, state: np.ndarray, action: Any, noise: np.ndarray) -> tuple[float, bool]:
        value = self.levels[action] if isinstance(action, int) else action[0]
        return self.advance(state, value, noise), False

    def advance(self, state: np.ndarray, action: float, noise: np.ndarray) -> float:
        raise NotImplementedError


class Inventory(Control):
    """Order up to 500 units a day against a seasonal demand. Rewards are profits in the hundreds."""

    action_range, state_size = (0.0, 500.0), 2  # the stock and the day

    def initial(self, state: np.ndarray, noise: np.ndarray) -> None:
        state[0], state[1] = 300 * noise[0], 50 * noise[1]

    def advance(self, state: np.ndarray, action: float, noise: np.ndarray) -> float:
        available = min(state[0] + action, 2000.0)
        sold = min(available, max(0.0, self.forecast(state) + 30 * standard_normal(noise)))
        state[0], state[1] = available - sold, state[1] + 1
        return 5 * sold - 2 * action - 0.2 * state[0]

    def observe(self, state: np.ndarray, out: np.ndarray) -> None:
        out[0], out[1] = state[0], self.forecast(state)

    def forecast(self, state: np.ndarray) -> float:
        return 180 + 100 * math.sin(math.tau * state[1] / 50)


class Thermostat(Control):
    """Heat a room with up to 5,000 watts. Temperatures are in kelvin, and rewards are in the thousandths."""

    action_range, state_size = (0.0, 5000.0), 3  # the temperatures in the room, outside, and of the set point

    def initial(self, state: np.ndarray, noise: np.ndarray) -> None:
        state[0], state[1], state[2] = 285 + 10 * noise[0], 268 + 20 * noise[1], 290 + 6 * noise[2]

    def advance(self, state: np.ndarray, action: float, noise: np.ndarray) -> float:
        state[0] += 0.1 * (state[1] - state[0]) + action / 1500 + 0.05 * standard_normal(noise)
        return -1e-3 * abs(state[0] - state[2])


class Stage(Control):
    """Move a microscope's stage to a place some millimetres away, in metres, with a force of up to 2 millinewtons."""

    action_range, state_size = (-0.002, 0.002), 2  # the offset and the speed

    def initial(self, state: np.ndarray, noise: np.ndarray) -> None:
        state[0] = 0.003 * (2 * noise[0] - 1)

    def advance(self, state: np.ndarray, action: float, noise: np.ndarray) -> float:
        state[1] += 0.5 * (action - state[1])
        state[0] = min(max(state[0] + 0.1 * state[1], -0.005), 0.005)
        return -1e7 * abs(state[0])


class Recall(JitEnv):
    """The first observation shows one of four cues. Repeating it ten steps later earns 1."""

    CUES, DELAY = 4, 10
    observation_space, action_space = Box(0, 1, (CUES + 1,)), Discrete(CUES)
    state_size, noise_size = 2, 1  # the cue and the time

    def initial(self, state: np.ndarray, noise: np.ndarray) -> None:
        state[0] = int(self.CUES * noise[0])

    def transition(self, state: np.ndarray, action: int, noise: np.ndarray) -> tuple[float, bool]:
        is_asked = state[1] == self.DELAY
        state[1] += 1
        return 1.0 if is_asked and action == state[0] else 0.0, is_asked

    def observe(self, state: np.ndarray, out: np.ndarray) -> None:
        out[int(state[0])], out[self.CUES] = state[1] == 0, state[1] == self.DELAY


class Robots(JitEnv):
    """Three robots on a 5 x 5 grid share a reward of 1 whenever two of them are on the crate, which then moves."""

    SIZE, CRATE = 5, 3
    MOVES = np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]])
    agents = ("robot_0", "robot_1", "robot_2")
    observation_space, action_space = Box(-SIZE, SIZE, (8,)), Discrete(len(MOVES))
    max_episode_steps, state_size, noise_size = 50, 8, 8  # the positions of the robots, and then of the crate

    def initial(self, state: np.ndarray, noise: np.ndarray) -> None:
        state[:] = np.floor(self.SIZE * noise)

    def transition(self, state: np.ndarray, action: np.ndarray, noise: np.ndarray) -> tuple[float, bool]:
        places, lifting = state.reshape(4, 2), 0
        for robot in range(3):
            for axis in range(2):
                places[robot, axis] = min(max(places[robot, axis] + self.MOVES[action[robot], axis], 0), self.SIZE - 1)
            lifting += places[robot, 0] == places[self.CRATE, 0] and places[robot, 1] == places[self.CRATE, 1]
        if lifting < 2:
            return 0.0, False
        places[self.CRATE] = np.floor(self.SIZE * noise[:2])
        return 1.0, False

    def observe(self, state: np.ndarray, out: np.ndarray) -> None:
        """A robot sees its own position, and the offsets of the crate and of the other robots."""
        for robot in range(3):
            for axis in range(2):
                own = out[robot, axis] = state[2 * robot + axis]
                for at, other in enumerate((self.CRATE, (robot + 1) % 3, (robot + 2) % 3), 1):
                    out[robot, 2 * at + axis] = state[2 * other + axis] - own


class Plotter(gym.Env[dict[str, np.ndarray], np.ndarray]):
    """Move a pen to within 20 mm of a goal on a table of 1,000 mm. Each step away from the goal costs 1."""

    observation_space = Dict({key: Box(0, 1000, (2,)) for key in ("observation", "achieved_goal", "desired_goal")})
    action_space = Box(-50, 50, (2,))

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        super().reset(seed=seed)
        self._pen, self._goal = self.np_random.uniform(0, 1000, (2, 2)).astype(np.float32)
        return self._observation(), {}

    def step(self, action: np.ndarray) -> tuple[dict[str, np.ndarray], float, bool, bool, dict[str, Any]]:
        self._pen = np.clip(self._pen + action, 0, 1000, dtype=np.float32)
        return self._observation(), float(self.compute_reward(self._pen, self._goal, {})), False, False, {}

    def compute_reward(self, achieved_goal: np.ndarray, desired_goal: np.ndarray, info: Any) -> np.ndarray:
        return -(np.linalg.norm(achieved_goal - desired_goal, axis=-1) > 20).astype(np.float32)

    def _observation(self) -> dict[str, np.ndarray]:
        return {"observation": self._pen.copy(), "achieved_goal": self._pen.copy(), "desired_goal": self._goal.copy()}


class Nim(JitEnv):
    """Two players take stones from one of three heaps, and whoever takes the last one wins."""

    HEAPS, MOST = (3, 4, 5), 5
    agents = ("first", "second")
    observation_space, action_space = Box(0, 1, (3, MOST)), Discrete(3 * MOST)
    state_size = 4  # the heaps, and the player to move

    def initial(self, state: np.ndarray, noise: np.ndarray) -> None:
        state[0], state[1], state[2] = self.HEAPS

    def current_player(self, state: np.ndarray) -> int:
        return int(state[3])

    def observe(self, state: np.ndarray, out: np.ndarray) -> None:
        for heap in range(3):
            out[:, heap, : int(state[heap])] = 1

    def action_masks(self, state: np.ndarray, out: np.ndarray) -> None:
        for action in range(len(out)):
            out[action] = action % self.MOST < state[action // self.MOST]

    def transition(self, state: np.ndarray, action: int, noise: np.ndarray) -> tuple[tuple[float, float], bool]:
        state[action // self.MOST] -= action % self.MOST + 1
        is_over = state[0] + state[1] + state[2] == 0
        first_players_reward = (1 - 2 * state[3]) * is_over
        state[3] = 1 - state[3]
        return (first_players_reward, -first_players_reward), is_over


for _simulator in (Inventory, Thermostat, Stage, Recall, Robots, Nim):
    _simulator.register(f"{_simulator.__name__}-v0")
gym.register("Plotter-v0", Plotter, max_episode_steps=40)

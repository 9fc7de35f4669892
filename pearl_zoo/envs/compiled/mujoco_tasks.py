"""Gymnasium's MuJoCo tasks as `JitEnv`s, which call the C library of the installed `mujoco` package.

The model, the spaces and the keywords with their defaults all come from Gymnasium's own environment.
"""

import inspect
import math
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np

from pearl_zoo.envs.compiled.interface import JitEnv
from pearl_zoo.envs.compiled.mujoco_library import (
    mj_contact_forces,
    mj_forward,
    mj_get_state,
    mj_reset_data,
    mj_set_state,
    mj_step,
    mujoco,
)
from pearl_zoo.errors import EnvError

# The solver starts from the previous accelerations, so an exact continuation needs those too.
_PHYSICS = int(mujoco.mjtState.mjSTATE_FULLPHYSICS) | int(mujoco.mjtState.mjSTATE_WARMSTART)
# These two optimisations only cost time on a single robot. Older versions of MuJoCo lack some of the flags.
_FOR_LARGE_SCENES = sum(int(getattr(mujoco.mjtDisableBit, f"mjDSBL_{name}", 0)) for name in ("MIDPHASE", "ISLAND"))
_SLEEP = int(getattr(mujoco.mjtEnableBit, "mjENBL_SLEEP", 0))
_DATA_ARRAYS = "qpos qvel ctrl xpos xipos site_xpos cinert cvel cfrc_ext qfrc_actuator qfrc_constraint"
_DISTANCE, _OBSERVATION = 0, 1  # places in the state
Outcome = tuple[float, bool]


class MujocoTask(JitEnv):
    """A task defines `outcome`, and overrides the other hooks where it differs from the usual.

    The state holds the distance travelled, the observation, and then MuJoCo's own state. The first two are stored
    because MuJoCo derives them in the course of a step, and they cannot be computed from the state after it.
    Each thread has one `mjData`, whose arrays the methods find as flat attributes such as `self.qpos`.
    """

    max_episode_steps = 1000
    hidden_positions = 0  # the leading entries of `qpos` that `exclude_current_positions_from_observation` removes
    has_normal_velocities = False  # whether the noise of the initial velocities is normal, and not uniform
    uses_contact_forces = False
    speed_limit = math.inf  # at which the observed velocities are clipped

    if TYPE_CHECKING:  # the keywords and the scratch become attributes

        def __getattr__(self, name: str) -> Any: ...

    def __init__(self, **kwargs: Any) -> None:
        original: Any = gym.make(f"{type(self).__name__}-v5", **kwargs).unwrapped
        for name, parameter in inspect.signature(type(original)).parameters.items():
            if parameter.kind is not parameter.VAR_KEYWORD:
                setattr(self, name, _as_attribute(name, kwargs.get(name, parameter.default)))
        self.model, self.timestep, self.frame_skip = original.model, original.model.opt.timestep, original.frame_skip
        if self.model.nplugin or self.model.opt.enableflags & _SLEEP:
            raise EnvError(
                f"{self.xml_file} has plugins or sleeping bodies, which the compiled version does not support. Use "
                f"Gymnasium's {original.spec.id}."
            )
        if "xml_file" in kwargs:  # try the model in Python, where a fatal error is an exception on every system
            original.reset(seed=0)
            original.step(original.action_space.high)
        else:
            self.model.opt.disableflags |= _FOR_LARGE_SCENES
        self.observation_space, self.action_space = original.observation_space, original.action_space
        if not getattr(self, "exclude_current_positions_from_observation", False):
            self.hidden_positions = 0
        self.physics_start = _OBSERVATION + original.observation_space.shape[0]
        self.state_size = self.physics_start + mujoco.mj_stateSize(self.model, _PHYSICS)
        self.noise_size = self.model.nq + self.model.nv * (1 + self.has_normal_velocities)

    def make_scratch(self) -> dict[str, Any]:
        data = mujoco.MjData(self.model)
        arrays = {name: getattr(data, name).reshape(-1) for name in _DATA_ARRAYS.split()}
        return {"data": data, "m": self.model._address, "d": data._address, **arrays}  # noqa: SLF001

    def initial(self, state: np.ndarray, noise: np.ndarray) -> None:
        mj_reset_data(self.m, self.d)
        self.randomize(noise)
        mj_forward(self.m, self.d)
        self.store(state)

    def transition(self, state: np.ndarray, action: np.ndarray, noise: np.ndarray) -> Outcome:
        mj_set_state(self.m, self.d, state[self.physics_start :].ctypes, _PHYSICS)
        _append(self.ctrl, 0, action)
        for _ in range(self.frame_skip):
            mj_step(self.m, self.d)
        if self.uses_contact_forces:
            mj_contact_forces(self.m, self.d)
        before = state[_DISTANCE]
        self.store(state)
        speed = (state[_DISTANCE] - before) / (self.timestep * self.frame_skip)
        return self.outcome(speed, _sum_of_squares(self.ctrl))

    def observe(self, state: np.ndarray, out: np.ndarray) -> None:
        for at in range(len(out)):
            out[at] = state[_OBSERVATION + at]

    def store(self, state: np.ndarray) -> None:
        state[_DISTANCE] = self.distance()
        self.write_observation(state[_OBSERVATION : self.physics_start])
        mj_get_state(self.m, self.d, state[self.physics_start :].ctypes, _PHYSICS)

    def randomize(self, noise: np.ndarray) -> None:
        """Add noise to the model's initial positions and velocities."""
        scale, n_positions, n_velocities = self.reset_noise_scale, len(self.qpos), len(self.qvel)
        for at in range(n_positions):
            self.qpos[at] += _within(scale, noise[at])
        for at in range(n_velocities):
            first = noise[n_positions + at]
            if self.has_normal_velocities:
                second = noise[n_positions + n_velocities + at]
                self.qvel[at] = scale * math.sqrt(-2 * math.log(1 - first)) * math.cos(math.tau * second)
            else:
                self.qvel[at] = _within(scale, first)

    def distance(self) -> float:
        return self.qpos[0]

    def write_observation(self, out: np.ndarray) -> int:
        """Fill `out`, and return the number of entries written."""
        at = _append(out, 0, self.qpos[self.hidden_positions :])
        return _append(out, at, self.qvel, -self.speed_limit, self.speed_limit)

    def outcome(self, speed: float, effort: float) -> Outcome:
        """Return the reward and `terminated`, given the forward speed and the sum of the squared actions."""
        raise NotImplementedError


class HalfCheetah(MujocoTask):
    hidden_positions, has_normal_velocities = 1, True

    def outcome(self, speed: float, effort: float) -> Outcome:
        return self.forward_reward_weight * speed - self.ctrl_cost_weight * effort, False


class Swimmer(HalfCheetah):
    hidden_positions, has_normal_velocities = 2, False


class _Upright(MujocoTask):
    """A runner that is also rewarded for staying healthy, which means that it has not fallen."""

    def outcome(self, speed: float, effort: float) -> Outcome:
        is_healthy = self.is_healthy()
        gain = self.forward_reward_weight * speed + self.healthy_reward * is_healthy
        cost = self.ctrl_cost_weight * effort + self.contact_cost()
        return gain - cost, self.terminate_when_unhealthy and not is_healthy

    def contact_cost(self) -> float:
        return 0.0


class Walker2d(_Upright):
    hidden_positions, speed_limit = 1, 10.0

    def is_healthy(self) -> bool:
        return _inside(self.qpos[1:2], self.healthy_z_range) and _inside(self.qpos[2:3], self.healthy_angle_range)


class Hopper(Walker2d):
    def is_healthy(self) -> bool:
        bounds = self.healthy_state_range
        return Walker2d.is_healthy(self) and _inside(self.qpos[2:], bounds) and _inside(self.qvel, bounds)


class Ant(_Upright):
    hidden_positions, has_normal_velocities, uses_contact_forces = 2, True, True
    main_body: Any

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.main_body = self.model.body(self.main_body).id

    def distance(self) -> float:
        return self.xpos[3 * self.main_body]

    def write_observation(self, out: np.ndarray) -> int:
        at, (low, high) = MujocoTask.write_observation(self, out), self.contact_force_range
        return _append(out, at, self.cfrc_ext[6:], low, high) if self.include_cfrc_ext_in_observation else at

    def is_healthy(self) -> bool:
        return self.healthy_z_range[0] <= self.qpos[2] <= self.healthy_z_range[1]

    def contact_cost(self) -> float:
        low, high = self.contact_force_range
        return self.contact_cost_weight * _sum_of_squares(self.cfrc_ext, low, high)


class Humanoid(_Upright):
    hidden_positions, uses_contact_forces = 2, True

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.masses = self.model.body_mass

    def distance(self) -> float:
        moment = mass = 0.0
        for body in range(len(self.masses)):
            moment, mass = moment + self.masses[body] * self.xipos[3 * body], mass + self.masses[body]
        return moment / mass

    def write_observation(self, out: np.ndarray) -> int:
        at = MujocoTask.write_observation(self, out)
        # The slices omit the world, which is the first body, and the free joint, which has no motors.
        at = _append(out, at, self.cinert[10:]) if self.include_cinert_in_observation else at
        at = _append(out, at, self.cvel[6:]) if self.include_cvel_in_observation else at
        at = _append(out, at, self.qfrc_actuator[6:]) if self.include_qfrc_actuator_in_observation else at
        return _append(out, at, self.cfrc_ext[6:]) if self.include_cfrc_ext_in_observation else at

    def is_healthy(self) -> bool:
        return _inside(self.qpos[2:3], self.healthy_z_range)

    def contact_cost(self) -> float:
        low, high = self.contact_cost_range
        return min(max(self.contact_cost_weight * _sum_of_squares(self.cfrc_ext), low), high)


class Reacher(MujocoTask):
    """The first two joints are the arm's, and the last two place the target."""

    max_episode_steps = 50

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.fingertip, self.target = (self.model.body(name).id for name in ("fingertip", "target"))

    def randomize(self, noise: np.ndarray) -> None:
        for joint in range(2):
            self.qpos[joint] += _within(0.1, noise[joint])
            self.qvel[joint] = _within(0.005, noise[4 + joint])
        radius, angle = 0.2 * math.sqrt(noise[2]), math.tau * noise[3]  # uniform in a disc
        self.qpos[2], self.qpos[3] = radius * math.cos(angle), radius * math.sin(angle)

    def gap(self, axis: int) -> float:
        return self.xpos[3 * self.fingertip + axis] - self.xpos[3 * self.target + axis]

    def write_observation(self, out: np.ndarray) -> int:
        for at in range(2):
            out[at], out[2 + at], out[4 + at] = math.cos(self.qpos[at]), math.sin(self.qpos[at]), self.qpos[2 + at]
            out[6 + at], out[8 + at] = self.qvel[at], self.gap(at)
        return 10

    def outcome(self, speed: float, effort: float) -> Outcome:
        gap = math.sqrt(self.gap(0) ** 2 + self.gap(1) ** 2 + self.gap(2) ** 2)
        return -self.reward_dist_weight * gap - self.reward_control_weight * effort, False


class InvertedPendulum(MujocoTask):
    def outcome(self, speed: float, effort: float) -> Outcome:
        has_fallen = abs(self.qpos[1]) > 0.2
        return 1.0 - has_fallen, has_fallen


class InvertedDoublePendulum(MujocoTask):
    has_normal_velocities = True

    def write_observation(self, out: np.ndarray) -> int:
        out[0] = self.qpos[0]
        for joint in range(1, 3):
            out[joint], out[2 + joint] = math.sin(self.qpos[joint]), math.cos(self.qpos[joint])
        return _append(out, _append(out, 5, self.qvel, -10.0, 10.0), self.qfrc_constraint[:1], -10.0, 10.0)

    def outcome(self, speed: float, effort: float) -> Outcome:
        tip_x, tip_height = self.site_xpos[0], self.site_xpos[2]
        cost = 0.01 * tip_x**2 + (tip_height - 2) ** 2 + 1e-3 * self.qvel[1] ** 2 + 5e-3 * self.qvel[2] ** 2
        return self.healthy_reward * (tip_height > 1) - cost, tip_height <= 1


def _as_attribute(name: str, value: Any) -> Any:
    """A range may be a list from a config file, and may mix integers with floats. Compiled code needs one type."""
    try:
        if name.endswith("_range"):
            low, high = map(float, value)
            return low, high
        return float(value) if name.endswith(("_weight", "_reward", "_scale")) else value
    except (TypeError, ValueError):
        wanted = "a pair of numbers" if name.endswith("_range") else "a number"
        raise EnvError(f"In env_kwargs, {name} must be {wanted}, not {value!r}.") from None


def _within(bound: float, uniform: float) -> float:
    return -bound + 2 * bound * uniform


def _inside(values: np.ndarray, bounds: tuple[float, float]) -> bool:
    is_inside = True
    for value in values:
        is_inside &= bounds[0] < value < bounds[1]
    return is_inside


def _append(out: np.ndarray, start: int, values: np.ndarray, low: float = -math.inf, high: float = math.inf) -> int:
    """Write the clipped values into `out` from `start` on, and return where they end."""
    for at in range(len(values)):
        out[start + at] = min(max(values[at], low), high)
    return start + len(values)


def _sum_of_squares(values: np.ndarray, low: float = -math.inf, high: float = math.inf) -> float:
    total = 0.0
    for value in values:
        total += min(max(value, low), high) ** 2
    return total

"""Agents on a device give the CPU's results. Each test runs on a stand-in, and on a GPU where there is one."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from stand_in_device import STAND_IN
from toy_envs import ALGORITHMS, AnySpaces, Drift, Masked, actions_for, observations, tiny, weights

import pearl_zoo
from pearl_zoo import SAC, PearlError, evaluate_policy
from pearl_zoo.agent import building
from pearl_zoo.callbacks import BaseCallback
from pearl_zoo.spaces.actions import ActionCodec
from pearl_zoo.utils.arrays import on_host

N_ENVS = 5  # unlike any other size here, so that the shape of a transfer tells what it was
pytestmark = pytest.mark.filterwarnings("ignore:This agent was trained with action masks", "ignore:.*to a meta param")


class TensorEnv(gym.vector.VectorWrapper):
    """Speaks tensors alone, and hands out the same buffer in every step, as simulators on a GPU do."""

    def __init__(self, env, device):
        super().__init__(env)
        self.device, self._buffer = torch.empty(0, device=building.named_device(device)).device, None

    def reset(self, *, seed=None, options=None):
        observation, infos = self.env.reset(
            seed=seed, options=options and {"reset_mask": self._read(options["reset_mask"])}
        )
        return self._observation(observation), self._tensors(infos)

    def step(self, actions):
        observation, *rest = self.env.step(self._read(actions))
        return self._observation(observation), *map(self._tensors, rest)

    def _read(self, tensor):
        assert tensor.device == self.device
        return (tensor.inner if hasattr(tensor, "inner") else tensor).numpy(force=True)

    def _observation(self, observation):
        if isinstance(observation, dict):
            return self._tensors(observation)
        self._buffer = self._tensors(observation) if self._buffer is None else self._buffer
        return self._buffer.copy_(self._tensors(observation))

    def _tensors(self, value):
        if isinstance(value, dict):
            return {key: self._tensors(part) for key, part in value.items()}
        if value.dtype == object:
            filler = next(row for row in value if row is not None)
            value = np.stack([filler if row is None else row for row in value])
        return torch.tensor(value, device=self.device)


def vector(make, mode=AutoresetMode.NEXT_STEP):
    return SyncVectorEnv([make] * N_ENVS, autoreset_mode=mode)


def assert_alike(first, second):
    assert first.num_timesteps == second.num_timesteps
    ours, expected = weights(first), weights(second)
    for key in expected:
        np.testing.assert_allclose(ours[key], expected[key], atol=1e-4, err_msg=key)


@pytest.mark.parametrize("name", ALGORITHMS)
def test_every_algorithm_learns_resumes_and_comes_back_to_the_cpu(name, device, tmp_path):
    there, here = (tiny(name, device=where, normalize_observations=True).learn(30) for where in (device, "cpu"))
    there.save(tmp_path / "half", include_replay=True)
    there = pearl_zoo.load(tmp_path / "half", device=device).learn(20, reset_num_timesteps=False)
    assert {parameter.device.type for parameter in there.policy.parameters()} == {building.named_device(device).type}
    assert_alike(there, here.learn(20, reset_num_timesteps=False))
    if device == "cuda":
        assert set(there.engine_paths.values()) <= {"a CUDA graph", "not run yet"}

    there.save(tmp_path / "whole")
    batch, back = observations(here), pearl_zoo.load(tmp_path / "whole", device="cpu")
    np.testing.assert_allclose(*(model.predict(batch, deterministic=True)[0] for model in (there, back)), atol=1e-4)


@pytest.mark.parametrize(
    ("name", "env", "settings"),
    [
        ("PPO", Drift, {"use_sde": True}),
        ("A2C", Drift, {}),
        ("PPO", lambda: Masked("info", spaces.MultiDiscrete([2, 4])), {}),
        ("DQN", None, {"prioritized_replay": True, "n_steps": 3, "buffer_size": 20, "train_freq": 23, "n_envs": 2}),
        ("TD3", None, {"buffer_size": 17}),
        ("DQN", lambda: AnySpaces(spaces.Box(0, 255, (4, 4, 3), np.uint8), spaces.Discrete(2)), {}),
    ],
)
def test_options(name, env, settings, device):
    assert_alike(
        *(
            tiny(name, env, device=where, **settings).learn(100 if "n_envs" in settings else 40)
            for where in (device, "cpu")
        )
    )


def test_the_copy_on_the_device_follows_a_reset(device):
    def run(where):
        model = tiny("TD3", device=where).learn(30)
        model.replay_buffer.reset()
        return model.learn(30, reset_num_timesteps=False)

    assert_alike(run(device), run("cpu"))


def test_a_replayed_observation_crosses_once(stand_in):
    model = SAC("MlpPolicy", Drift(limit=999), learning_starts=30, batch_size=32, device=STAND_IN, seed=0).learn(30)
    for _ in range(5):
        batch = model.sample_batch()
    assert batch["observations"].device.type == batch["next_observations"].device.type == "meta"
    assert stand_in.uploads.count((30, 3)) == 1
    assert (32, 3) not in stand_in.uploads
    assert {type(column) for column in model.replay_buffer.all().values()} == {np.ndarray}


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("name", ["PPO", "A2C", "AdamES", "ES", "GA"])
def test_a_tensor_environment_stays_on_the_device(name, mode, device, request):
    def make():
        return Drift(actions_for(name) if name != "PPO" else None)

    settings = {"normalize_observations": True, **({"n_steps": 6, "batch_size": 15} if name == "PPO" else {})}
    there = tiny(name, TensorEnv(vector(make, mode), device), device=device, **settings).learn(75)
    if device == STAND_IN:
        downloads = request.getfixturevalue("stand_in").downloads
        assert (4, N_ENVS) in downloads  # rewards, two flags, and whether the observations are finite
        assert not [shape for shape in downloads if len(shape) == 2 and shape[0] in (1, 3, 4, 5) and shape[1] in (2, 3)]
    assert_alike(there, tiny(name, vector(make, mode), **settings).learn(75))


@pytest.mark.parametrize(("name", "make"), [("DQN", Masked), ("SAC", Drift), ("CEMRL", Drift), ("PPO", Masked)])
def test_every_kind_of_agent_takes_a_tensor_environment_wherever_it_runs(name, make, device):
    expected = tiny(name, vector(make)).learn(40)
    for where in (device, "cpu"):
        env = TensorEnv(vector(make), device)
        model = tiny(name, env, device=where).learn(40)
        assert_alike(model, expected)
        assert evaluate_policy(model, env, 7, seed=0) == pytest.approx(
            evaluate_policy(expected, vector(make), 7, seed=0), abs=1e-3
        )


def test_callbacks_and_a_save_in_mid_rollout(device, tmp_path):
    seen = []

    class Look(BaseCallback):
        def _on_step(self):
            seen.append({name: self.locals[name] for name in ("new_obs", "actions", "rewards", "infos")})
            return self.n_calls < 13

    env = TensorEnv(vector(Drift), device)
    tiny("PPO", env, device=device).learn(80, Look()).save(tmp_path / "half", include_replay=True)
    assert {type(step[name]) for step in seen for name in ("new_obs", "actions", "rewards")} == {np.ndarray}
    ends = [info["terminal_observation"] for step in seen for info in step["infos"] if "episode" in info]
    assert {type(observation) for observation in ends} == {np.ndarray}

    resumed = pearl_zoo.load(tmp_path / "half", env, device=device, force_reset=False)
    assert_alike(resumed.learn(0, reset_num_timesteps=False), tiny("PPO", vector(Drift)).learn(80))


def test_a_nan_on_the_device_is_named(device):
    class Faulty(Drift):
        def observe(self):
            return super().observe() * (np.nan if self.steps == 2 else 1)

    with pytest.raises(PearlError, match=r"Environment 0 .* returned nan in observation at step 6"):
        tiny("PPO", TensorEnv(vector(Faulty), device), device=device).learn(80)


def test_actions_on_the_device_are_those_of_the_space(device):
    cases = [
        (spaces.Discrete(3, start=-1), np.array([0, 2])),
        (spaces.MultiDiscrete([[2], [3]], np.int32, start=[[1], [5]]), np.array([[1, 2]])),
        (spaces.Box(np.array([0.0, -1]), np.array([4.0, 1]), dtype=np.float64), np.float32([[0.5, -3]])),
        (spaces.Box(-2, 2, (2, 1), np.int32), np.float32([[0.6, 9]])),
    ]
    for space, actions in cases:
        for codec in (ActionCodec(space), ActionCodec(space, squashed=True)):
            converted = on_host(codec.to_env(torch.tensor(actions, device=building.named_device(device))))
            np.testing.assert_array_equal(converted, codec.to_env(actions), strict=True)


@pytest.mark.parametrize("name", ["PPO", "SAC", "ES"])
def test_a_compiled_simulator_runs_on_the_device(name, device):
    here, there = (tiny(name, "pearl_zoo/Pendulum-v1", device=place, n_envs=2).learn(48) for place in ("cpu", device))
    torch.testing.assert_close(weights(here), weights(there), atol=1e-3, rtol=0)

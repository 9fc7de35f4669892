"""The compiled MuJoCo tasks are held to Gymnasium's, and shipped agents score the same on both."""

import math
import sys
from pathlib import Path

import gymnasium as gym
import mujoco
import numpy as np
import pytest
import torch
from manual import cut_budgets, run_python
from scipy.stats import ks_2samp
from toy_envs import same, tiny, weights

import pearl_zoo
from pearl_zoo.callbacks import CheckpointCallback
from pearl_zoo.engine.native.c_function import PARTS
from pearl_zoo.envs.compiled.batch import SimulatorBatch
from pearl_zoo.envs.compiled.ids import COMPILED_VERSIONS, simulator_for
from pearl_zoo.envs.compiled.mujoco_tasks import _PHYSICS
from pearl_zoo.envs.wrappers import RepeatAction
from pearl_zoo.errors import EnvError, MissingExtraError
from pearl_zoo.experiments import pretrained
from pearl_zoo.experiments.seeds import FIRST_SCORING_EPISODE

TASKS = [name for name in COMPILED_VERSIONS if name.endswith("-v5")]
HOPPER = "pearl_zoo/Hopper-v5"
_RUNNING = {"forward_reward_weight": 3, "ctrl_cost_weight": 0.7, "exclude_current_positions_from_observation": False}
_UPRIGHT = {**_RUNNING, "healthy_reward": 2.5}
KEYWORDS = [
    ("HalfCheetah-v5", {**_RUNNING, "frame_skip": 2}),
    ("Swimmer-v5", _RUNNING),
    ("Hopper-v5", {**_UPRIGHT, "healthy_state_range": [-3, 2.5], "healthy_angle_range": (-1, 1)}),
    ("Walker2d-v5", {**_UPRIGHT, "healthy_z_range": [1.1, 2], "terminate_when_unhealthy": False}),
    ("Ant-v5", {**_UPRIGHT, "contact_cost_weight": 0.01, "contact_force_range": (-2, 9), "main_body": "aux_1"}),
    ("Ant-v5", {"include_cfrc_ext_in_observation": False, "healthy_z_range": (0.4, 0.9)}),
    ("Humanoid-v5", {**_UPRIGHT, "contact_cost_weight": 1e-5, "contact_cost_range": (0.5, 2)}),
    ("Humanoid-v5", {"include_cinert_in_observation": False, "include_qfrc_actuator_in_observation": False}),
    ("Humanoid-v5", {"include_cvel_in_observation": False, "include_cfrc_ext_in_observation": False}),
    ("Reacher-v5", {"reward_dist_weight": 4, "reward_control_weight": 0.3}),
    ("InvertedDoublePendulum-v5", {"healthy_reward": 3}),
    ("Walker2d-v5", {"xml_file": "walker2d.xml"}),
]


def batch_of(task, count, *, eager, **keywords):
    envs = SimulatorBatch(simulator_for(COMPILED_VERSIONS[task], keywords), count)
    envs.configure(eager=eager, obeys_masks=True)
    return envs


def assert_same_steps(task, keywords, n_steps, *, eager):
    """Two environments share one `mjData`. Each gives its original only its first state, so errors would add up."""
    envs, originals = batch_of(task, 2, eager=eager, **keywords), [gym.make(task, **keywords) for _ in range(2)]
    simulator, copies, first = envs.copies.simulator, envs.copies, originals[0]
    assert (envs.observation_space, envs.action_space) == (first.observation_space, first.action_space)
    assert simulator.max_episode_steps == first.spec.max_episode_steps
    first.action_space.seed(0)
    envs.reset_from(np.random.default_rng(0))
    n_terminations = 0
    for _ in range(n_steps):
        for row in np.flatnonzero(copies.lengths == 0):
            originals[row].reset()
            inner, started = originals[row].unwrapped, mujoco.MjData(simulator.model)
            mujoco.mj_setState(simulator.model, started, copies.state[row, simulator.physics_start :].numpy(), _PHYSICS)
            mujoco.mj_resetData(inner.model, inner.data)
            inner.set_state(started.qpos, started.qvel)
            np.testing.assert_array_equal(copies.seen[row], inner._get_obs().astype(np.float32))
        actions = np.array([first.action_space.sample() for _ in originals])
        step = envs.step(range(2), actions)
        results = [original.step(action)[:4] for original, action in zip(originals, actions, strict=True)]
        observations, rewards, terminated, truncated = zip(*results, strict=True)
        np.testing.assert_array_equal(step.observations, np.float32(observations))
        np.testing.assert_allclose(step.rewards, rewards, rtol=1e-6, atol=1e-6)  # Gymnasium sums the actions in float32
        assert (step.terminated.tolist(), step.truncated.tolist()) == (list(terminated), list(truncated))
        n_terminations += sum(terminated)
    can_fall = task not in ("HalfCheetah-v5", "Swimmer-v5", "Reacher-v5")
    assert (n_terminations > 0) == (can_fall and keywords.get("terminate_when_unhealthy", True))
    assert copies.engine.notes["simulator_methods"].startswith("plain Python" if eager else "compiled by Numba")


@pytest.mark.parametrize(("task", "keywords"), [*((task, {}) for task in TASKS), *KEYWORDS])
def test_steps_in_plain_python(task, keywords):
    assert_same_steps(task, keywords, 120, eager=True)


@pytest.mark.slow
@pytest.mark.parametrize("task", TASKS)
def test_compiled_steps_over_whole_episodes(task):
    assert_same_steps(task, {}, 1010, eager=False)


@pytest.mark.parametrize("task", TASKS)
def test_first_observations(task):
    keywords = {} if task == "Reacher-v5" else {"reset_noise_scale": 0.03}
    original, ours = gym.make(task, **keywords), batch_of(task, 400, eager=True, **keywords)
    theirs = np.float32([original.reset(seed=seed)[0] for seed in range(400)])
    mine = ours.reset(range(400), range(400))[0]
    if ours.copies.simulator.has_normal_velocities or task == "Reacher-v5":
        assert ks_2samp(mine, theirs, method="asymp").pvalue.min() > 1e-4
    else:
        np.testing.assert_array_equal(mine, theirs)


@pytest.mark.parametrize("name", ["PPO", "AdamES", pytest.param("SAC", marks=pytest.mark.slow)])
def test_exact_resume(name, tmp_path):
    settings = {"env_kwargs": {"healthy_reward": 0.5}, **({} if name == "AdamES" else {"n_envs": 2})}
    steps, checkpoints = 640, CheckpointCallback(75, tmp_path, "", save_replay_buffer=True)
    whole = tiny(name, HOPPER, **settings).learn(steps, checkpoints)
    resumed = pearl_zoo.load(min(tmp_path.iterdir(), key=lambda file: int(file.stem)))
    assert resumed.num_timesteps < steps
    resumed.learn(steps - resumed.num_timesteps, reset_num_timesteps=False)
    assert whole.engine_paths["simulator"].startswith("many steps in one call")
    assert same(weights(resumed), weights(whole))


def test_threads_change_no_result():
    def observations(threads):
        before, envs = torch.get_num_threads(), batch_of("Hopper-v5", 11, eager=False)
        actions = np.random.default_rng(0).uniform(-1, 1, (60, 11, 3))
        torch.set_num_threads(threads)
        try:
            envs.reset_from(np.random.default_rng(0))
            found = [envs.step(range(11), each).observations for each in actions]
        finally:
            torch.set_num_threads(before)
        assert (envs.copies._dynamics._functions["transition"].header[PARTS] > 1) == (threads > 1)
        return found

    assert np.array_equal(observations(1), observations(3))


def test_a_changed_weight_or_model_takes_effect():
    envs, original = batch_of("Hopper-v5", 1, eager=False), gym.make("Hopper-v5", ctrl_cost_weight=2.0)
    envs.reset([0], [5]), original.reset(seed=5)
    envs.set_attr("ctrl_cost_weight", 2.0, [0])
    for model in (envs.get_attr("model")[0], original.unwrapped.model):
        model.opt.gravity[2] = -1
    step, expected = envs.step([0], np.ones((1, 3))), original.step(np.ones(3))
    assert step.rewards[0] == pytest.approx(expected[1])
    np.testing.assert_array_equal(step.observations[0], np.float32(expected[0]))


def test_mujocos_profiler_stays_on_for_other_models():
    batch_of("Hopper-v5", 1, eager=True).reset([0], [0])
    original = gym.make("Hopper-v5")
    original.reset(), original.step(np.zeros(3))
    assert original.unwrapped.data.timer[mujoco.mjtTimer.mjTIMER_STEP].duration > 0


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, the error handler is that of the user's own models")
@pytest.mark.parametrize("eager", [True, False])
def test_a_fatal_error_is_an_exception_and_the_task_recovers(eager):
    envs, unharmed = (batch_of("Hopper-v5", 4, eager=eager) for _ in range(2))
    rows, actions, options = range(4), np.ones((4, 3)), envs.copies.simulator.model.opt
    envs.reset(rows, rows)
    integrator, options.integrator = options.integrator, 99
    with pytest.raises(EnvError, match=r"Hopper.transition raised MujocoError: .*invalid integrator"):
        envs.step(rows, actions)
    options.integrator = integrator
    envs.reset(rows, rows), unharmed.reset(rows, rows)
    np.testing.assert_array_equal(envs.step(rows, actions).observations, unharmed.step(rows, actions).observations)


def test_mistakes_are_named(tmp_path, monkeypatch):
    with pytest.raises(EnvError, match=r"Cannot make Hopper.*unexpected keyword argument 'ctrl_cost'"):
        simulator_for(HOPPER, {"ctrl_cost": 1})
    for keywords in ({"healthy_reward": "high"}, {"healthy_z_range": [1]}):
        with pytest.raises(EnvError, match=r"healthy_\w+ must be a"):
            simulator_for(HOPPER, keywords)
    text = Path(gym.make("HalfCheetah-v5").unwrapped.fullpath).read_text()
    (tmp_path / "small.xml").write_text(text.replace('nstack="300000"', 'memory="9K"'))
    with pytest.raises(mujoco.FatalError, match="out of memory"):
        simulator_for("pearl_zoo/HalfCheetah-v5", {"xml_file": str(tmp_path / "small.xml")})
    if hasattr(mujoco.mjtEnableBit, "mjENBL_SLEEP"):
        (tmp_path / "a.xml").write_text(
            text.replace("<worldbody>", '<option><flag sleep="enable"/></option><worldbody>')
        )
        with pytest.raises(EnvError, match="sleeping bodies"):
            simulator_for("pearl_zoo/HalfCheetah-v5", {"xml_file": str(tmp_path / "a.xml")})
    monkeypatch.setitem(sys.modules, "mujoco", None)
    for name in ("tasks", "library"):
        monkeypatch.delitem(sys.modules, f"pearl_zoo.envs.compiled.mujoco_{name}")
    with pytest.raises(MissingExtraError, match="'mujoco' extra"):
        pearl_zoo.PPO("MlpPolicy", HOPPER)


@pytest.mark.slow
def test_the_manuals_examples(monkeypatch):
    cut_budgets(monkeypatch)
    assert run_python("docs/mujoco.md")["model"].engine_paths["simulator_methods"] == "compiled by Numba"


@pytest.mark.slow
@pytest.mark.parametrize(
    "record", [record for record in pretrained.records() if record.env in TASKS], ids=lambda r: f"{r.algo}-{r.env}"
)
def test_a_shipped_agent_scores_the_same_on_the_compiled_version(record):
    """The record has the score on Gymnasium's version. Allow three standard errors of the difference."""
    model, episodes = pearl_zoo.pretrained(record.algo, record.env), record.goal.episodes
    env = simulator_for(COMPILED_VERSIONS[record.env], model.recipe.kwargs)
    for wrapper in model.recipe.wrappers:  # only SAC on Swimmer has one
        env = RepeatAction(gym.make(COMPILED_VERSIONS[record.env]), **wrapper["pearl_zoo.envs.wrappers.RepeatAction"])
    mean, spread = pearl_zoo.evaluate_policy(model, env, episodes, seed=FIRST_SCORING_EPISODE)
    error = math.hypot(spread, record.shipped.std_reward) / episodes**0.5
    print(f"\nSCORES {record.algo} {record.env}: {mean:.2f}, recorded {record.shipped.score:.2f}, error {error:.2f}")
    assert mean == pytest.approx(record.shipped.score, abs=3 * error + 1e-3)

"""The native loop gives the run that single steps in Python give, and waiting to compile changes nothing."""

import csv
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from stable_baselines3.common import callbacks as sb3_callbacks
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from toy_envs import Drift, Masked, arrays_of, logged, same, tiny, weights

import pearl_zoo
from pearl_zoo import DQN, PPO, SAC
from pearl_zoo.agent.chunks import ChunkPlan
from pearl_zoo.agent.update_loop import WITH_UPDATES
from pearl_zoo.callbacks import CheckpointCallback, EvalCallback, EveryNTimesteps
from pearl_zoo.callbacks.base import ConvertCallback
from pearl_zoo.errors import DivergedError, EnvError
from pearl_zoo.evolution.population_policy import PopulationPolicy
from pearl_zoo.logger import configure
from pearl_zoo.rollout.compiled import IN_ONE_CALL

NORMALISED = {"normalize_observations": True, "normalize_rewards": True}
GAUSSIAN = {"action_noise": {"type": "normal", "sigma": 0.3}}


@pytest.fixture(autouse=True)
def chunks(monkeypatch):
    """The number of transitions in each chunk. The clock does not limit them."""
    lengths, run = [], ChunkPlan.run

    def counted(plan, episodes, n_steps):
        lengths.append(n_steps * episodes.envs.n_envs)
        run(plan, episodes, n_steps)

    monkeypatch.setattr(ChunkPlan, "run", counted)
    monkeypatch.setattr("pearl_zoo.rollout.compiled.CHUNK_SECONDS", 1e6)
    return lengths


def each_step(*_):
    return True


def choices():
    return Drift(spaces.Discrete(3))


def sb3_vector(make=Drift):
    return DummyVecEnv([lambda: Monitor(make())] * 2)


def state(model):
    """Everything that decides how a run continues."""
    run = model.run_state
    parts = {name: getattr(model, name) for name in (*model.saved, *model.saved_with_replay)}
    parts |= {"normalizer": model.normalizer, "scaler": model.step_preprocessor.reward_scaler}
    parts |= {"episodes": model.step_collector.episodes_in_progress()}
    counters = run.num_timesteps, run.n_updates, run.n_gradient_steps, run.progress.iterations, run.progress.episodes
    numbers = [getattr(model, name) for name in model.saved if isinstance(getattr(model, name), int)]
    streams = [run.streams[name].bit_generator.state for name in ("algorithm", "env")]
    schedule = model._update_schedule.state_dict() if hasattr(model, "replay_buffer") else None
    episodes = list(model.ep_info_buffer), run.progress.curve, dict(model.logger.name_to_value).get("Loss/critic_loss")
    return weights(model) | arrays_of(parts), (counters, numbers, streams, schedule, episodes)


def assert_same_run(first, second):
    (arrays, others), (expected_arrays, expected_others) = state(first), state(second)
    assert others == expected_others
    assert arrays.keys() == expected_arrays.keys()
    assert [name for name in arrays if not np.array_equal(arrays[name], expected_arrays[name])] == []


def logged_run(model, folder, callback):
    model.set_logger(configure(folder, ["csv"]))
    model.learn(300, callback)
    with (folder / "progress.csv").open() as file:
        rows = [*csv.DictReader(file)]
    return [{key: text for key, text in row.items() if key not in ("time/fps", "time/time_elapsed")} for row in rows]


@pytest.mark.parametrize(
    ("name", "env", "settings", "path"),
    [
        ("PPO", None, {}, IN_ONE_CALL),
        ("PPO", Drift, {"n_envs": 3, "use_sde": True, "sde_sample_freq": 3, **NORMALISED}, IN_ONE_CALL),
        ("PPO", lambda: Masked("step info"), {"n_envs": 2}, IN_ONE_CALL),
        ("PPO", lambda: VecNormalize(sb3_vector()), {}, IN_ONE_CALL),
        ("A2C", lambda: Masked("observation"), {}, IN_ONE_CALL),
        ("DQN", None, {"learning_rate": "lin_1e-3", "n_steps": 3}, WITH_UPDATES),
        (
            "DQN",
            None,
            {"train_freq": 9, "n_envs": 2, "tau": 0.5, "target_update_interval": 4, **NORMALISED},
            WITH_UPDATES,
        ),
        ("DQN", lambda: Masked("method"), {"exploration_fraction": 0.7, "buffer_size": 23, "n_steps": 2}, WITH_UPDATES),
        ("DQN", lambda: Masked("step info"), {"learning_starts": 0, "gradient_steps": -1, "n_envs": 3}, WITH_UPDATES),
        ("DQN", "FrozenLake-v1", {"replay_buffer_kwargs": {"handle_timeout_termination": False}}, WITH_UPDATES),
        ("DQN", "pearl_zoo/CartPole-v1", {"n_envs": 2, "n_steps": 2, **NORMALISED}, WITH_UPDATES),
        ("DQN", None, {"prioritized_replay": True, "train_freq": 5}, "its own way to sample"),
        ("QRDQN", lambda: sb3_vector(choices), {"policy_kwargs": {"n_quantiles": 3}}, WITH_UPDATES),
        ("HER", None, {"train_freq": 7}, "its own way to store"),
        ("SAC", None, {"n_steps": 2, **NORMALISED}, WITH_UPDATES),
        ("SAC", None, {"train_freq": 6, "gradient_steps": 3, "n_envs": 2, "use_sde": True}, WITH_UPDATES),
        ("SAC", lambda: Masked("info"), {"target_update_interval": 3, "ent_coef": "lin_0.1"}, WITH_UPDATES),
        ("CrossQ", None, {"policy_kwargs": {"dropout_rate": 0.1}}, WITH_UPDATES),
        ("TQC", sb3_vector, {"policy_kwargs": {"n_quantiles": 4}}, WITH_UPDATES),
        ("TD3", None, {"n_envs": 3, **GAUSSIAN}, WITH_UPDATES),
        ("DDPG", "Pendulum-v1", {"max_episode_steps": 17}, WITH_UPDATES),
        (
            "SAC",
            Drift,
            {"offline_data": True, "n_envs": 2, "n_steps": 3, "gradient_steps": 2, **NORMALISED},
            WITH_UPDATES,
        ),
        ("DQN", Masked, {"offline_data": True, "offline_fraction": 0.3}, WITH_UPDATES),
        ("IQL", Drift, {"offline_data": True}, WITH_UPDATES),
    ],
)
def test_both_back_ends_give_the_same_run(name, env, settings, path, chunks, tmp_path):
    if "offline_data" in settings:
        settings = {**settings, "offline_data": logged(env(), 50)}

    def make():
        is_vector = callable(env) and hasattr(env(), "num_envs")
        return tiny(name, env() if is_vector else env, **settings)

    single, at_once = make(), make()
    expected_rows = logged_run(single, tmp_path / "single", each_step)
    assert (chunks, single.engine_paths["rollout"]) == ([], "a step at a time, because a callback needs each step")
    rows = logged_run(at_once, tmp_path / "at once", None)
    assert path in at_once.engine_paths["rollout"]
    assert max(chunks) > (15 if path == WITH_UPDATES else 4) * at_once.n_envs
    assert_same_run(at_once, single)
    assert rows == expected_rows


@pytest.mark.parametrize(
    ("name", "env", "settings"),
    [
        ("ES", "CartPole-v1", {"population_size": 10, "normalize_observations": True}),
        ("ARS", "Pendulum-v1", {"max_episode_steps": 300}),
        ("GA", "MountainCar-v0", {"episodes_per_member": 2, "n_envs": 3, "max_episode_steps": 150}),
        ("CMAES", lambda: Faulty(lambda seen, *rest: (seen.tolist(), *rest), limit=90), {}),
    ],
)
def test_evolutions_episodes_are_the_same_in_chunks(name, env, settings, monkeypatch):
    lengths, note_steps = [], PopulationPolicy.note_steps
    monkeypatch.setattr(
        PopulationPolicy, "note_steps", lambda *given: lengths.append(len(given[1])) or note_steps(*given)
    )
    single = tiny(name, env, **settings).learn(4000, [slow := EveryNTimesteps(10**6, None), each_step])
    assert not lengths
    at_once = tiny(name, env, **settings).learn(4000, fast := EveryNTimesteps(10**6, None))
    assert max(lengths) > 1
    assert (at_once.num_timesteps, fast.n_calls) == (single.num_timesteps, slow.n_calls)
    assert list(at_once.ep_info_buffer) == list(single.ep_info_buffer)
    assert same(weights(at_once) | arrays_of(at_once.normalizer), weights(single) | arrays_of(single.normalizer))


def test_a_fault_in_evolutions_chunk_gives_the_same_message():
    messages = []
    for callback in (each_step, None):
        model = tiny("ES", lambda: Faulty(lambda seen, *rest: (seen * np.nan, *rest), limit=999, at=400))
        with pytest.raises(EnvError, match="nan in observation at step 1597") as raised:
            model.learn(4000, callback)
        messages.append(str(raised.value))
    assert messages[0] == messages[1]


class Faulty(Drift):
    """Replaces the result of one step. Its episodes end only at the time limit."""

    lifetime = 0

    def __init__(self, fault, limit=8, at=70):
        super().__init__(spaces.Discrete(3), limit=limit)
        self.fault, self.at = fault, at

    def step(self, action):
        self.lifetime += 1
        seen, reward, _, truncated, info = super().step(action)
        result = seen, reward, False, truncated, info
        return self.fault(*result) if self.lifetime == self.at else result


def fail(error):
    raise error


@pytest.mark.parametrize(("name", "settings"), [("PPO", {"n_steps": 48}), ("DQN", {"n_envs": 2, **NORMALISED})])
@pytest.mark.parametrize(
    ("fault", "error"),
    [
        (lambda *_: fail(KeyError("broken")), KeyError),
        (lambda *_: fail(KeyboardInterrupt()), KeyboardInterrupt),
        (lambda seen, *rest: (seen * np.nan, *rest), EnvError),
        (lambda seen, _, *rest: (seen, np.inf, *rest), EnvError),
        (lambda seen, *rest: (seen[:1], *rest), EnvError),
        (lambda seen, _, *rest: (seen, "high", *rest), EnvError),
        (lambda *result: result[:4], EnvError),
    ],
)
def test_an_error_gives_the_same_message_and_keeps_the_steps_before_it(name, settings, fault, error, chunks):
    models, messages = [tiny(name, lambda: Faulty(fault), **settings) for _ in range(2)], []
    for model, callback in zip(models, (each_step, None), strict=True):
        with pytest.raises(error) as raised:
            model.learn(200, callback)
        messages.append(str(raised.value))
    assert messages[0] == messages[1]
    assert sum(chunks) > 30
    assert models[1].num_timesteps == 69 * models[1].n_envs
    assert_same_run(*models)


def test_the_learning_curve_is_the_same_without_a_log():
    fast, slow = (tiny("DQN", "CartPole-v1").learn(2000, each, log_interval=1) for each in (None, each_step))
    assert 50 < len(fast.run_state.progress.curve) < fast.run_state.progress.episodes
    assert_same_run(fast, slow)


def test_unusual_but_valid_results_are_converted():
    def unusual(seen, reward, terminated, truncated, _):
        return seen.tolist(), np.array([reward]), np.array([terminated]), truncated, None

    plain, odd = (tiny("DQN", Faulty(fault)).learn(150) for fault in (lambda *result: result, unusual))
    assert_same_run(odd, plain)


def test_a_diverged_update_is_reported_at_its_own_step():
    def explodes(progress_remaining):
        return 1e-3 if progress_remaining > 0.6 else 1e38

    messages = []
    for callback in (each_step, None):
        with pytest.raises(DivergedError) as raised, warnings.catch_warnings(action="ignore"):
            tiny("DQN", learning_rate=explodes, max_grad_norm=None).learn(400, callback)
        messages.append(str(raised.value))
    assert messages[0] == messages[1]


@pytest.mark.parametrize("name", ["PPO", "A2C", "DQN", "QRDQN", "SAC", "TD3", "DDPG", "TQC"])
def test_a_checkpoint_between_two_chunks_resumes_exactly(name, tmp_path):
    whole = tiny(name, **NORMALISED).learn(160, CheckpointCallback(91, tmp_path, "", save_replay_buffer=True))
    resumed = pearl_zoo.load(tmp_path / "91").learn(160 - 91, reset_num_timesteps=False)
    assert resumed.engine_paths["rollout"].startswith(IN_ONE_CALL)
    assert_same_run(resumed, whole)


def test_sb3s_callbacks_fire_at_their_own_steps(chunks, tmp_path):
    def run(folder, *others):
        env = Monitor(choices())
        evaluation = sb3_callbacks.EvalCallback(env, eval_freq=50, n_eval_episodes=1, log_path=folder, verbose=0)
        both = sb3_callbacks.CallbackList([evaluation, sb3_callbacks.CheckpointCallback(60, str(folder))])
        model = tiny("DQN", sb3_vector(choices)).learn(260, [both, *others])
        return model, (evaluation.evaluations_timesteps, evaluation.n_calls, sorted(f.name for f in folder.iterdir()))

    (model, events), (watched, expected) = run(tmp_path / "fast"), run(tmp_path / "slow", each_step)
    assert events == expected
    assert events[:2] == ([100, 200], 130)
    assert model.engine_paths["rollout"] == WITH_UPDATES
    assert len(chunks) < 12
    assert_same_run(model, watched)


def test_a_callback_with_a_rollout_hook_sees_every_rollout():
    class Counting(CheckpointCallback):
        ends = 0

        def _on_rollout_end(self):
            self.ends += 1

    model = tiny("DQN", train_freq=5).learn(100, callback := Counting(1000, "unused"))
    assert callback.ends == 20
    assert "a callback runs before or after each rollout" in model.engine_paths["rollout"]


def test_a_users_gradient_step_runs_in_the_loop_unless_it_reads_a_counter():
    class Scaled(DQN):
        def gradient_step(self, batch, learning_rate):
            return super().gradient_step(batch, learning_rate * 0.5)

    class Annealed(SAC):
        def gradient_step(self, batch, learning_rate, **others):
            return super().gradient_step(batch, learning_rate=learning_rate * (9 / self.num_timesteps), **others)

    class WarmedUp(DQN):
        def gradient_step(self, batch, learning_rate):
            return super().gradient_step(batch, learning_rate * (self.replay_buffer.count / 100))

    settings = {"learning_starts": 12, "batch_size": 8, "train_freq": 5, "policy_kwargs": {"net_arch": [8]}, "seed": 0}
    for kind, path in ((Scaled, WITH_UPDATES), (Annealed, "reads a counter"), (WarmedUp, "reads a counter")):
        fast, slow = (
            kind("MlpPolicy", choices, engine="compiled", **settings).learn(100, each) for each in (None, each_step)
        )
        assert path in fast.engine_paths["rollout"]
        assert_same_run(fast, slow)


def test_an_environment_that_asks_the_agent_sees_its_latest_weights_and_statistics():
    class Mirror(gym.Wrapper):
        def step(self, action):
            seen, _, *rest = self.env.step(action)
            return seen, float(self.model.q_values(seen)[0]), *rest

    def run(callback):
        env = Mirror(choices())
        env.model = tiny("DQN", env, normalize_observations=True)
        return env.model.learn(100, callback)

    assert_same_run(run(None), run(each_step))


def test_our_callbacks_fire_at_their_own_steps(chunks, tmp_path):
    seen = []
    evaluation = EvalCallback("toy/DriftDiscrete-v0", eval_freq=50, n_eval_episodes=1, verbose=0)
    every = EveryNTimesteps(
        37, ConvertCallback(lambda step, _: seen.append((step["self"].num_timesteps, step["rewards"][0])))
    )
    tiny("PPO", n_steps=64).learn(128, [evaluation, CheckpointCallback(60, tmp_path, ""), every])
    rewards = []
    tiny("PPO", n_steps=64).learn(128, lambda step, _: rewards.append(step["rewards"][0]))
    assert (evaluation.evaluations_timesteps, evaluation.n_calls) == ([50, 100], 128)
    assert sorted(file.stem for file in tmp_path.iterdir()) == ["120", "60"]
    assert seen == [(step, rewards[step - 1]) for step in (37, 74, 111)]
    assert len(chunks) < 30


def test_a_subclass_gets_every_step(chunks):
    class Counting(PPO):
        seen = 0

        def observe(self, transitions):
            self.seen += 1
            super().observe(transitions)

    assert Counting("MlpPolicy", "CartPole-v1", n_steps=64, engine="compiled").learn(64).seen == 64
    assert not chunks


@pytest.mark.parametrize("name", ["PPO", "DQN", "SAC"])
def test_a_short_run_does_not_compile_and_a_longer_one_resumes_exactly(name, tmp_path):
    short = tiny(name, engine="auto").learn(200, lambda seen, _: seen["self"].num_timesteps < 100)
    assert short.engine_paths["gradient_step"] == "eager: the run is too short so far to repay compiling"
    short.save(tmp_path / "agent", include_replay=True)
    resumed = pearl_zoo.load(tmp_path / "agent").learn(100, reset_num_timesteps=False)
    assert resumed.engine_paths["gradient_step"] == "native code"
    whole = tiny(name, engine="auto").learn(200)
    assert same(weights(resumed), weights(whole))
    assert np.array_equal(*(model.predict_values(np.ones(3)) for model in (resumed, whole)))

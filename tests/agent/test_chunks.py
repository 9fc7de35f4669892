"""Taking many steps at once changes nothing, and neither does waiting to compile."""

import numpy as np
import pytest
from toy_envs import Drift, Masked, arrays_of, same, tiny, weights

import pearl_zoo
from pearl_zoo import PPO
from pearl_zoo.agent.training_policy import TrainingPolicy
from pearl_zoo.callbacks import CheckpointCallback, EvalCallback, EveryNTimesteps
from pearl_zoo.callbacks.base import ConvertCallback

NORMALISED = {"normalize_observations": True, "normalize_rewards": True}


@pytest.fixture
def chunks(monkeypatch):
    """The number of transitions in each chunk that was planned ahead."""
    lengths, take_chunk = [], TrainingPolicy.take_chunk

    def counted(policy):
        chunk = take_chunk(policy)
        if policy._plan is not None:
            lengths.append(chunk.timesteps)
        return chunk

    monkeypatch.setattr(TrainingPolicy, "take_chunk", counted)
    return lengths


@pytest.mark.parametrize(
    ("name", "env", "settings"),
    [
        ("PPO", None, {}),
        ("PPO", Drift, {"n_envs": 3, "use_sde": True, "sde_sample_freq": 3, **NORMALISED}),
        ("PPO", lambda: Masked("step info"), {"n_envs": 2}),
        ("A2C", lambda: Masked("observation"), {}),
        ("DQN", None, {"train_freq": 9, "n_envs": 2, "tau": 0.5, "target_update_interval": 4, **NORMALISED}),
        ("DQN", lambda: Masked("method"), {"train_freq": 5, "exploration_fraction": 0.7, "buffer_size": 23}),
        ("HER", None, {"train_freq": 7}),
        ("SAC", None, {"train_freq": 6, "gradient_steps": 3, "n_envs": 2}),
    ],
)
def test_chunks_give_the_bits_of_single_steps(name, env, settings, chunks):
    single = tiny(name, env, **settings).learn(200, lambda *_: True)
    assert not chunks
    at_once = tiny(name, env, **settings).learn(200)
    assert max(chunks) > 2 * at_once.n_envs
    assert list(single.ep_info_buffer) == list(at_once.ep_info_buffer)
    for state in (weights, lambda model: arrays_of({name: getattr(model, name) for name in model.saved_with_replay})):
        assert same(state(single), state(at_once))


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


def test_the_steps_before_an_error_are_kept():
    class Breaks(Drift):
        lifetime = 0

        def step(self, action):
            self.lifetime += 1
            if self.lifetime == 12:
                raise KeyError("broken")
            return super().step(action)

    model = tiny("PPO", Breaks())
    with pytest.raises(KeyError):
        model.learn(16)
    assert model.num_timesteps == len(model.rollout_buffer) == 11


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

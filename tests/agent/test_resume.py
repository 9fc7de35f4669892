"""A run that is saved on the way and continued in a new process ends with the bits of one that never stopped."""

import json
import os
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from toy_envs import ALGORITHMS, Drift, arrays_of, same, tiny, weights

import pearl_zoo
from pearl_zoo.callbacks import BaseCallback, EvalCallback
from pearl_zoo.errors import PearlWarning

NORMALISED = {"normalize_observations": True, "normalize_rewards": True}
OU = {"type": "ornstein-uhlenbeck", "sigma": 0.5}
HINDSIGHT = {"replay_buffer_class": "HerReplayBuffer", "replay_buffer_kwargs": {"copy_info_dict": True}}
WINDOWS = {"sequence_length": 3, "burn_in": 2, "buffer_size": 40}
CASES = {
    **{name: (name, None, {} if name == "GA" else {"learning_rate": "lin_3e-3"}) for name in ALGORITHMS},
    "PPO gSDE": ("PPO", "toy/Drift-v0", {"use_sde": True, "sde_sample_freq": 5, "n_envs": 3, **NORMALISED}),
    "PPO masks": ("PPO", "toy/Masked-v0", {"n_envs": 2, "env_kwargs": {"where": "observation"}, "frame_stack": 2}),
    "PPO Adamax": ("PPO", "CartPole-v1", {"policy_kwargs": {"optimizer_class": "Adamax"}}),
    "A2C normalised": ("A2C", "Pendulum-v1", {"n_envs": 4, "use_sde": True, **NORMALISED}),
    "DQN options": ("DQN", None, {"prioritized_replay": True, "n_steps": 3, "n_envs": 3, "buffer_size": 25}),
    "DQN masks": ("DQN", "toy/Masked-v0", {"train_freq": (2, "episode"), "gradient_steps": -1, **NORMALISED}),
    "DQN held actions": ("DQN", None, {"explorer": {"type": "persistent-epsilon-greedy", "epsilon": 1}, "n_envs": 4}),
    "DynaQ normalised": ("DynaQ", None, {"n_envs": 2, **NORMALISED}),
    "TD3 OU": ("TD3", None, {"action_noise": OU, "n_envs": 2, "train_freq": 3, "policy_delay": 3}),
    "SAC gSDE": ("SAC", None, {"use_sde": True, "train_freq": 8, "target_update_interval": 3, **NORMALISED}),
    "SAC HER": ("SAC", "toy/GoalsContinuous-v0", {**HINDSIGHT, "n_envs": 3}),
    "HER bits": ("HER", "pearl_zoo/BitFlip-v0", {"prioritized_replay": True, "buffer_size": 30}),
    "ES options": ("ES", None, {"normalize_observations": True, "sample_actions": True, "episodes_per_member": 2}),
    "GA waves": ("GA", None, {"normalize_observations": True, "n_envs": 3, "common_seeds": False}),
    "PPO LSTM": ("PPO", None, {"policy_kwargs": {"memory": "lstm", "memory_size": 4}, "n_envs": 2, "curiosity": "e3b"}),
    "DQN GRU": ("DQN", None, {"policy_kwargs": {"memory": "gru", "memory_size": 4}, "curiosity": "rnd", **WINDOWS}),
    "A2C parts": ("A2C", "pearl_zoo/Dispenser-v0", {"curiosity": "icm"}),
    **{
        name: (name, None, {}) for name in ("CMAES", "PGPE", "ARS", "MAPElites", "ERL", "PBT", "TQC", "CrossQ", "QRDQN")
    },
    "MAPElites normalised": ("MAPElites", None, {"normalize_observations": True}),
    "TRPO": ("TRPO", "toy/Drift-v0", {"normalize_values": True, "sub_sampling_factor": 2}),
    "MaskablePPO": ("MaskablePPO", "toy/Masked-v0", {}),
    "SAC masks": ("SAC", "toy/Masked-v0", {"policy_kwargs": {"dropout_rate": 0.2}, "policy_delay": 2}),
    "TQC HER": ("TQC", "toy/GoalsContinuous-v0", HINDSIGHT),
    "CEMRL normalised": ("CEMRL", None, {"normalize_observations": True, "gradient_steps": -1}),
}
STOPS, TOTAL = (7, 53, 101), 160


class SaveOnTheWay(BaseCallback):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.stops = folder, list(STOPS)

    def _on_step(self):
        while self.stops and self.num_timesteps >= self.stops[0]:
            self.model.save(self.folder / str(self.stops.pop(0)), include_replay=True)


def finish(model, *callbacks):
    """Train to the end, and return all that the run has come to."""
    evaluation = EvalCallback(model.recipe.id, n_eval_episodes=1, eval_freq=45, verbose=0)
    model.learn(TOTAL - model.num_timesteps, [evaluation, *callbacks], reset_num_timesteps=False)
    state = {name: getattr(model, name) for name in (*model.saved, *model.saved_with_replay)}
    return {
        **{key: array.tobytes().hex() for key, array in {**weights(model), **arrays_of(state)}.items()},
        "steps": model.num_timesteps,
        "episodes": list(model.ep_info_buffer),
        "evaluations": [evaluation.evaluations_timesteps, evaluation.evaluations_results, evaluation.best_mean_reward],
    }


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    """The ends of the whole runs, and of those resumed, all in one new process because importing torch is slow."""
    root, whole = tmp_path_factory.mktemp("resume"), {}
    for case, (name, env, settings) in CASES.items():
        whole[case] = finish(tiny(name, env, **settings), SaveOnTheWay(root / case))
    path = os.pathsep.join([str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH", "")])
    subprocess.run([sys.executable, __file__, root], env={**os.environ, "PYTHONPATH": path}, check=True)
    return whole, root


@pytest.mark.parametrize("case", CASES)
def test_exact_resume_in_a_new_process(outcomes, case):
    whole, root = outcomes
    for stop in STOPS:
        resumed = json.loads((root / case / f"{stop}.json").read_text())
        assert [key for key in whole[case] if whole[case][key] != resumed[key]] == [], f"saved at step {stop}"


@pytest.mark.parametrize("name", ["PPO", "DQN", "SAC", "ES", "CEMRL"])
def test_a_run_that_a_callback_stopped_goes_on_exactly(name):
    stopped = tiny(name).learn(TOTAL, lambda seen, _: seen["self"].num_timesteps < 53)
    stopped.learn(TOTAL - stopped.num_timesteps, reset_num_timesteps=False)
    assert same(weights(stopped), weights(tiny(name).learn(TOTAL)))


def stopped_in_an_episode(name, env, path):
    model = tiny(name, env).learn(TOTAL, lambda seen, _: seen["self"].num_timesteps < 20 or not in_mid_episode(seen))
    model.save(path, include_replay=True)
    return model


def in_mid_episode(seen):
    return seen["self"].step_collector.episodes_in_progress()["lengths"].max() >= 2


class Robot(Drift):
    def reset(self, **options):
        self.seeds = [*getattr(self, "seeds", []), options["seed"]]
        return super().reset(**options)


def robot():
    return Robot(gym.spaces.Discrete(3))


@pytest.mark.parametrize("name", ["PPO", "DQN"])
@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (robot, "only on environments made from an id"),
        (lambda: gym.make_vec("CartPole-v1", 2), "only on environments made from an id"),
        (lambda: "toy/Unrepeatable-v0", "did not repeat them"),
    ],
)
def test_it_says_so_when_the_episodes_cannot_go_on(name, make, reason, tmp_path):
    model = stopped_in_an_episode(name, make(), tmp_path / "agent")
    loaded = pearl_zoo.load(tmp_path / "agent", env=make())
    assert same(arrays_of(loaded.optimizer), arrays_of(model.optimizer))
    with pytest.warns(PearlWarning, match=f"{reason}.*new ones start"):
        loaded.learn(40, reset_num_timesteps=False)
    assert loaded.num_timesteps >= model.num_timesteps + 40


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("how", [{"replay_episodes": True}, {"force_reset": False}])
def test_episodes_go_on_in_ones_own_environment_when_asked(how, tmp_path):
    env = robot()
    model = stopped_in_an_episode("PPO", env, tmp_path / "agent")
    loaded = pearl_zoo.load(tmp_path / "agent", env=robot() if "replay_episodes" in how else env, **how)
    loaded.learn(TOTAL - model.num_timesteps, reset_num_timesteps=False)
    assert same(weights(loaded), weights(tiny("PPO", robot()).learn(TOTAL)))


def test_nothing_is_replayed_on_ones_own_environment_unasked(tmp_path):
    before, after = robot(), robot()
    stopped_in_an_episode("PPO", before, tmp_path / "agent")
    with pytest.warns(PearlWarning):
        pearl_zoo.load(tmp_path / "agent", env=after).learn(16, reset_num_timesteps=False)
    assert not set(before.seeds) & set(after.seeds)


@pytest.mark.parametrize("before", [False, True])
def test_prioritised_replay_can_be_switched_at_a_load(before, tmp_path):
    tiny("DQN", prioritized_replay=before).learn(40).save(tmp_path / "agent", include_replay=True)
    kept, switched = (pearl_zoo.load(tmp_path / "agent", prioritized_replay=now) for now in (before, not before))
    assert not same(*(weights(model.learn(20, reset_num_timesteps=False)) for model in (kept, switched)))


@pytest.mark.parametrize(("before", "after"), [("RMSprop", "Adam"), ("Adam", "Adamax"), ("Adamax", "Adagrad")])
def test_another_optimiser_at_a_load_starts_afresh(before, after, tmp_path):
    tiny("PPO", policy_kwargs={"optimizer_class": before}).learn(16).save(tmp_path / "agent")
    options = {"net_arch": [8], "optimizer_class": after}
    loaded = pearl_zoo.load(tmp_path / "agent", policy_kwargs=options)
    assert same(arrays_of(loaded.optimizer), arrays_of(tiny("PPO", policy_kwargs=options).optimizer))
    assert not same(weights(loaded), weights(loaded.learn(16)))


@pytest.mark.parametrize("name", ["PPO", "DQN", "SAC"])
@pytest.mark.parametrize("n_envs", [1, 5])
def test_another_number_of_environments_at_a_load(name, n_envs, tmp_path):
    model = tiny(name, n_envs=3, **NORMALISED).learn(TOTAL, lambda seen, _: seen["self"].num_timesteps < 40)
    model.save(tmp_path / "agent", include_replay=True)
    loaded = pearl_zoo.load(tmp_path / "agent", n_envs=n_envs)
    with pytest.warns(PearlWarning, match=f"ran in 3 environment.*now there are {n_envs}"):
        loaded.learn(40, reset_num_timesteps=False)
    assert not same(weights(loaded), weights(model))


def test_the_replay_buffer_travels_on_its_own(tmp_path):
    model, other = tiny("SAC").learn(30), tiny("SAC", seed=1)
    model.save_replay_buffer(tmp_path / "buffer")
    other.load_replay_buffer(tmp_path / "buffer")
    other.learn(20)
    for column, values in model.replay_buffer.all().items():
        assert np.array_equal(other.replay_buffer.all()[column][:30], values)


if __name__ == "__main__":
    import warnings

    warnings.simplefilter("error", PearlWarning)
    for file in Path(sys.argv[1]).glob("*/*.zip"):
        file.with_suffix(".json").write_text(json.dumps(finish(pearl_zoo.load(file))))

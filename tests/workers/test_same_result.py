"""Workers change where a run happens, and not what it learns. These ones get real messages, but share our process."""

import copy
import itertools
import re
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from toy_envs import Drift, arrays_of, same, tiny, weights
from worker_toys import Fragile

import pearl_zoo
from pearl_zoo import ES, GA, AdamES, MultiAgent, PearlError, PearlWarning, evaluate_policy
from pearl_zoo.callbacks import BaseCallback, CheckpointCallback, EvalCallback
from pearl_zoo.envs.build import as_batch
from pearl_zoo.evolution import episode_player
from pearl_zoo.rollout.episodes import EndlessEpisodes
from pearl_zoo.rollout.loop import FunctionPolicy, rollout
from pearl_zoo.rollout.remote import EpisodesLostError, RemoteBatch
from pearl_zoo.workers import pool
from pearl_zoo.workers.backend import LostError
from pearl_zoo.workers.messages import Host


@pytest.fixture(autouse=True)
def hosts(monkeypatch):
    """The workers that have been started."""
    started = []

    class InThisProcess:
        def kills(self, request):
            return False

        def check_room(self, count, all_at_once):
            pass

        def start(self):
            started.append(Host())
            return started[-1]

        def send(self, host, request):
            host.reply = host.answer(request)
            host.is_dead = self.kills(request)

        def ready(self, hosts):
            return hosts

        def receive(self, host):
            if host.is_dead:
                raise LostError("signal 9")
            return host.reply

        def stop(self, idle, busy):
            for host in idle:
                host.close()

    monkeypatch.setattr(pool, "BACKENDS", {"process": InThisProcess})
    return started


def assert_close(first, second):
    assert first.keys() == second.keys()
    for key, array in first.items():
        np.testing.assert_allclose(array.astype(float), second[key].astype(float), atol=1e-4, err_msg=key)


@pytest.mark.parametrize(
    ("name", "env", "settings"),
    [
        ("CMAES", "toy/Drift-v0", {"policy_kwargs": {"memory": "gru", "memory_size": 3}}),
        ("ARS", "pearl_zoo/Dispenser-v0", {"zero_policy": False}),
        ("ES", "toy/Drift-v0", {"population_size": 7, "normalize_observations": True, "frame_stack": 2}),
        ("AdamES", "toy/Drift-v0", {"population_size": 2, "episodes_per_member": 3, "common_seeds": False}),
        ("AdamES", "toy/Masked-v0", {"population_size": 9, "sample_actions": True, "n_envs": 4}),
        ("GA", "toy/DriftDiscrete-v0", {"population_size": 8, "sample_actions": True, "alive_bonus": 0.5}),
        ("PGPE", "toy/Drift-v0", {"population_size": 6, "fitness_steps": 2}),
        ("CEMRL", "toy/Drift-v0", {"population_size": 6, "n_envs": 4, "normalize_observations": True}),
        ("CEMRL", "toy/GoalsContinuous-v0", {"replay_buffer_class": "HerReplayBuffer", "n_steps": 1}),
    ],
)
def test_evolution_learns_the_same(name, env, settings, hosts):
    alone, shared = (tiny(name, env, n_workers=count, **settings).learn(150) for count in (1, 3))

    assert len(hosts) == 3
    assert_close(weights(alone), weights(shared))
    assert alone.num_timesteps == shared.num_timesteps
    assert alone.policy_runner.was_masked == shared.policy_runner.was_masked
    assert [episode["l"] for episode in alone.ep_info_buffer] == [episode["l"] for episode in shared.ep_info_buffer]
    if name == "CEMRL":
        assert_close(arrays_of(alone.replay_buffer), arrays_of(shared.replay_buffer))


def test_each_observation_enters_the_normaliser_once():
    model = tiny("ES", population_size=9, normalize_observations=True, n_workers=4, env_kwargs={"offset": 1000.0})
    model.learn(200)

    assert model.normalizer.count == pytest.approx(model.num_timesteps, abs=1e-3)
    assert model.normalizer.mean == pytest.approx([1000] * 3, abs=1)


@pytest.mark.parametrize("cls", [ES, AdamES, GA])
@pytest.mark.parametrize(
    "problem",
    [
        {"x0": np.ones((2, 3)), "bounds": (0.5, 2), "minimize": True, "episodes_per_member": 2},
        {"space": spaces.MultiDiscrete([5] * 4), "sigma": 1.0},
        {"x0": np.ones(5000), "vectorized": True},
    ],
)
def test_a_search_on_a_function_finds_the_same(cls, problem, hosts):
    axis = 1 if problem.get("vectorized") else None
    alone, shared = (
        cls.from_function(lambda x: np.sin(x).sum(axis), population_size=11, n_workers=count, seed=0, **problem)
        for count in (1, 3)
    )

    assert np.array_equal(alone.learn(50).solution, shared.learn(50).solution)
    assert (shared.num_timesteps, len(hosts)) == (alone.num_timesteps, 3)


def test_each_learn_sees_the_function_as_it_is_then():
    target = np.zeros(1)
    search = GA.from_function(lambda x: -abs(x - target).sum(), [0.0], n_workers=2, seed=0).learn(200)
    target += 2

    assert search.learn(2000).solution == pytest.approx([2], abs=0.1)


@pytest.mark.parametrize("on_function", [False, True])
def test_es_sends_the_mean_and_no_matrix(on_function):
    settings = {"population_size": 100, "n_workers": 2}
    if on_function:
        model = AdamES.from_function(np.sum, np.zeros(4000), **settings)
    else:
        model = tiny("AdamES", policy_kwargs={"net_arch": [64, 64]}, **settings)
    workers, sent = model.get_env().batch.pool, []
    model.learn(1200, lambda *_: sent.append(workers.traffic.sent) or True)

    assert 2 * model.solution.nbytes < sent[1] - sent[0] < 3 * model.solution.nbytes


def test_members_that_a_subclass_changes_reach_the_workers():
    class Whole(ES):
        def ask(self):
            return np.rint(super().ask())

    search = Whole.from_function(lambda x: abs(x - np.rint(x)).sum(), [0.3], sigma=1.0, n_workers=2).learn(1)
    assert {episode["r"] for episode in search.ep_info_buffer} == {0}


def test_callbacks_see_each_generation_as_one_step(tmp_path):
    seen = []

    class Watch(BaseCallback):
        def _on_step(self):
            episodes = [info["episode"] for info in self.locals["infos"]]
            assert episodes == list(self.model.ep_info_buffer)
            assert self.locals["rewards"].tolist() == [episode["r"] for episode in episodes]
            assert self.locals["dones"].tolist() == [True] * 4
            assert (self.locals["new_obs"].shape, self.locals["actions"].shape) == ((4, 2), (4, 1))
            assert all("pid" in info for info in self.locals["infos"])
            seen.append(sum(episode["l"] for episode in episodes))
            return len(seen) < 3

    model, evaluation = tiny("ES", "toy/Fragile-v0", n_workers=2), EvalCallback("toy/Fragile-v0", eval_freq=1)
    model.learn(10**6, [Watch(), evaluation])

    assert model.num_timesteps == sum(seen)
    assert evaluation.evaluations_timesteps == np.cumsum(seen).tolist()


@pytest.mark.parametrize("steps_before", [0, 1])
def test_changes_to_the_environments_reach_all_that_evolution_plays_in(steps_before):
    models = [tiny("GA", "toy/Fragile-v0", n_workers=count).learn(steps_before) for count in (1, 2)]
    for model in models:
        model.get_env().set_attr("bonus", 100.0)
        model.get_env().env_method("raise_bonus", 1000)
        model.learn(1).get_env().close()  # the next workers must learn of it too
        model.episodes_per_member = 2
        model.learn(1)

    alone, shared = ([episode["r"] for episode in model.ep_info_buffer] for model in models)
    assert shared == pytest.approx(alone)
    assert min(shared) > 3000
    with pytest.raises(PearlError, match="must reach all"):
        tiny("GA", n_workers=2, n_envs=4).get_env().set_attr("limit", 3, indices=0)


@pytest.mark.parametrize(
    ("name", "env"),
    [("PPO", "toy/Masked-v0"), ("DQN", None), ("SAC", lambda: Drift()), ("HER", None), ("A2C", "Sphere")],
)
def test_a_step_by_step_learner_learns_exactly_the_same(name, env, hosts):
    alone, shared = (tiny(name, env, n_envs=5, n_workers=count).learn(100) for count in (1, 3))

    assert len(hosts) == 3
    assert same(weights(alone), weights(shared))
    assert (alone.num_timesteps, alone.ep_info_buffer) == (shared.num_timesteps, shared.ep_info_buffer)


def test_get_env_reaches_each_environment_in_its_worker():
    env = tiny("PPO", "toy/Fragile-v0", n_envs=5, n_workers=2).get_env()
    env.set_attr("bonus", 1.0, indices=[0, -1])
    assert env.env_method("raise_bonus", by=10, indices=[4, 1]) == [11, 10]
    env.set_attr("bonus", 2.0, indices=3)
    with pytest.raises(AttributeError, match="missing"):
        env.get_attr("missing")

    assert env.get_attr("bonus") == [1, 10, 0, 2, 11]


def test_a_fault_is_named_as_in_one_process():
    def message(n_workers):
        model = tiny("PPO", lambda: Fragile(fault="nan"), n_envs=4, n_workers=n_workers)
        model.get_env().set_attr("at", 7, indices=3)
        with pytest.raises(PearlError, match=r"Environment 3 .* reward nan at step 28") as raised:
            model.learn(100)
        return str(raised.value)

    assert message(2) == message(1)


@pytest.mark.parametrize(("name", "settings"), [("DQN", {"n_envs": 4}), ("AdamES", {}), ("CEMRL", {})])
def test_a_run_resumes_on_any_number_of_workers(name, settings, tmp_path):
    checkpoints = CheckpointCallback(50, tmp_path, "", save_replay_buffer=True)
    whole = tiny(name, n_workers=2, **settings).learn(160, checkpoints)
    first = min(tmp_path.iterdir(), key=lambda path: int(path.stem))

    for overrides in ({}, {"n_workers": 1}, {"n_workers": 4}):
        resumed = pearl_zoo.load(first, **overrides)
        resumed.learn(160 - resumed.num_timesteps, reset_num_timesteps=False)
        assert resumed.n_workers == overrides.get("n_workers", 2)
        assert same(weights(resumed), weights(whole)) or (overrides and name != "DQN")
        assert_close(weights(resumed), weights(whole))


@pytest.mark.parametrize(("name", "settings"), [("ES", {}), ("PPO", {"n_envs": 200})])
def test_a_file_from_a_cluster_acts_without_starting_anything(name, settings, tmp_path):
    tiny(name, n_workers=200, backend="ray", **settings).save(tmp_path / "agent")  # `hosts` has taken Ray away
    score = evaluate_policy(tiny(name), "toy/DriftDiscrete-v0", 2, seed=0)

    for env in (None, "toy/DriftDiscrete-v0", gym.make("toy/DriftDiscrete-v0")):
        model = copy.deepcopy(pearl_zoo.load(tmp_path / "agent", env))
        assert model.action_space.contains(model.predict(np.zeros(3, np.float32))[0])
        assert evaluate_policy(model, "toy/DriftDiscrete-v0", 2, seed=0) == score
    assert pearl_zoo.load(tmp_path / "agent", n_workers=1, backend="process").learn(1).num_timesteps


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: tiny("ES", Drift(), n_workers=2), "Pass an id or a function"),
        (lambda: tiny("PPO", Drift(), backend="ray"), "Pass an id or a function"),
        (lambda: tiny("PPO", gym.make_vec("CartPole-v1", 4), n_workers=2), "Pass an id or a function"),
        (lambda: tiny("GA", lambda: gym.make_vec("CartPole-v1", 4), n_workers=2), "Pass an id or a function"),
        (lambda: tiny("PPO", n_workers=2), "Raise n_envs"),
        (lambda: tiny("ES", n_workers=3, n_envs=2), "Raise n_envs"),
        (lambda: ES.from_function(None, [0.0], n_workers=2), "function is missing"),
        (lambda: ES.from_agent(tiny("SAC"), Drift(), n_workers=2).learn(1), "Pass an id or a function"),
        (lambda: MultiAgent(ES, "classic/tictactoe-v3", per_policy={"player": {"n_workers": 2}}), "whole team"),
        (lambda: tiny("ES", n_workers=0), "n_workers=0"),
        (lambda: tiny("ES", backend="mpi"), "'process' or 'ray'"),
    ],
)
def test_workers_that_cannot_apply_are_refused(make, reason):
    with pytest.raises(PearlError, match=reason):
        make()


def test_the_manuals_example_runs(hosts, monkeypatch):
    learn = pearl_zoo.Agent.learn
    monkeypatch.setattr(pearl_zoo.Agent, "learn", lambda self, _: learn(self, 1, lambda *_: False))
    page = (Path(__file__).parents[2] / "docs/scaling.md").read_text("utf-8")
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    assert len(hosts) == 6


def test_an_interrupted_reset_leaves_an_agent_that_can_continue(monkeypatch):
    model, reset = tiny("PPO", "toy/Fragile-v0", n_envs=2, n_workers=2).learn(1), Fragile.reset

    def interrupt(*args, **kwargs):
        monkeypatch.setattr(Fragile, "reset", reset)
        raise KeyboardInterrupt

    monkeypatch.setattr(Fragile, "reset", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.learn(32, reset_num_timesteps=False)
    assert model.learn(1, reset_num_timesteps=False).num_timesteps == 64


def remote_episodes(make, replays):
    """Two environments in one worker, and a policy that reuses its array of actions."""
    envs = RemoteBatch(as_batch(make, 2), make, pool.Pool("process", 1), replays)
    episodes, actions, count = EndlessEpisodes(envs, np.random.default_rng(0)), np.zeros((2, 1)), itertools.count(1)
    episodes.start()
    return episodes, FunctionPolicy(lambda *_: np.add(0, 1 / next(count), out=actions))


def test_a_worker_that_dies_in_a_reset_ends_the_chunk(monkeypatch):
    episodes, policy = remote_episodes(Fragile, replays=False)
    deaths = [True]
    monkeypatch.setattr(
        pool.BACKENDS["process"], "kills", lambda _, sent: b"restart" in sent and deaths and deaths.pop()
    )
    with pytest.warns(PearlWarning), pytest.raises(EpisodesLostError):
        rollout(policy, episodes, 20)
    assert not episodes.is_running


@pytest.mark.filterwarnings("error::pearl_zoo.PearlWarning")
def test_a_new_worker_replays_the_actions_as_they_were_when_taken():
    episodes, policy = remote_episodes(Fragile, replays=True)
    rollout(policy, episodes, 2)
    episodes.envs.pool.stop()
    rollout(policy, episodes, 1)
    assert episodes.is_running


def test_a_new_worker_whose_wrappers_have_lost_their_statistics_is_reported():
    episodes, policy = remote_episodes(lambda: gym.wrappers.NormalizeObservation(Fragile()), replays=True)
    rollout(policy, episodes, 20)
    episodes.envs.pool.stop()
    with pytest.warns(PearlWarning, match="all episodes restart"), pytest.raises(EpisodesLostError):
        rollout(policy, episodes, 1)


def test_the_actor_is_copied_for_the_workers_once(monkeypatch):
    copies, policy = [], episode_player.Policy
    monkeypatch.setattr(episode_player, "Policy", lambda actor: copies.append(actor) or policy(actor))
    model = tiny("ES", "toy/Fragile-v0", population_size=4, n_workers=2).learn(100)
    assert model.run_state.progress.iterations > 1
    assert len(copies) == 1

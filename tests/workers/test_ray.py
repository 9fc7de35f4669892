"""Real Ray. Each script runs with the switches that keep Ray on loopback, set before it is imported."""

import importlib.util
import sys
import tempfile
import textwrap
from pathlib import Path
from types import SimpleNamespace

import pytest
from worker_toys import output_of, start_script

from pearl_zoo import ES, PearlError
from pearl_zoo.workers.pool import Pool

needs_ray = pytest.mark.skipif(importlib.util.find_spec("ray") is None, reason="needs the ray extra")

PRELUDE = """
import os, subprocess, sys, warnings
import numpy as np, psutil, pytest, ray
from worker_toys import Fragile, die_once, wait_until
import pearl_zoo
from pearl_zoo import GA, PPO, AdamES, PearlError, PearlWarning

def start_ray():
    return ray.init(address="local", num_cpus=2, include_dashboard=False, object_store_memory=10**8)

def search(function, **where):
    return AdamES.from_function(function, np.ones(3), population_size=10, seed=0, **where)

def cpus_are_free():
    return ray.available_resources().get("CPU") == 2
"""


def run_with_ray(code):
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as home:  # a socket's path must be short
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        switches = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0", "RAY_ADDRESS": ""}
        code = f"{PRELUDE}{textwrap.dedent(code)}\nprint('finished')"
        assert "finished" in output_of(start_script(home, code, HOME=home, RAY_TMPDIR=home, **switches))


def test_a_missing_ray_is_explained(monkeypatch):
    monkeypatch.delitem(sys.modules, "ray", raising=False)
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    with pytest.raises(PearlError, match=r"'ray' extra.*backend=\"process\""):
        Pool("ray", 2).map("score", None, [1])
    assert ES.from_function(sum, [0.0], backend="ray").backend == "ray"


@pytest.mark.parametrize("address", ["", "local"])
def test_it_never_starts_a_ray(address, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", SimpleNamespace(is_initialized=lambda: False))
    monkeypatch.setenv("RAY_ADDRESS", address)
    with pytest.raises(PearlError, match="needs a running Ray"):
        Pool("ray", 2).map("score", None, [1])


@needs_ray
@pytest.mark.slow
def test_a_search_survives_a_lost_actor_and_a_ray_that_is_too_small():
    run_with_ray(
        """
        marker = os.path.abspath("died")

        def fragile(x):
            die_once(marker)
            return x.sum()

        model = search(fragile, backend="ray", n_workers=3)
        with pytest.raises(PearlError, match="Call ray.init"):
            model.learn(50)
        assert not ray.is_initialized()

        assert start_ray().address_info["node_ip_address"] == "127.0.0.1"
        with pytest.warns(PearlWarning, match="A worker died .*Actor"):
            model.learn(50)
        assert np.array_equal(model.solution, search(np.sum).learn(50).solution)

        ray.shutdown()
        model.get_env().close()
        assert not ray.is_initialized()  # most calls of Ray's would have started it again
        """
    )


@needs_ray
@pytest.mark.slow
def test_teams_memory_and_other_algorithms_learn_on_actors_what_they_do_in_one_process():
    run_with_ray(
        """
        from pearl_zoo import PGPE, QMIX, TQC, MultiAgent, RecurrentPPO

        start_ray()
        small = dict(policy_kwargs=dict(net_arch=[4]), seed=0, engine="eager")
        rollouts = dict(n_envs=2, n_steps=8, batch_size=8, n_epochs=1, **small)
        replay = dict(n_envs=2, learning_starts=16, batch_size=4, **small)
        for build in (
            lambda **where: MultiAgent(PPO, "classic/tictactoe-v3", self_play=True, **rollouts, **where),
            lambda **where: MultiAgent(QMIX, "mpe/simple_spread-v4", **replay, **where),
            lambda **where: RecurrentPPO("MlpLstmPolicy", "CartPole-v1", **rollouts, **where),
            lambda **where: TQC("MlpPolicy", "Pendulum-v1", **replay, **where),
            lambda **where: PGPE("MlpPolicy", "CartPole-v1", population_size=4, **small, **where),
        ):
            alone, shared = build().learn(64), build(backend="ray", n_workers=2).learn(64)
            assert shared.env_source.batch.pool.traffic.received
            assert list(shared.ep_info_buffer) == list(alone.ep_info_buffer)
            np.testing.assert_allclose(*(pearl_zoo.models.read_vector(m.policy) for m in (shared, alone)), atol=1e-6)
            shared.get_env().close()
            wait_until(cpus_are_free)
        """
    )


@needs_ray
@pytest.mark.slow
def test_episodes_and_steps_on_actors_give_what_one_process_does():
    run_with_ray(
        """
        start_ray()
        for cls, settings in ((AdamES, dict(population_size=6)), (PPO, dict(n_envs=4, n_steps=16))):
            settings.update(normalize_observations=True, seed=0)
            alone = cls("MlpPolicy", "toy/Fragile-v0", **settings).learn(150)
            fault = dict(at=11, marker=os.path.abspath(cls.__name__))
            shared = cls("MlpPolicy", "toy/Fragile-v0", env_kwargs=fault, backend="ray", n_workers=2, **settings)
            with pytest.warns(PearlWarning, match="A worker died"):
                shared.learn(150)
            assert shared.num_timesteps == alone.num_timesteps == round(shared.normalizer.count)
            np.testing.assert_allclose(*(pearl_zoo.models.read_vector(m.policy) for m in (shared, alone)), atol=1e-5)
            shared.get_env().close()
            wait_until(cpus_are_free)

        with pytest.raises(ZeroDivisionError, match="In a worker"):
            search(lambda x: 1 / 0, backend="ray").learn(1)
        wait_until(cpus_are_free)
        with pytest.raises(PearlError, match="Ray has 2 CPUs"):
            PPO("MlpPolicy", "toy/Fragile-v0", n_envs=3, n_workers=3, backend="ray").learn(1)

        def stepper():
            return PPO("MlpPolicy", "toy/Fragile-v0", n_envs=2, n_steps=32, n_workers=2, backend="ray").learn(1)

        holder = stepper()
        with pytest.raises(PearlError, match="0 of Ray's 2 CPUs are free"):
            stepper()
        del holder
        assert stepper().num_timesteps == 64
        """
    )


@needs_ray
@pytest.mark.slow
def test_the_command_line_joins_a_running_cluster_and_leaves_no_actor():
    run_with_ray(
        """
        address = start_ray().address_info["gcs_address"]
        command = "train --algo ga --env Sphere -n 500 --hyperparams backend:ray n_workers:2".split()
        env = {**os.environ, "RAY_ADDRESS": address}
        subprocess.run([sys.executable, "-m", "pearl_zoo", *command], env=env, check=True)
        assert pearl_zoo.load("logs/ga/Sphere_1/model.zip").backend == "ray"
        wait_until(cpus_are_free)
        """
    )

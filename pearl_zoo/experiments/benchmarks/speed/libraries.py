"""Runs a workload with each library's usual interface. A library is imported only in the process that times it."""

import dataclasses
import functools
import gc
import importlib
import multiprocessing
import sys
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

import gymnasium
import numpy as np

from pearl_zoo.experiments.benchmarks.sb3_settings import sb3_arguments
from pearl_zoo.experiments.benchmarks.speed.workloads import (
    BARE,
    BARE_PAIR,
    BARE_POOL,
    BATTERY,
    ONE_PROCESS,
    ONE_THREAD,
    OURS,
    PEERS,
    Workload,
)
from pearl_zoo.experiments.runs.jobs import seconds_since_launch

Work = Callable[[int], int]  # takes at least the given number of steps, and returns the actual number


@dataclasses.dataclass(frozen=True)
class Timing:
    """The measurements of one run. Start-up covers the imports, building the agent and the warm-up steps."""

    steps_per_second: float
    startup_seconds: float
    peak_megabytes: float


def build_model(workload: Workload, library: str, seed: int) -> Any:
    """Build the workload's agent with pearl_zoo, or with a library that has SB3's interface."""
    settings = {"seed": seed, "device": workload.device, **workload.settings}
    needs_masks = workload.algo == "MaskablePPO" and workload.env != BATTERY
    if library in (OURS, ONE_PROCESS, ONE_THREAD):
        from pearl_zoo.agent.registry import algorithm_class

        if workload.n_envs > 1:  # otherwise an evolutionary algorithm chooses the number itself
            settings["n_envs"] = workload.n_envs
        if workload.n_workers and library == OURS:
            settings["n_workers"] = workload.n_workers
        env: Any = f"pearl_zoo/{workload.env}" if workload.on_compiled_env else workload.env
        if workload.on_envpool:
            env = _envpool(workload, seed)
        elif workload.unit_actions:
            env = functools.partial(_with_unit_actions, workload, seed)
        elif needs_masks:
            env = functools.partial(_with_masks, workload)
        if workload.is_normalized:
            settings |= {"normalize_observations": True, "normalize_rewards": True}
        if workload.is_atari:
            settings |= {"env_wrapper": "pearl_zoo.envs.wrappers.Atari", "frame_stack": 4}
        return algorithm_class(workload.algo)(workload.policy, env, precision=workload.precision, **settings)

    from stable_baselines3.common.env_util import make_atari_env, make_vec_env
    from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

    if workload.is_atari:
        importlib.import_module("ale_py")
        env = VecFrameStack(make_atari_env(workload.env, workload.n_envs, seed), 4)
    elif needs_masks:
        env = make_vec_env(functools.partial(_with_masks, workload), seed=seed)
    else:
        env = make_vec_env(workload.env, workload.n_envs, seed=seed, env_kwargs={"render_mode": None})
    env = VecNormalize(env) if workload.is_normalized else env
    settings = sb3_arguments(settings, env.action_space.shape)
    if library == "ARS":
        from sb3_contrib import ARS

        pairs, net_arch = settings.pop("population_size") // 2, settings.pop("policy_kwargs")["net_arch"]
        return ARS("MlpPolicy", env, n_delta=pairs, zero_policy=False, policy_kwargs={"net_arch": net_arch}, **settings)
    if (library, workload.algo) == ("SBX", "DQN"):  # SBX's defaults for DQN differ from SB3's
        settings |= {"policy_kwargs": {"net_arch": [64, 64]}, "target_update_interval": 10_000}
    package = importlib.import_module(PEERS[library][0])
    return getattr(package, workload.algo)(workload.policy, env, **settings)


def _with_masks(workload: Workload) -> Any:
    """Add masks that allow every action. Each library still pays the cost of reading and applying them."""
    from pearl_zoo.envs.wrappers import ActionMasker

    return ActionMasker(gymnasium.make(workload.env), lambda env: np.ones(env.action_space.n, bool))  # type: ignore[attr-defined]


def _with_unit_actions(workload: Workload, seed: int) -> Any:
    env = gymnasium.wrappers.RescaleAction(gymnasium.make(workload.env), np.float32(-1), np.float32(1))
    env.reset(seed=seed)
    return env


def _rltools(workload: Workload, seed: int) -> Work:
    """Run RLtools, which compiles C++ on first use and fails in a process that has imported torch."""
    import rltools

    settings, make = workload.settings, functools.partial(_with_unit_actions, workload, seed)
    shared = {"enable_evaluation": False, "EPISODE_STEP_LIMIT": 200, "STEP_LIMIT": 10**6}
    if workload.algo == "SAC":  # RLtools' other defaults already match the workload's settings
        module = rltools.SAC(make, N_WARMUP_STEPS=100, REPLAY_BUFFER_CAP=settings["buffer_size"], **shared)
        steps_per_call = 1
    else:
        sizes = {"N_ENVIRONMENTS": workload.n_envs, "ON_POLICY_RUNNER_STEPS_PER_ENV": settings["n_steps"]}
        update = {"BATCH_SIZE": settings["batch_size"], "N_EPOCHS": settings["n_epochs"], "GAMMA": settings["gamma"]}
        module = rltools.PPO(make, ACTION_ENTROPY_COEFFICIENT=0, **sizes, **update, **shared)
        steps_per_call = workload.n_envs * settings["n_steps"]
    state = module.State(seed)

    def work(steps: int) -> int:
        calls = -(-steps // steps_per_call)
        for _ in range(calls):
            state.step()
        return calls * steps_per_call

    return work


def _rejax(workload: Workload, seed: int) -> Work:
    """Run Rejax on gymnax's version of the environment. JAX compiles the whole training loop during the warm-up."""
    import jax
    import rejax

    own, n_envs = workload.settings, workload.n_envs
    is_tanh = workload.algo == "PPO" and "policy_kwargs" not in own  # all networks are 64x64, which is Rejax's default
    options: dict[str, Any] = {"agent_kwargs": {"activation": "tanh" if is_tanh else "relu"}}
    if workload.algo == "PPO":
        steps_per_call = n_envs * own.get("n_steps", 2048)
        options |= {"num_steps": steps_per_call // n_envs, "num_epochs": own.get("n_epochs", 10), "ent_coef": 0.0}
        options["num_minibatches"] = steps_per_call // own.get("batch_size", 64)
    elif workload.algo == "DQN":  # it has no train_freq, so four environments take the steps between two updates
        steps_per_call = n_envs = 4
        options |= {"batch_size": 32, "fill_buffer": 100, "ddqn": False, "target_update_freq": 10_000, "polyak": 0.0}
    else:
        steps_per_call = n_envs
        options |= {"batch_size": own["batch_size"], "buffer_size": own["buffer_size"], "fill_buffer": 100}
    agent = getattr(rejax, workload.algo).create(env=workload.env, num_envs=n_envs, **options)
    train = jax.jit(lambda state, calls: jax.lax.fori_loop(0, calls, lambda _, s: agent.train_iteration(s), state))
    # Training changes some weak types, which would make JAX compile again in the timed call.
    state = train(agent.init_state(jax.random.PRNGKey(seed)), 0)

    def work(steps: int) -> int:
        nonlocal state
        calls = -(-steps // steps_per_call)
        state = jax.block_until_ready(train(state, calls))
        return calls * steps_per_call

    return work


def _seconds_to_score(workload: Workload, library: str, seed: int, target: float) -> float:
    """Return the training time until the policy scores `target`.

    The policy is evaluated every 2,048 steps, on 20 episodes of Gymnasium's environment. Evaluation is not timed.
    """
    callbacks = importlib.import_module(
        "pearl_zoo.callbacks" if library == OURS else "stable_baselines3.common.callbacks"
    )
    model, envs = build_model(workload, library, seed), [gymnasium.make(workload.env) for _ in range(20)]
    paused, score = 0.0, 0.0

    def is_below_target(*_: Any) -> bool:
        nonlocal paused, score
        start, total = time.perf_counter(), 0.0
        running = {env: env.reset(seed=number)[0] for number, env in enumerate(envs)}
        while running:
            # Keep the batch size fixed, because a new size would make pearl_zoo compile while the clock is stopped.
            actions = model.predict(
                np.resize(list(running.values()), (len(envs), *model.observation_space.shape)), deterministic=True
            )[0]
            steps = {env: env.step(action) for env, action in zip(running, actions, strict=False)}
            total += sum(float(step[1]) for step in steps.values())
            running = {env: step[0] for env, step in steps.items() if not (step[2] or step[3])}
        paused, score = paused + time.perf_counter() - start, total / len(envs)
        return score < target

    start = time.perf_counter()
    model.learn(workload.steps, callbacks.EveryNTimesteps(2048, callbacks.ConvertCallback(is_below_target)))
    if score < target:
        raise RuntimeError(f"The agent scored {score} after {workload.steps:,} steps, and did not reach {target}.")
    return time.perf_counter() - start - paused


def _work_of(workload: Workload, library: str, seed: int) -> Work:
    if workload.env == BATTERY:
        importlib.import_module("pearl_zoo.experiments.benchmarks.speed.battery")  # which registers it
    if peer := {"EvoTorch": _evotorch, "RLtools": _rltools, "Rejax": _rejax}.get(library):
        return peer(workload, seed)
    if library == BARE_POOL:
        return _bare(dataclasses.replace(workload, on_envpool=True), seed)
    if library in (BARE, BARE_PAIR):
        return _bare(workload, seed) if library == BARE else _bare_pair(workload, seed)
    return functools.partial(_predict if workload.predict_only else _learn, build_model(workload, library, seed))


def _learn(model: Any, steps: int) -> int:
    before = model.num_timesteps
    model.learn(steps, reset_num_timesteps=False)
    return model.num_timesteps - before


def _predict(model: Any, calls: int) -> int:
    observation = model.observation_space.sample()
    for _ in range(calls):
        model.predict(observation, deterministic=True)
    return calls


def _evotorch(workload: Workload, seed: int) -> Work:
    """Run EvoTorch's PGPE, which equals AdamES when it has a fixed standard deviation, mirrored sampling and Adam.

    EvoTorch does not start Ray as long as it has no actors.
    """
    import torch
    from evotorch.algorithms import PGPE
    from evotorch.neuroevolution import VecGymNE

    torch.manual_seed(seed)
    first, second = workload.settings["policy_kwargs"]["net_arch"]
    layers = f"Linear(obs_length, {first}) >> Tanh() >> Linear({first}, {second}) >> Tanh()"
    problem = VecGymNE(f"gym::{workload.env}", f"{layers} >> Linear({second}, act_length)", num_actors=None)
    search = PGPE(
        problem,
        popsize=workload.settings["population_size"],
        center_learning_rate=0.02,
        stdev_learning_rate=0,
        stdev_init=0.05,
        optimizer="adam",
    )

    def work(steps: int) -> int:
        before = problem.interaction_count
        while problem.interaction_count < before + steps:
            search.step()
        return int(problem.interaction_count - before)

    return work


def _envpool(workload: Workload, seed: int) -> Any:
    import envpool

    return envpool.make_gymnasium(workload.env, num_envs=workload.settings["population_size"], seed=seed)


def _bare(workload: Workload, seed: int) -> Work:
    """Step the environment without an agent, using random actions that are sampled in advance."""
    env = _envpool(workload, seed) if workload.on_envpool else gymnasium.make(workload.env)
    width = workload.settings["population_size"] if workload.on_envpool else 1
    env.action_space.seed(seed)
    batches = [np.stack([env.action_space.sample() for _ in range(width)]) for _ in range(32)]
    actions = batches if workload.on_envpool else [batch[0] for batch in batches]
    env.reset()

    def work(steps: int) -> int:
        calls = -(-steps // width)
        for call in range(calls):
            _, _, terminated, truncated, _ = env.step(actions[call % len(actions)])
            if not workload.on_envpool and (terminated or truncated):
                env.reset()
        return calls * width

    return work


def _bare_pair(workload: Workload, seed: int) -> Work:
    context = multiprocessing.get_context("spawn")
    pipes = [context.Pipe() for _ in range(2)]
    for _, theirs in pipes:
        context.Process(target=_serve_bare, args=(workload, seed, theirs), daemon=True).start()
        theirs.close()

    def work(steps: int) -> int:
        for ours, _ in pipes:
            ours.send(-(-steps // 2))
        return sum(ours.recv() for ours, _ in pipes)

    return work


def _serve_bare(workload: Workload, seed: int, pipe: Connection) -> None:
    work = _bare(workload, seed)
    while True:
        pipe.send(work(pipe.recv()))


def _peak_bytes() -> int:
    if sys.platform == "win32":
        import psutil

        return psutil.Process().memory_info().peak_wset
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def time_workload(workload: Workload, library: str, scale: float, seed: int) -> Timing:
    """Time one run of a workload. Call this in a fresh process, because start-up is measured from its launch."""
    if workload.until_score is not None:  # the whole run counts as one step, so that ratios of speeds still apply
        seconds = _seconds_to_score(workload, library, seed, workload.until_score)
        return Timing(1 / seconds, seconds_since_launch(), _peak_bytes() / 1e6)
    work = _work_of(workload, library, seed)
    work(workload.warm_up_steps)
    gc.collect()  # the first full collection after the imports takes 0.1 s in any library, and belongs to the start-up
    startup_seconds, start = seconds_since_launch(), time.perf_counter()
    steps = work(max(1, round(workload.steps * scale)))
    seconds = time.perf_counter() - start
    return Timing(steps / seconds, startup_seconds, _peak_bytes() / 1e6)

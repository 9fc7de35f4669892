"""Scores a generation on a compiled simulator: all members play in one call, or in one for each thread."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pearl_zoo.engine import Engine
from pearl_zoo.envs.compiled.copies import Copies, EpisodeNoise
from pearl_zoo.envs.episodes import LONG_EPISODE, Episode, EpisodeLimit
from pearl_zoo.evolution.evaluators.base import Keep
from pearl_zoo.evolution.evaluators.episodes import EpisodeEvaluator, fitness_limit
from pearl_zoo.evolution.evaluators.population import one_row_each, population_of
from pearl_zoo.evolution.noise import ActionNoise, SeededMembers
from pearl_zoo.models.runner import PolicyRunner
from pearl_zoo.spaces.traced_moments import TracedNormalizer

_FIRST_STEPS, _MOST_STEPS = 32, LONG_EPISODE // 10  # of one call


class SimulatedEvaluator(EpisodeEvaluator):
    """Callbacks see one step of a generation, in which every episode ends, unless one of them needs each step."""

    _shares: tuple["_Share", ...] = ()
    _made_for: Any = None
    _threads: ThreadPoolExecutor | None = None

    def _play(
        self, members: np.ndarray, seeded: SeededMembers | None, owners: np.ndarray, seeds: list[int], keep: Keep
    ) -> tuple[list[Episode], np.ndarray]:
        notes = self._runner.engine.notes
        if keep is not None or self._callbacks.need_each_step:
            notes["simulator"] = f"a step at a time, as {'a callback' if keep is None else 'replay'} needs each step"
            return super()._play(members, seeded, owners, seeds, keep)
        notes["simulator"] = "many steps in one call, with the policy"
        parts = np.array_split(np.arange(len(seeds)), min(self._run.settings.n_workers, len(seeds)))
        is_new = self._prepare(parts)
        limit = fitness_limit(self._run, self._envs.require().copies.simulator.max_episode_steps).steps

        def play(share: _Share, numbers: np.ndarray) -> dict[str, np.ndarray]:
            return share.play(members[owners[numbers]], np.take(seeds, numbers), seeds[0], numbers, limit)

        # The first generation traces, which is done in this thread alone.
        apply: Any = map if is_new or self._threads is None else self._threads.map
        played = list(apply(play, self._shares, parts))
        sums = {name: np.concatenate([part[name] for part in played]) for name in played[0]}
        returns, lengths, steps = sums["returns"], sums["lengths"], int(sums["lengths"].sum())
        self._run.num_timesteps += steps
        if (normalizer := self._runner.normalizer) is not None:
            shift = sums["shifts"].sum(0) / steps
            normalizer.merge(normalizer.mean + shift, np.maximum(sums["squares"].sum(0) / steps - shift**2, 0), steps)
        episodes = list(map(Episode, returns.tolist(), lengths.tolist()))
        self._callbacks.offer_step(
            {
                "rewards": lambda: returns,
                "dones": lambda: np.ones(len(returns), bool),
                "infos": lambda: [{"episode": {"r": episode.reward, "l": episode.length}} for episode in episodes],
            }
        )
        return episodes, returns

    def _prepare(self, parts: list[np.ndarray]) -> bool:
        """Have a share for each part of the generation, and return whether they are new."""
        copies, runner = self._envs.require().copies, self._runner
        wanted = copies, runner.policy.actor, [*map(len, parts)]
        if self._made_for == wanted:
            return False
        is_eager, device = self._run.settings.engine == "eager", runner.engine.device
        engines = [runner.engine, *(Engine(device, eager=is_eager) for _ in parts[1:])]  # each has its own lock
        self._shares = tuple(
            _Share(runner, engine, copies, len(part)) for engine, part in zip(engines, parts, strict=True)
        )
        self._made_for, self._threads = wanted, ThreadPoolExecutor(len(parts)) if len(parts) > 1 else None
        return True


class _Share:
    def __init__(self, runner: PolicyRunner, engine: Engine, model: Copies, count: int) -> None:
        self._runner, device = runner, engine.device
        self._copies = Copies(model.simulator, count, model.like)
        self._copies.use(engine)
        self._population, memory = population_of(runner, count), runner.memory
        self._states = None if memory is None else torch.zeros(count, memory.state_size, device=device)
        self._normalizer = None if runner.normalizer is None else TracedNormalizer(runner.normalizer, device)
        self._bounds = torch.as_tensor(runner.action_codec.stacked_bounds(), device=device)
        self._is_alive = torch.zeros(count, dtype=torch.bool, device=device)
        columns = () if self._normalizer is None else ("shifts", "squares")
        shapes = {
            "returns": (),
            "lengths": (),
            "faults": (),
            **dict.fromkeys(columns, (runner.observation_codec.size,)),
        }
        self._sums = {
            name: torch.zeros(count, *shape, dtype=torch.float64, device=device) for name, shape in shapes.items()
        }
        self._longest = _FIRST_STEPS  # in the last generation
        self._program = engine.compile(self._generation_step)

    def play(
        self, members: np.ndarray, seeds: np.ndarray, noise_seed: int, numbers: np.ndarray, limit: int | None
    ) -> dict[str, np.ndarray]:
        copies, population = self._copies, self._population
        if population.weights.is_cpu:  # torch would wake its threads
            population.matrix[:] = members
        else:
            population.matrix = members
        noise, action_noise = (
            EpisodeNoise(seeds, copies.noise_size),
            ActionNoise(self._runner.policy.actor, noise_seed, numbers),
        )
        copies.begin(noise.draw(1))
        self._is_alive.fill_(True)
        for total in (*self._sums.values(), *(() if self._states is None else [self._states])):
            total.zero_()
        if self._normalizer is not None:
            self._normalizer.fetch()

        length, steps = 0, self._longest
        while True:
            # A call ends at the lengths at which an endless episode is reported.
            steps = min(steps, _MOST_STEPS - length % _MOST_STEPS, steps if limit is None else limit - length)
            drawn = action_noise.draw_steps(steps)
            self._program.scan(steps, {"noise": noise.draw(steps), **({} if drawn is None else {"own_noise": drawn})})
            length, steps = length + steps, max(_FIRST_STEPS, (length + steps) // 2)
            if not self._is_alive.any() or EpisodeLimit(limit).is_reached(length, copies.name):
                break
        sums = {name: total.numpy(force=True).copy() for name, total in self._sums.items()}
        copies.checked("observe", sums["faults"])
        copies.checked("transition", sums["returns"])
        self._longest = int(sums["lengths"].max())
        return {**sums, "lengths": sums["lengths"].astype(int)}

    def _generation_step(self, noise: Tensor, own_noise: Tensor | None = None) -> None:
        runner, sums, is_alive = self._runner, self._sums, self._is_alive
        features: Any = runner.observation_codec.features(self._copies.seen)  # type: ignore[arg-type]
        sums["faults"].add_(features.sum(1) * 0)  # NaN if any is NaN or infinite
        if self._normalizer is not None:
            shift = (features - self._normalizer.mean).masked_fill(~is_alive[:, None], 0)
            sums["shifts"].add_(shift)
            sums["squares"].add_(shift * shift)
            features = self._normalizer(features)
        if self._states is None:
            actions = one_row_each(self._population, features, None, own_noise)
        else:
            actions, states = one_row_each(self._population, features, None, own_noise, self._states)
            self._states.copy_(states)
        rewards, done = self._copies.step_until_done(runner.action_codec.tensor_to_env(actions, self._bounds), noise)
        sums["returns"].add_(rewards.masked_fill(~is_alive, 0))
        sums["lengths"].add_(is_alive)
        is_alive.logical_and_(~done)

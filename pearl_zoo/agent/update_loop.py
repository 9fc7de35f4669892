"""Runs an off-policy learner's updates inside the native loop, between the steps of a chunk.

Which steps are followed by an update depends only on counters. So the random numbers and the scheduled values of a
whole chunk are worked out beforehand, in the order of single iterations. The replay buffer, the counters and the logs
catch up afterwards. A chunk ends with a step, and the update that may follow it is an ordinary one.
"""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from pearl_zoo.agent.chunks import STEP, Absorb, ChunkPlan, ChunkPlanner
from pearl_zoo.agent.update_logs import log_updates
from pearl_zoo.agent.update_schedule import TargetUpdates, UpdateSchedule
from pearl_zoo.agent.update_stages import FIRST_GRADIENT_STEP, STREAMED, TARGET_UPDATE, UpdateStages
from pearl_zoo.buffers import ReplayBuffer, Transitions
from pearl_zoo.engine import Program
from pearl_zoo.engine.schedule import Schedule, distinct_options
from pearl_zoo.engine.stages import Stream
from pearl_zoo.rollout.compiled import IN_ONE_CALL, CompiledRollout, steps_that_fit
from pearl_zoo.rollout.episodes import Finished

WITH_UPDATES = f"{IN_ONE_CALL} and the updates"  # as `engine_paths` reports it
_MAX_DRAWN_ROWS = 2**18  # of the minibatches of one chunk


class UpdateLoop(ChunkPlanner):
    """Plans chunks that contain updates where it can, and otherwise chunks that end at the next update."""

    def __init__(self, agent: Any, act: Program, train: Program, schedule: UpdateSchedule) -> None:
        super().__init__(agent, act, agent.held_noise())
        self.agent, self._train, self.schedule = agent, train, schedule
        self._stages: UpdateStages | None = None
        self._traced: set[tuple[Any, ...]] = set()  # the combinations of `delayed_updates` that `train` has met
        self._clock, self._gradient_steps_at_once = (time.perf_counter(), agent.gradient_steps_taken), 0

    def obstacle(self) -> str | None:
        if self.agent.is_warming_up:
            return "the agent is warming up"
        if not self.agent.steps_until_update(1):
            return "`train_freq` counts episodes"
        return super().obstacle()

    def plan(self, rollout: CompiledRollout, max_steps: int) -> ChunkPlan:
        reason = self._why_not_updating()
        if reason is None:
            self.path, self.why_short = WITH_UPDATES, "the updates are long, or a callback is due every few steps"
            return self._plan_updates(rollout, max_steps) or super().plan(rollout, max_steps)
        self.path, self.why_short = f"{IN_ONE_CALL}; the updates run outside it, because {reason}", reason
        return super().plan(rollout, max_steps)

    def _why_not_updating(self) -> str | None:
        agent = self.agent
        buffer: ReplayBuffer = agent.replay_buffer
        if not agent.updates_in_chunks:
            return "the algorithm has its own way to sample or to update"
        if agent.callback_runner.need_each_rollout:
            return "a callback runs before or after each rollout"
        if reason := buffer.why_not_on_tensors():
            return reason
        if self._train.eager_reason is not None or not agent.policy_runner.engine.backend.is_native:
            return "`gradient_step` does not run as native code"
        counters = (id(vars(buffer.ring)), "count"), (id(vars(agent)), "_gradient_steps")
        if self._train.has_read([*agent.run_state.counter_places(), *counters]):
            return "`gradient_step` reads a counter of the run"
        return None

    def _plan_updates(self, rollout: CompiledRollout, max_steps: int) -> ChunkPlan | None:
        """Return a chunk of up to `max_steps` steps with updates between them, or None if no update would fit."""
        agent, run, n_envs = self.agent, self.agent.run_state, rollout.n_envs
        buffer: ReplayBuffer = agent.replay_buffer
        self._time_gradient_steps()
        n_gradient_steps, taken = self.schedule.steady_gradient_steps(len(buffer)), agent.gradient_steps_taken
        sampled = [buffer] if agent.offline_source is None else [buffer, agent.offline_source.require()]
        has_same_masks = {"next_masks" in each.ring.columns for each in sampled} == {rollout.stepper.masks is not None}
        if not (n_gradient_steps and taken and has_same_masks) or buffer.is_refilling:
            return None
        first, period = self.schedule.steps_until_due(max_steps), run.settings.steps_between_updates()
        max_steps = min(max_steps, buffer.buffer_size // n_envs - 1)
        # After these timesteps, `learn` has something to do between two iterations.
        horizon = min(run.total_timesteps, agent.step_preprocessor.health.next_check()) - run.num_timesteps
        limits = self._gradient_steps_at_once, agent.steps_with_same_multiplier()
        at_once = min(*limits, _MAX_DRAWN_ROWS // run.settings.batch_size) // n_gradient_steps
        update_steps = np.arange(first, min(max_steps, -(-horizon // n_envs), first + at_once * period), period)
        if not len(update_steps):
            return None
        delayed = agent.delayed_updates(range(taken, taken + len(update_steps) * n_gradient_steps))
        update_steps = update_steps[: self._count_traced(delayed, len(update_steps), n_gradient_steps)]
        is_mid_episode = buffer.ring.continuing_slots(rollout.stepper.envs.observations)
        if is_mid_episode is None or not len(update_steps):
            return None
        if self._stages is None or not self._stages.fits(rollout):
            self._stages = UpdateStages(agent, rollout, self._train)
        self._stages.begin(is_mid_episode)
        n_steps = min(max_steps, int(update_steps[-1]) + period)
        return _UpdateChunk(self, self._stages, n_steps, update_steps, n_gradient_steps, delayed)

    def _count_traced(self, delayed: dict[str, list[bool]], n_updates: int, n_gradient_steps: int) -> int:
        """Return how many updates come before one with a new kind of gradient step.

        That one runs as an ordinary update, because only its trace can show whether it reads a counter.
        """
        choices, indices = distinct_options(delayed, n_updates * n_gradient_steps)
        new = [int((indices == at).argmax()) for at, choice in enumerate(choices) if choice not in self._traced]
        if not new:
            return n_updates
        self._traced.add(choices[indices[min(new)]])
        return min(new) // n_gradient_steps

    def _time_gradient_steps(self) -> None:
        """Signals wait for the end of a chunk, so it gets no more gradient steps than have been seen to fit."""
        (then, taken_then), now, taken = self._clock, time.perf_counter(), self.agent.gradient_steps_taken
        if taken != taken_then:
            self._gradient_steps_at_once = steps_that_fit(taken - taken_then, now - then)
            self._clock = now, taken


class _UpdateChunk(ChunkPlan):
    """An update of `n_gradient_steps` follows each of the `update_steps`, which count from 1."""

    def __init__(
        self,
        loop: UpdateLoop,
        stages: UpdateStages,
        n_steps: int,
        update_steps: np.ndarray,
        n_gradient_steps: int,
        delayed: dict[str, list[bool]],
    ) -> None:
        super().__init__(loop, stages.rollout, n_steps)
        self._agent, self._schedule, self._stages = loop.agent, loop.schedule, stages
        self._update_steps, self._n_gradient_steps, self._delayed = update_steps, n_gradient_steps, delayed
        self._first_timestep, self._first_gradient_step = self._run.num_timesteps, loop.agent.gradient_steps_taken
        self._update_rows = update_steps * self.rollout.n_envs  # the chunk's transitions before each update

    def hand_over(self, absorb: Absorb, finished: Finished, transitions: Transitions) -> None:
        agent, done = self._agent, self._done
        kinds = done[done >= FIRST_GRADIENT_STEP] - FIRST_GRADIENT_STEP
        agent.gradient_steps_taken += len(kinds)
        if (targets := agent.target_updates) is not None:  # so that `observe` runs only those that are still due
            targets.transitions -= targets.period * int(np.count_nonzero(done == TARGET_UPDATE))
        has_ended = transitions.terminated | transitions.truncated
        absorb(transitions)
        if not (n_updates := len(kinds) // self._n_gradient_steps):
            return self._run.progress.add(finished.values())
        rows = self._update_rows[:n_updates]
        self._schedule.skip(n_updates, int(np.count_nonzero(has_ended[rows[-1] :])))
        metrics = [
            {name: column.reshape(count, -1) for name, column in (results.take() or {}).items()}
            for results, count in zip(self._stages.metrics, np.bincount(kinds).tolist(), strict=False)
        ]
        kinds = kinds[: n_updates * self._n_gradient_steps].reshape(n_updates, -1)
        return log_updates(agent, rows, kinds, metrics, self._values, finished, self._first_timestep)

    def _draw(self, n_steps: int) -> np.ndarray:
        update_steps = self._update_steps[self._update_steps < n_steps]
        if self._agent.uniforms_per_action is not None:
            return self._draw_at_once(n_steps, update_steps)
        agent, held, slots, rng = self._agent, self._planner.held_noise, self.rollout.slots, self._run.rng
        groups, batch_size = agent.minibatch_groups(self._n_gradient_steps), agent.settings.batch_size
        noise, uniforms, done, gradient_noise = [], [], 0, defaultdict(list)
        with self._counters_restored():
            for step in update_steps.tolist():
                noise.append(agent.draw_exploration_noise(slots, step - done))
                self._run.num_timesteps, done = self._first_timestep + step * len(slots), step
                if held is not None:
                    held.expire()
                for count in groups:
                    uniforms.append(rng.random(count * batch_size))
                    for name, drawn in agent.draw_gradient_noise(count).items():
                        gradient_noise[name].append(drawn)
            noise.append(agent.draw_exploration_noise(slots, n_steps - done))
        if uniforms:
            self._uniforms = np.concatenate(uniforms)
            self._gradient_noise = {name: np.concatenate(parts) for name, parts in gradient_noise.items()}
        return np.concatenate(noise)

    def _draw_at_once(self, n_steps: int, update_steps: np.ndarray) -> np.ndarray:
        """All draws are uniform, so one call gives the same numbers. They only have to be told apart."""
        agent, n_envs = self._agent, self.rollout.n_envs
        sizes = np.full((len(update_steps) + 1, 2), self._n_gradient_steps * agent.settings.batch_size)
        sizes[:, 0] = np.diff(update_steps, prepend=0, append=n_steps) * n_envs * agent.uniforms_per_action
        is_for_acting = np.repeat(np.tile([True, False], len(sizes))[:-1], sizes.ravel()[:-1])
        drawn = self._run.rng.random(len(is_for_acting))
        self._uniforms, self._gradient_noise = drawn[~is_for_acting], {}
        return agent.noise_from_uniforms(drawn[is_for_acting].reshape(n_steps * n_envs, -1), n_envs)

    def _blocks(self) -> tuple[Schedule, np.ndarray]:
        kinds, steps = self._start_streams(), self._update_steps
        counts = np.zeros((self.n_steps, 3), np.int64)
        counts[:, STEP], counts[steps - 1, FIRST_GRADIENT_STEP] = 1, self._n_gradient_steps
        targets: TargetUpdates | None = self._agent.target_updates
        if targets is not None:  # those after the last update make no difference within the chunk
            due = (targets.transitions + self.rollout.n_envs * np.arange(1, steps[-1] + 1)) // targets.period
            counts[: len(due), TARGET_UPDATE] = np.diff(due, prepend=0)
        order = np.repeat(np.tile(np.arange(3), self.n_steps), counts.ravel())
        order[order == FIRST_GRADIENT_STEP] += kinds
        return self._stages.schedule, order

    def _start_streams(self) -> np.ndarray:
        """Give the gradient steps their arguments, and return the kind of each."""
        stages, buffer, repeats = self._stages, self._agent.replay_buffer, self._n_gradient_steps
        n_updates, count = len(self._update_rows), len(self._update_rows) * repeats
        n_stored = np.minimum(buffer.count + self._update_rows, buffer.buffer_size)[:, None, None]
        if (offline := self._agent.offline_source) is not None:
            n_stored = offline.source_sizes(n_stored)
        stages.rows.start((self._uniforms.reshape(n_updates, repeats, -1) * n_stored).astype(np.int64).ravel(), count)
        stages.n_recorded.start(self._update_rows.repeat(repeats), count)
        for name, noise in self._gradient_noise.items():
            stages.streams.setdefault(name, Stream()).start(noise, count)
        options: dict[str, list[Any]] = {name: flags[:count] for name, flags in self._delayed.items()}
        self._values = self._scheduled_values()
        for name in self._values[0]:
            column = [values[name] for values in self._values]
            if set(map(type, column)) <= {float, np.float32, np.float64}:
                stages.streams.setdefault(name, Stream(of_floats=True)).start(np.repeat(column, repeats), count)
            else:
                options[name] = [value for value in column for _ in range(repeats)]
        streamed = dict.fromkeys([*self._gradient_noise, *self._delayed, *self._values[0]], STREAMED)
        choices, indices = distinct_options(options, count)
        kinds = [stages.index_of(tuple((streamed | dict(zip(options, own, strict=True))).items())) for own in choices]
        return np.array(kinds)[indices]

    def _scheduled_values(self) -> list[dict[str, Any]]:
        agent, values = self._agent, []
        if agent.has_constant_values():
            return [agent.scheduled_values()] * len(self._update_rows)
        with self._counters_restored():
            for rows in self._update_rows.tolist():
                self._run.num_timesteps = self._first_timestep + rows
                values.append(agent.scheduled_values())
                agent.gradient_steps_taken += self._n_gradient_steps
        return values

    @contextmanager
    def _counters_restored(self) -> Iterator[None]:
        """Hooks that run ahead of time see the counters as they will be."""
        try:
            yield
        finally:
            self._run.num_timesteps, self._agent.gradient_steps_taken = self._first_timestep, self._first_gradient_step

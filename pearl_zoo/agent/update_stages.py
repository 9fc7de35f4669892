"""An off-policy learner's schedule: the blocks for a step, a target update and each kind of gradient step."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from pearl_zoo.agent.update_schedule import TargetUpdates
from pearl_zoo.buffers.replay import ReplayBuffer
from pearl_zoo.buffers.tensor_sampler import RingSampler, TensorSampler
from pearl_zoo.engine import Program
from pearl_zoo.engine.stages import Buffer, Call, Results, Stage, Stream
from pearl_zoo.rollout.compiled import CompiledRollout
from pearl_zoo.rollout.statistics import TensorRewardScaler

TARGET_UPDATE, FIRST_GRADIENT_STEP = 1, 2  # blocks, after the one for a step
# The arguments of `gradient_step` after its batch, in order. Each is a constant, or else `STREAMED`.
Kind = tuple[tuple[str, Any], ...]
STREAMED = ...


class UpdateStages:
    """A gradient step reads its minibatch from the rows in `rows`, and then calls the learner's compiled function."""

    def __init__(self, agent: Any, rollout: CompiledRollout, train: Program) -> None:
        self._agent, self.rollout, self._train = agent, rollout, train
        self._engine, self._codec = agent.policy_runner.engine, agent.observation_codec
        self._inputs = self._key()
        recorded = {name: column.array for name, column in rollout.columns.items()}
        self._sampler = TensorSampler(agent.replay_buffer, recorded, rollout.n_envs)
        self._scaler: TensorRewardScaler | None = None
        step = list(rollout.step)
        if (scaler := agent.step_preprocessor.reward_scaler) is not None:
            self._scaler = TensorRewardScaler(scaler, self._engine.device)
            observe = Call(self._engine.compile_helper(self._observe_rewards))
            step.insert(len(step) - len(rollout.stepper.advancing), observe)  # while the outcome is still there
        targets: TargetUpdates | None = agent.target_updates
        self._blocks: list[list[Stage]] = [step, [] if targets is None else [Call(targets.update)]]  # type: ignore[arg-type]

        # With the order and the dtypes of an ordinary batch, `train` uses the trace that it has already.
        _, _, self._n_steps, self._gamma, batch_size, self._n_offline = self._inputs
        self._offline = RingSampler(agent.offline_source.require()) if self._n_offline else None
        self._batch = {name: Buffer(rows) for name, rows in agent.sample_batch(np.zeros(batch_size, int)).items()}
        self.rows, self.n_recorded = Stream(), Stream()
        read = self._engine.compile_helper(self._read_batch)
        self._reading = Call(read, (self.rows, self.n_recorded), results=self._batch)
        self.streams: dict[str, Stream] = {}
        self.metrics: list[Results] = []  # of each kind of gradient step
        self._kinds: dict[Kind, int] = {}
        self.schedule = self._engine.schedule(self._blocks)

    def fits(self, rollout: CompiledRollout) -> bool:
        buffer: ReplayBuffer = self._agent.replay_buffer
        return rollout is self.rollout and self._inputs == self._key() and self._sampler.reads(buffer)

    def begin(self, is_mid_episode: np.ndarray) -> None:
        self._sampler.begin(is_mid_episode)
        if self._scaler is not None:  # the learner's own scaler gets the same rewards after the chunk
            self._scaler.fetch()
        for results in self.metrics:
            results.take()

    def index_of(self, kind: Kind) -> int:
        """Return the position of this kind of gradient step in `metrics`. Its block is added if it is new."""
        if kind not in self._kinds:
            self._kinds[kind] = len(self.metrics)
            self.metrics.append(Results())
            arguments = {name: self.streams[name] if value is STREAMED else value for name, value in kind}
            self._blocks.append([self._reading, Call(self._train, (), self._batch | arguments, self.metrics[-1])])
            self.schedule = self._engine.schedule(list(self._blocks))
        return self._kinds[kind]

    def _key(self) -> tuple[Any, ...]:
        agent, settings = self._agent, self._agent.settings
        scaler = agent.step_preprocessor.reward_scaler
        return (
            scaler,
            agent.target_updates and agent.target_updates.update,
            settings.n_steps,
            settings.gamma,
            settings.batch_size,
            0 if agent.offline_source is None else agent.offline_source.rows_per_batch,
        )

    def _observe_rewards(self) -> None:
        assert self._scaler is not None
        outcome = self.rollout.stepper.outcome
        has_ended = outcome["terminated"].tensor | outcome["truncated"].tensor
        self._scaler.observe(outcome["rewards"].tensor.double(), has_ended, self._gamma)

    def _read_batch(self, rows: Tensor, n_recorded: Tensor) -> dict[str, Tensor]:
        n_own, normalizer = len(rows) - self._n_offline, self.rollout.normalizer
        batch = self._sampler.read(rows[:n_own], n_recorded, self._n_steps, self._gamma)
        if self._offline is not None:
            logged = self._offline.read(rows[n_own:], n_recorded, self._n_steps, self._gamma)
            batch = {name: torch.cat([own, logged[name]]) for name, own in batch.items()}
        for name in ("observations", "next_observations"):
            features: Any = self._codec.features(batch[name])
            batch[name] = features if normalizer is None else normalizer(features)
        if self._scaler is not None:
            batch["rewards"] = self._scaler(batch["rewards"])
        return {name: batch[name] for name in self._batch}

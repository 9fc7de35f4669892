"""The compiled back end of `rollout` in training: a step as stages, which the engine links into one native loop."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from pearl_zoo.engine import Program
from pearl_zoo.engine.schedule import Schedule
from pearl_zoo.engine.stages import Buffer, Call, Copy, HostCall, Stage, Stream
from pearl_zoo.envs.compiled.batch import SimulatorBatch
from pearl_zoo.envs.transitions import Transitions
from pearl_zoo.models.runner import PolicyRunner
from pearl_zoo.rollout.episodes import EndlessEpisodes, Finished
from pearl_zoo.rollout.list_steppers import EndlessListStepper, ListStepper
from pearl_zoo.rollout.statistics import TensorNormalizer
from pearl_zoo.rollout.steppers import BatchStepper, SimulatorStepper, Stepper

IN_ONE_CALL = "many steps in one call, with the policy"  # as `engine_paths` reports it
ON_ANOTHER_DEVICE = "the simulator's tensors are on another device than the agent"
CHUNK_SECONDS = 0.05  # signals and progress bars wait for the end of a chunk
_MAX_STEPS, _MAX_VALUES = 4096, 2**22  # of one chunk: its steps, and the observed numbers that it records

NewFeatures = Callable[[np.ndarray, np.ndarray | None], np.ndarray]


class FeatureStages:
    """The `stages`, if any are needed, that turn a stepper's observations into the `features` that the policy reads."""

    def __init__(self, runner: PolicyRunner, stepper: Stepper, *, updates_normalizer: bool) -> None:
        self._codec, self._observations = runner.observation_codec, stepper.observations
        self._updates_normalizer, device = updates_normalizer, runner.engine.device
        self.normalizer = None if runner.normalizer is None else TensorNormalizer(runner.normalizer, device)
        self.features, self.stages = stepper.observations, list[Stage]()
        if self.normalizer is not None or not self._codec.is_features:
            self.features = Buffer.zeros((stepper.envs.n_envs, self._codec.size), np.float32, device)
            self.stages.append(Call(runner.engine.compile_helper(self._compute_features)))

    def _compute_features(self) -> None:
        features: Any = self._codec.features(self._observations.tensor)  # type: ignore[arg-type]
        if self.normalizer is not None:
            if self._updates_normalizer:
                self.normalizer.update(features)
            features = self.normalizer(features)
        self.features.tensor.copy_(features)


class CompiledRollout:
    """Takes chunks of up to `capacity` steps in all environments, and records them.

    `step` has the stages of one step: normalise, act, step the environments, check and record. They are the only block
    of `schedule`, and an off-policy learner puts them in a schedule of its own, between its gradient steps.
    """

    def __init__(
        self, runner: PolicyRunner, stepper: Stepper, act: Program, with_log_probs: bool, new_features: NewFeatures
    ) -> None:
        """`act(features, masks, noise)` returns flat actions, and their log-probabilities if `with_log_probs`."""
        self.stepper, self._runner, self._act, self._with_log_probs = stepper, runner, act, with_log_probs
        self._new_features, self._source_normalizer, self._has_begun = new_features, runner.normalizer, False
        codec, device, self.n_envs = runner.observation_codec, runner.engine.device, stepper.envs.n_envs
        self.capacity = chunk_capacity(_MAX_STEPS, self.n_envs * codec.size)
        self.slots, self._noise = np.arange(self.n_envs), Stream()
        self._slots = np.tile(self.slots, self.capacity)
        self._slots.flags.writeable = False  # every chunk gets a view of it
        self.columns: dict[str, Stream] = {}  # what the chunk in progress has recorded

        self.normalizer: TensorNormalizer | None = None
        self.step: list[Stage]
        if stepper.has_tensor_features:
            own = FeatureStages(runner, stepper, updates_normalizer=True)
            self.normalizer, self._features, self.step = own.normalizer, own.features, own.stages
        else:
            self._features = Buffer.zeros((self.n_envs, codec.size), np.float32, device)
            self.step = [HostCall(self._features_in_python)]
        chosen = {"observations": stepper.observations, "masks": stepper.masks, "actions": stepper.actions}
        results: Any = stepper.actions
        if with_log_probs:
            chosen |= {"features": self._features, "log_probs": Buffer.zeros((self.n_envs,), np.float32, device)}
            results = stepper.actions, chosen["log_probs"]
        self.step += Call(act, (self._features, stepper.masks, self._noise), results=results), *self._recording(chosen)
        self.step += *stepper.stepping, *self._recording(stepper.outcome), *stepper.advancing
        self.schedule = runner.engine.schedule([self.step])

    def fits(self, episodes: EndlessEpisodes, act: Program) -> bool:
        return act is self._act and self._runner.normalizer is self._source_normalizer and self.stepper.fits(episodes)

    def run(self, episodes: EndlessEpisodes, noise: np.ndarray, schedule: Schedule, order: np.ndarray) -> None:
        """Run the blocks in this order. Block 0 is a step, and `noise` has the rows of all steps."""
        n_steps, device = len(noise) // self.n_envs, self._runner.engine.device
        self._episodes = episodes
        self._noise.start(noise if device.type == "cpu" else torch.as_tensor(noise, device=device).float(), n_steps)
        for column in self.columns.values():
            column.position = 0
        if self.normalizer is not None:
            self.normalizer.fetch()
            self.normalizer.lend()
        self._runner.note_masks(episodes.observations, episodes.masks)
        try:
            self.stepper.begin(episodes, n_steps, schedule.stop)
            self._has_begun = True
            schedule.run(order)
        finally:
            if self.normalizer is not None:
                self.normalizer.store()

    def take(self, n_steps: int) -> tuple[Transitions, Finished] | None:
        """After `run`, bring the episodes up to date. Return its whole steps, if any, and the finished episodes."""
        if not self._has_begun:
            return None
        self._has_begun, n_rows = False, n_steps * self.n_envs
        rows = {name: _copied(column.array[:n_rows]) for name, column in self.columns.items()}
        step, finished = self.stepper.finish(rows)
        slots, notes = self._slots[:n_rows], {}
        if self._with_log_probs:
            notes = {"observations": rows["features"], "log_probs": rows["log_probs"]}
        transitions = Transitions.of(slots, rows["observations"], rows["actions"], rows.get("masks"), step, notes)
        transitions.steps = n_steps
        return (transitions, finished) if n_steps else None

    def _recording(self, buffers: dict[str, Any]) -> list[Stage]:
        copies = {name: recording(buffer, self.capacity) for name, buffer in buffers.items() if buffer is not None}
        self.columns |= {name: copy.target for name, copy in copies.items()}
        return list(copies.values())

    def _features_in_python(self) -> None:
        self._features.write(self._new_features(self._episodes.observations, self._episodes.masks))


def steps_that_fit(n_steps: int, seconds: float) -> int:
    """Return how many steps fit into the time of one chunk, if `n_steps` took `seconds`."""
    return int(n_steps * CHUNK_SECONDS / (seconds + 1e-9))


def chunk_capacity(max_steps: int, values_per_step: int) -> int:
    return max(1, min(max_steps, _MAX_VALUES // values_per_step))


def recording(buffer: Buffer, n_steps: int) -> Copy:
    """Return a stage that appends the buffer to a new stream, which has room for so many steps."""
    piece, stream = buffer.value, Stream()
    shape = n_steps * len(piece), *piece.shape[1:]
    stream.start(np.zeros(shape, piece.dtype) if isinstance(piece, np.ndarray) else piece.new_zeros(shape), n_steps)
    return Copy(buffer, stream)


def stepper_for(episodes: EndlessEpisodes, runner: PolicyRunner) -> Stepper:
    if isinstance(episodes.envs, SimulatorBatch):
        return SimulatorStepper(episodes.envs, runner)
    is_plain = ListStepper.suits(episodes, runner) and episodes.costs is None
    return (EndlessListStepper if is_plain else BatchStepper)(episodes, runner)


def step_by_step(reason: str) -> str:
    """Describe the Python back end for `engine_paths`."""
    return f"a step at a time, because {reason}"


def _copied(rows: Any) -> Any:
    return rows.copy() if isinstance(rows, np.ndarray) else rows.clone()

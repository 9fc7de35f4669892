"""How a single learner acts in training: in chunks of many steps in the native loop, or by `explore` at each step."""

import time
from functools import partial

import numpy as np

from pearl_zoo.agent.chunks import Absorb, ChunkPlan, ChunkPlanner
from pearl_zoo.agent.collector import Chunk, CollectingPolicy
from pearl_zoo.agent.preprocessor import Preprocessor
from pearl_zoo.agent.step_locals import Makers, on_policy_locals, step_locals
from pearl_zoo.envs.batch import EnvBatch, Step, joined_masks
from pearl_zoo.envs.compiled.batch import SimulatorBatch
from pearl_zoo.envs.costs import no_cost_error
from pearl_zoo.envs.transitions import Transitions
from pearl_zoo.rollout.compiled import ON_ANOTHER_DEVICE, CompiledRollout, step_by_step, stepper_for, steps_that_fit
from pearl_zoo.rollout.episodes import EndlessEpisodes, Finished

_FEWEST_STEPS = 4  # a shorter chunk costs more to set up than its steps do in Python
# Observations, and the flat actions, masks and extras that go with them.
Move = tuple[np.ndarray, np.ndarray, np.ndarray | None, dict[str, np.ndarray]]


class TrainingPolicy(CollectingPolicy):
    _envs: EnvBatch
    _planner: ChunkPlanner | None = None
    _obstacle: str | None  # why no step of this call of `learn` can be part of a chunk
    _move: Move  # the latest

    def __init__(self, preprocessor: Preprocessor, rng: np.random.Generator) -> None:
        self._preprocessor, self._learner, self.rng = preprocessor, preprocessor.learner, rng
        self._runner = preprocessor.runner
        self._rollout: CompiledRollout | None = None
        self._plan: ChunkPlan | None = None
        self._chunk: Chunk | None = None
        self._open_moves: dict[int, tuple[Move, int]] = {}  # for each slot whose result is yet to come, with its row
        self._chunk_steps, self._started = 8, 0.0

    def takes_tensors(self) -> bool:
        is_plain = not self._preprocessor.needs_each_step
        return is_plain and self._learner.learns_from_tensors and self._runner.engine.takes_tensors

    def prepare(self, envs: EnvBatch) -> None:
        engine, self._envs, self._planner = self._runner.engine, envs, self._learner.chunk_planner()
        if isinstance(envs, SimulatorBatch) and envs.copies.costs is None and self._learner.settings.has_cost_limit:
            raise no_cost_error(envs.name)
        if isinstance(envs, SimulatorBatch) and envs.copies.engine is not engine and envs.copies.can_use(engine):
            envs.copies.use(engine)
        self._obstacle, self._has_chunks = self._lasting_obstacle(envs), False

    def begin_episodes(self) -> None:
        self._preprocessor.drop_episodes()

    def plan_chunk(self, episodes: EndlessEpisodes, max_steps: int, is_watched: bool) -> int:
        self._plan = self.compiled = None
        obstacle = self._obstacle or ("a callback needs each step" if is_watched else self._present_obstacle())
        if obstacle is not None or self._planner is None:
            self._report(step_by_step(obstacle or ""))
            return 1
        rollout = self._rollout_for(episodes, self._planner)
        plan = self._planner.plan(rollout, min(max_steps, self._chunk_steps, rollout.capacity))
        # On the CPU both back ends give the same bits, so the faster one may be chosen for each step.
        if plan.n_steps < (_FEWEST_STEPS if self._runner.engine.backend.is_native else 1):
            if not self._has_chunks:
                self._report(step_by_step(self._planner.why_short))
            return 1
        self._report(self._planner.path)
        self._has_chunks = True
        self._plan, self.compiled, self._started = plan, plan.run, time.perf_counter()  # type: ignore[assignment]
        return plan.n_steps

    def act(self, numbers: np.ndarray, observations: np.ndarray, masks: np.ndarray | None) -> np.ndarray:
        actions, notes = self._preprocessor.explore(observations, masks, numbers)
        self._move = observations, actions, masks, notes
        return self._runner.action_codec.to_env(actions)

    def observe(self, numbers: np.ndarray, step: Step, finished: Finished) -> None:
        if step.rows is not None:  # the results are those of earlier actions
            self._open_moves.update((number, (self._move, at)) for at, number in enumerate(numbers.tolist()))
            numbers, self._move = np.array(step.rows), _joined_moves([self._open_moves.pop(row) for row in step.rows])
        observations, actions, masks, notes = self._move
        transitions = Transitions.of(numbers, observations, actions, masks, step, notes)
        self._chunk = step_chunk(self._preprocessor, transitions, step, finished, self._envs.observations)

    def take_chunk(self) -> Chunk | None:
        (chunk, plan), self._chunk, self._plan = (self._chunk, self._plan), None, None
        if plan is None or (taken := plan.rollout.take(plan.n_done)) is None:
            return chunk
        # No result depends on the length of a chunk, so the clock may decide it.
        fitting = steps_that_fit(plan.n_done, time.perf_counter() - self._started)
        self._chunk_steps = max(_FEWEST_STEPS, min(fitting, 8 * self._chunk_steps))
        transitions, finished = taken
        hand_over = partial(plan.hand_over, self._preprocessor.absorb, finished)
        shown = partial(_last_locals, self._preprocessor, transitions, finished, self._envs.observations)
        return Chunk(len(transitions), ((hand_over, transitions),), (), shown)

    def _lasting_obstacle(self, envs: EnvBatch) -> str | None:
        engine = self._runner.engine
        if self._preprocessor.needs_each_step:
            return "recurrent policies and curiosity need each step"
        if self._planner is None:
            return "the algorithm's own hooks, explorer, buffer or VecNormalize need each step"
        if isinstance(envs, SimulatorBatch):
            return None if envs.copies.engine is engine else ON_ANOTHER_DEVICE
        if not envs.takes_chunks:
            return "the environments are a Gymnasium vector environment, may fail, or are asynchronous"
        if self._runner.takes_bytes:
            return "the observations are large images, whose networks take nearly all of the time"
        return None if engine.backend.is_native else "the engine is eager, or the device is not the CPU"

    def _present_obstacle(self) -> str | None:
        assert self._planner is not None
        if self._runner.engine.is_too_soon():
            return "the run is too short so far to repay compiling"
        return self._planner.obstacle()

    def _rollout_for(self, episodes: EndlessEpisodes, planner: ChunkPlanner) -> CompiledRollout:
        if self._rollout is None or not self._rollout.fits(episodes, planner.act):
            stepper, new_features = stepper_for(episodes, self._runner), self._preprocessor.new_features
            self._rollout = CompiledRollout(self._runner, stepper, planner.act, planner.with_log_probs, new_features)
        return self._rollout

    def _report(self, path: str) -> None:
        notes = self._runner.engine.notes
        notes["rollout"] = path
        if isinstance(self._envs, SimulatorBatch):
            notes["simulator"] = path


def step_chunk(
    preprocessor: Preprocessor, transitions: Transitions, step: Step, finished: Finished, new_observations: np.ndarray
) -> Chunk:
    """Return a single step as a chunk. `new_observations` are those that the learner acts on next."""
    shown = partial(_last_locals, preprocessor, transitions, finished, new_observations)
    valid = transitions if step.valid is None else transitions.select(step.valid)
    experience: list[tuple[Absorb, Transitions]] = [(preprocessor.absorb, valid)] if len(valid) else []
    if step.failed:
        failed = transitions.select(np.array(step.failed))
        experience.append((lambda own: preprocessor.truncate(own.slots), failed))
    return Chunk(len(valid), experience, finished.values(), shown)


def _last_locals(
    preprocessor: Preprocessor, transitions: Transitions, finished: Finished, new_observations: np.ndarray
) -> Makers:
    first = len(transitions) - len(transitions) // transitions.steps
    last = transitions.select(np.arange(first, len(transitions))) if first else transitions
    episodes = {row - first: episode for row, episode in finished.items() if row >= first}
    makers = step_locals(preprocessor.runner, last, episodes, new_observations)
    return makers | on_policy_locals(last, preprocessor.learner.row_values) if "log_probs" in last.notes else makers


def _joined_moves(rows: list[tuple[Move, int]]) -> Move:
    """Put together single rows of several moves."""
    observations, actions = (np.concatenate([move[part][at : at + 1] for move, at in rows]) for part in (0, 1))  # type: ignore[index]
    masks = joined_masks([None if move[2] is None else move[2][at : at + 1] for move, at in rows], [1] * len(rows))
    notes = {name: np.concatenate([move[3][name][at : at + 1] for move, at in rows]) for name in rows[0][0][3]}
    return observations, actions, masks, notes

"""The run of episodes on a compiled simulator: policy, simulator and statistics take many steps in one call."""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pearl_zoo.agent.action_plan import ActionPlan
from pearl_zoo.agent.collector import Outcome
from pearl_zoo.agent.preprocessor import Preprocessor
from pearl_zoo.agent.step_locals import last_step_locals
from pearl_zoo.agent.stretch import Pace, slots_of
from pearl_zoo.envs.compiled.batch import SimulatorBatch
from pearl_zoo.envs.compiled.copies import Copies
from pearl_zoo.envs.monitors import Episode
from pearl_zoo.envs.transitions import Transitions
from pearl_zoo.errors import DivergedError
from pearl_zoo.spaces.actions import NAN_ACTION
from pearl_zoo.spaces.traced_moments import TracedNormalizer
from pearl_zoo.utils.arrays import on_host

_MAX_VALUES = 2**22  # observed in one call
_ON_THE_HOST = ("rewards", "scaled_rewards", "terminated", "truncated", "returns", "lengths")


class SimulatedEpisodes:
    """What a single agent's stream and a team's have in common. The states are saved, so nothing is replayed."""

    replays = False
    failure: BaseException | None = None

    def __init__(self, envs: Any, copies: Copies, rng: np.random.Generator) -> None:
        self.envs, self._copies, self._rng = envs, copies, rng
        self._resets_seen = -1

    @property
    def is_running(self) -> bool:
        return self._resets_seen == self.envs.resets

    def forget_episodes(self) -> None:
        self._resets_seen = -1

    def restart(self) -> None:
        self._copies.begin(self._noise(1)[:, : self._copies.noise_size])
        self._resets_seen = self.envs.resets

    def snapshot(self) -> dict[str, Any]:
        return {"simulator": self._copies.state_dict()}

    def resume(self, snapshot: dict[str, Any], *, replay: bool) -> str | None:
        saved = snapshot.get("simulator")
        if saved is None or saved["state"].shape != tuple(self._copies.state.shape):
            return "they ran in another kind or number of environments"
        self._copies.load_state_dict(saved)
        self._resets_seen = self.envs.resets
        return None

    def _noise(self, steps: int) -> np.ndarray:
        return self._rng.random((steps * self._copies.count, 2 * self._copies.noise_size), np.float32)


class SimulatorStream(SimulatedEpisodes):
    def __init__(self, trainee: Preprocessor, rng: np.random.Generator, envs: SimulatorBatch) -> None:
        super().__init__(envs, envs.copies, rng)
        runner, self._trainee, self._pace = trainee.runner, trainee, Pace()
        self._engine, device = runner.engine, runner.engine.device
        envs.copies.use(runner.engine)
        self._slots, self._most_steps = np.arange(envs.n_envs), max(1, _MAX_VALUES // envs.copies.seen.numel())
        self._bounds = torch.as_tensor(runner.action_codec.stacked_bounds(), device=device)
        self._normalizer = None if runner.normalizer is None else TracedNormalizer(runner.normalizer, device)
        self._act: Any = None
        self._rollout = runner.engine.compile(self._rollout_step)

    def step(self, limit: int) -> Outcome:
        trainee, envs, behaviour = self._trainee, self.envs, None
        if trainee.acts_ahead:
            behaviour = trainee.learner.plan_actions(self._slots, min(limit, self._pace.steps, self._most_steps))
        rows = self._single_step() if behaviour is None else self._many_steps(behaviour)
        self._note(behaviour)
        rows = self._checked({name: on_host(x) if self._is_for_the_host(name) else x for name, x in rows.items()})
        width, count = len(self._slots), len(rows["rewards"])
        envs.observations = envs.packed(self._copies.observations())

        notes = {name.removeprefix("note "): x for name, x in rows.items() if name.startswith("note ")}
        outcome = (
            rows["rewards"].astype(float),
            envs.packed(rows["next_observations"]),
            rows["terminated"],
            rows["truncated"],
        )
        steps = count // width
        transitions = Transitions(slots_of(steps, width), envs.packed(rows["observations"]), rows["actions"], *outcome)
        transitions.notes, transitions.steps = notes, steps
        transitions.infos = [{}] * count
        ended = np.flatnonzero(rows["terminated"] | rows["truncated"])
        episodes = list(map(Episode, rows["returns"][ended].tolist(), rows["lengths"][ended].tolist()))
        latest = {
            row % width: episode for row, episode in zip(ended.tolist(), episodes, strict=True) if row >= count - width
        }
        return count, ((trainee, transitions),), episodes, partial(last_step_locals, trainee, envs, transitions, latest)

    def _single_step(self) -> dict[str, Any]:
        observations = self.envs.packed(self._copies.observations())
        actions, notes = self._trainee.decide(observations, None, self._slots)
        outcome = self._copies.advance(self._trainee.runner.action_codec.to_env(actions), self._noise(1))
        return {
            "observations": observations,
            "actions": actions,
            **outcome,
            **{f"note {k}": x for k, x in notes.items()},
        }

    def _many_steps(self, behaviour: ActionPlan) -> dict[str, Any]:
        steps, scaler, device = (
            len(behaviour.noise) // len(self._slots),
            self._trainee.reward_scaler,
            self._engine.device,
        )
        self._act = behaviour.act.function
        pieces: dict[str, Any] = {"noise": self._noise(steps), "own_noise": behaviour.noise}
        if device.type != "cpu":  # so that the results stay there
            pieces = {name: torch.as_tensor(x.astype(np.float32), device=device) for name, x in pieces.items()}
        statistics = [part for part in (self._normalizer,) if part is not None]
        for part in statistics:
            part.fetch()
        self._pace.start()
        rows = self._rollout.scan(steps, pieces, with_log_probs=behaviour.with_log_probs)
        self._pace.stop(steps)
        for part in statistics:
            part.store()
        return rows

    def _rollout_step(self, noise: Tensor, own_noise: Tensor, with_log_probs: bool) -> dict[str, Tensor]:
        runner, observations = self._trainee.runner, self._copies.seen.clone()
        features: Any = runner.observation_codec.features(observations)  # type: ignore[arg-type]
        if self._normalizer is not None:
            self._normalizer.update(features)
            features = self._normalizer(features)
        result = self._act(features, None, own_noise)
        actions = result[0] if with_log_probs else result
        rows = self._copies.simulator_step(runner.action_codec.tensor_to_env(actions, self._bounds), noise)
        notes = {"note observations": features, "note log_probs": result[1]} if with_log_probs else {}
        return {"observations": observations, "actions": actions, **rows, **notes}

    def _is_for_the_host(self, name: str) -> bool:
        return name in _ON_THE_HOST or not self.envs.keeps_tensors

    def _checked(self, rows: dict[str, Any]) -> dict[str, Any]:
        self._copies.checked("observe", rows["observations"])
        if bool((rows["actions"] != rows["actions"]).any()):
            raise DivergedError(NAN_ACTION)
        return self._copies.check_outcome(rows)

    def _note(self, behaviour: ActionPlan | None) -> None:
        if behaviour is None:
            way = "a step at a time, as the learner is warming up, or its memory, exploration or hooks need each step"
        elif self._trainee.is_watched:
            way = "a step at a time, as a callback needs each step"
        else:
            way = "many steps in one call, with the policy"
        self._engine.notes["simulator"] = way

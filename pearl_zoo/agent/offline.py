"""The base class of the algorithms that learn from logged data alone, and can later continue in an environment."""

from collections.abc import Callable
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
import torch
from gymnasium import Space
from torch import Tensor

from pearl_zoo.agent.callback_runner import callback_entries
from pearl_zoo.agent.collector import Chunk
from pearl_zoo.agent.off_policy import OffPolicyAgent
from pearl_zoo.agent.open_episodes import build_from_spaces
from pearl_zoo.agent.step_locals import episode_locals
from pearl_zoo.agent.training import Training
from pearl_zoo.buffers import ReplayBuffer
from pearl_zoo.buffers.datasets import action_space_of, observation_space_of, read_columns
from pearl_zoo.buffers.samplers import uniform_rows
from pearl_zoo.buffers.storage import Batch
from pearl_zoo.callbacks import CallbackList, EvalCallback
from pearl_zoo.errors import UsageError
from pearl_zoo.settings.schedules import CosineSchedule
from pearl_zoo.signals import td_target

Built = TypeVar("Built", bound="OfflineAgent")

_ITERATION = 1_000  # gradient steps
_CHUNK = 64  # chunks end at its multiples, so that compiling starts at the same step however a run is interrupted
_EVALUATIONS = 10
_COUNT_THAT_FREEZES = 1e30  # beside so many observations, new ones have no weight
_DIAGNOSED_ROWS, _DIAGNOSED_VALUES = 2_048, 2**22


class OfflineAgent(OffPolicyAgent, abstract=True):
    """An off-policy agent whose `learn` counts gradient steps on its data, unless the setting `online` is on."""

    saved: ClassVar[tuple[str, ...]] = (*OffPolicyAgent.saved, "_steps_in_iteration")
    learns_in_teams = supports_hindsight = False

    # A tensor function of observations that returns the policy's values, which the critics' targets bootstrap from.
    state_values: Callable[[Tensor], Tensor]

    @classmethod
    def from_dataset(
        cls: type[Built],
        data: Any,
        observation_space: Space | None = None,
        action_space: Space | None = None,
        *,
        columns: dict[str, Any] | None = None,
        policy: str | type = "auto",
        env: Any = None,
        **settings: Any,
    ) -> Built:
        """Create an agent that learns from logged transitions. Its `learn` counts gradient steps.

        - `data`: A dict of arrays, an .npz file, a CSV file, a DataFrame or a Minari dataset.
        - `observation_space`: The Gymnasium space of the observations. By default it is inferred from the data.
        - `action_space`: The Gymnasium space of the actions. By default it is the range of the actions in the data.
        - `columns`: For a table, the names of the columns that hold the `observations`, `actions`, `rewards`,
          `episode` and so on.
        - `policy`: The policy's name. "auto" chooses one that suits the observations.
        - `env`: An environment to evaluate on during `learn`. It also supplies the spaces.
        - `**settings`: The algorithm's settings.
        """
        if env is not None:
            agent = cls(policy, env, offline_data=data, columns=columns, **settings)
            pairs = (observation_space, agent.observation_space), (action_space, agent.action_space)
            if any(given not in (None, own) for given, own in pairs):
                raise UsageError("The given spaces are not those of `env`. Pass either the spaces or the environment.")
            return agent
        arrays = read_columns(data, columns)
        if action_space is None and not isinstance(action_space := action_space_of(arrays), cls.action_spaces):
            raise UsageError(
                f"The actions in the data are from {action_space}, which {cls.__name__} does not support. If they "
                "are continuous, pass a Box as action_space."
            )
        observation_space = observation_space_of(arrays) if observation_space is None else observation_space
        return build_from_spaces(cls, policy, observation_space, action_space, {**settings, "offline_data": arrays})

    def setup(self) -> None:
        super().setup()
        self.env_source.accepts_wider_actions = True
        self._steps_in_iteration = 0

    def learn(
        self,
        total_timesteps: int,
        callback: Any = None,
        log_interval: int | None = -1,
        tb_log_name: str | None = None,
        reset_num_timesteps: bool = True,
        progress_bar: bool = False,
    ) -> Self:
        """Train the agent, and return it. The arguments are those of `Agent.learn`.

        Each timestep is one gradient step on the data, and an iteration has 1,000 of them. An agent that has an
        environment is evaluated on it ten times, unless you pass an `EvalCallback`. With `online=True`, timesteps are
        environment steps, as for other algorithms.
        """
        log_interval = 1 if log_interval == -1 and not self.settings.online else log_interval
        return super().learn(total_timesteps, callback, log_interval, tb_log_name, reset_num_timesteps, progress_bar)

    @property
    def _training(self) -> type[Training]:  # type: ignore[override]
        return Training if self.settings.online else _OfflineTraining

    # Learning online

    def scheduled_values(self) -> dict[str, float | None]:
        return {**super().scheduled_values(), "actor_learning_rate": self.scheduled("online_actor_learning_rate")}

    def begin_learning(self) -> None:
        if self.offline_source is None:
            return super().begin_learning()
        self.offline_source.require()  # which stands in for the earlier transitions, so the buffer needs no refill
        if self.normalizer is not None:  # any shift of its statistics would change what the policy does
            self.normalizer.count = _COUNT_THAT_FREEZES
        return None

    @property
    def is_warming_up(self) -> bool:
        return self.offline_source is None and super().is_warming_up  # random actions would discard what it has learned

    # Learning offline

    def require_data(self) -> ReplayBuffer:
        """Return the buffer that holds the training data, or raise an error if the agent has none."""
        if self.offline_source is None:
            raise UsageError(
                f"{type(self).__name__} learns from logged data. Build the agent with `from_dataset`, or pass "
                "offline_data (--dataset on the command line)."
            )
        return self.offline_source.require()

    def offline_values(self) -> dict[str, float | None]:
        """Return what `scheduled_values` does, for a gradient step on the data alone. The actor's rate decays to 0."""
        rate = self.scheduled("learning_rate")
        decay = CosineSchedule(1.0)(self.progress_remaining_at(self.num_timesteps))
        return {"learning_rate": rate, "actor_learning_rate": decay * rate}

    def iterate_offline(self) -> None:
        """Take an iteration's gradient steps in chunks, which end where a callback is due, and log the diagnostics."""
        run, callbacks, collector = self.run_state, self.callback_runner, self.step_collector
        if not run.phase.mid_rollout:
            run.phase.mid_rollout, self._steps_in_iteration = True, 0
        while (left := min(_ITERATION - self._steps_in_iteration, run.total_timesteps - run.num_timesteps)) > 0:
            count = self.minibatch_groups(min(left, callbacks.patience(1), _CHUNK - self._gradient_steps % _CHUNK))[0]
            self._learn_from_data(count)
            if not collector.show(Chunk(count, (), (), lambda: episode_locals((), np.zeros(0))), 1):
                return
        for name, value in self.diagnostics().items():
            run.logger.record(name, value)
        collector.end_rollout()

    def _learn_from_data(self, count: int) -> None:
        """The result does not depend on how the steps are divided into chunks, and nor do the logged values."""
        run, buffer, values = self.run_state, self.require_data(), []
        # The data takes the place of the environment, so its rows come from another stream than the noise.
        batches = self._read(buffer, uniform_rows(len(buffer), count * run.settings.batch_size, run.streams["env"]))
        first = run.num_timesteps
        try:
            for run.num_timesteps in range(first, first + count):
                values.append(self.offline_values())
        finally:
            run.num_timesteps = first
        scheduled: dict[str, Any] = {name: [own[name] for own in values] for name in values[0]}
        metrics = self.take_gradient_steps(count, self.normalize_batch(batches, self._keeps_bytes) | scheduled, {})
        run.advance(count)
        self._steps_in_iteration += count
        self.count_gradient_steps(count)
        self.record_update(
            self.update_metrics([{name: np.ravel(own)[-1] for name, own in metrics.items()}], values[-1])
        )

    def _read(self, buffer: ReplayBuffer, rows: np.ndarray) -> Batch:
        batch = buffer.read(rows, self.rng, self.settings.n_steps, self.settings.gamma)
        del batch["terminated"]  # it is in the discounts
        return batch

    def diagnostics(self) -> dict[str, float]:
        """Return how well the networks fit the training data and the held-out episodes, by the names in the logs."""
        self.require_data()
        splits = self.offline_source.buffers.items()
        return {f"{split}/{name}": value for split, own in splits for name, value in self._diagnostics(own).items()}

    @torch.no_grad()
    def _diagnostics(self, buffer: ReplayBuffer) -> dict[str, float]:
        """Measure how well the networks fit evenly spaced transitions of the buffer."""
        count = min(len(buffer), _DIAGNOSED_ROWS, max(1, _DIAGNOSED_VALUES // self.observation_codec.size))
        arrays = self.normalize_batch(self._read(buffer, np.linspace(0, len(buffer) - 1, count).astype(np.int64)))
        batch = {name: torch.as_tensor(rows, device=self.device) for name, rows in arrays.items()}
        observations, actions, scaler = batch["observations"], batch["actions"], self.step_preprocessor.reward_scaler
        targets = td_target(batch["rewards"], self.state_values(batch["next_observations"]), batch["discounts"])
        chosen = self.policy.actor(observations, batch.get("masks"))
        errors = (chosen - actions).square() if self.action_codec.is_continuous else (chosen != actions).float()
        unit = 1.0 if scaler is None else float(scaler.variance.item()) ** 0.5  # of the values, in the data's rewards
        return {
            "td_error": unit * (self.policy.critic(observations, actions) - targets).abs().mean().item(),
            "action_error": errors.mean().item(),
            "mean_value": unit * self.state_values(observations).mean().item(),
        }


class _OfflineTraining(Training):
    """A call of `learn` that steps no environment, except to evaluate."""

    _agent: OfflineAgent

    def __init__(self, agent: OfflineAgent) -> None:
        super().__init__(agent)
        self._healths = []  # their checks are about the training episodes

    def _prepare(self, budget: int, resets_timesteps: bool) -> None:
        self._agent.require_data()
        self._set_budget(budget, resets_timesteps)

    def _callbacks(self, callback: Any, progress_bar: bool) -> list[Any]:
        agent, envs, entries = self._agent, self._agent.env_source, callback_entries(callback, progress_bar)
        env = envs.recipe.id if envs.from_id and envs.recipe is not None else agent.get_env()
        if env is None or any(isinstance(own, EvalCallback) for own in CallbackList(entries).descendants()):
            return entries
        frequency = max(1, agent.timestep_budget // _EVALUATIONS)
        return [EvalCallback(env, eval_freq=frequency, verbose=agent.settings.verbose), *entries]

    def _run_iteration(self) -> None:
        self._agent.iterate_offline()

    def _log_count(self) -> int:
        return self._agent.run_state.progress.iterations

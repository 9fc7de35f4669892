"""The callback that manages a run's evaluations, best model, checkpoints and early stopping."""

import contextlib
import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from pearl_zoo.agent import Agent
from pearl_zoo.agent.offline import OfflineAgent
from pearl_zoo.callbacks import CallbackList, CheckpointCallback, EvalCallback
from pearl_zoo.envs.episodes import ENDLESS_EPISODE, Episode
from pearl_zoo.errors import PearlError
from pearl_zoo.evaluation import Evaluator
from pearl_zoo.experiments.config.run_config import RunConfig
from pearl_zoo.experiments.runs.folders import RunFolder
from pearl_zoo.experiments.runs.interrupts import StopSignals
from pearl_zoo.storage import model_file

EvaluationHook = Callable[[int, float], None]  # receives the step and the mean return of each evaluation
_MIN_PATIENCE = 2_000


class RunCallback(CallbackList):
    """Evaluates before it saves, so that each checkpoint includes the best score up to its own step."""

    def __init__(
        self,
        run: RunFolder,
        config: RunConfig,
        signals: StopSignals,
        say: Callable[[str], None],
        on_evaluation: EvaluationHook | None = None,
    ) -> None:
        options = config.options
        self.evaluation = (_Evaluation if config.is_evaluated else _Diagnostics)(run, config, say, on_evaluation)
        self.checkpoints = CheckpointCallback(
            options.save_freq,
            run.checkpoint_folder,
            name_prefix="",
            save_replay_buffer=True,
            keep=options.keep_checkpoints,
        )
        super().__init__([self.evaluation, self.checkpoints])
        self.was_interrupted = False
        self._reached_stop_reward = self._is_in_callbacks = False
        self._signals, signals.may_break_off = signals, self._is_simulating

    def _is_simulating(self) -> bool:
        """Return whether it is safe to abort now. Updates and saves always finish, and half of one is useless."""
        if self.was_interrupted or not hasattr(self, "model"):
            return False
        phase = self.model.run_state.phase
        is_stepping = phase.is_learning and (phase.mid_rollout or phase.generation_start is not None)
        is_stepping &= not isinstance(self.model, OfflineAgent) or self.model.settings.online
        return self.evaluation.is_playing or (is_stepping and not self._is_in_callbacks)

    def interrupt(self) -> None:
        self.was_interrupted = True
        self.checkpoints.save()

    def _timesteps_until_due(self, now: int) -> int:
        """`_on_step` is needed only for evaluations and checkpoints. A signal is handled when the chunk ends."""
        return super()._timesteps_until_due(now)

    def _on_step(self) -> bool:
        self._is_in_callbacks = True
        continues = self._evaluate_and_save()
        self._is_in_callbacks = False
        return continues

    def _evaluate_and_save(self) -> bool:
        if self._reached_stop_reward or self.was_interrupted:
            return False
        if not self.evaluation.on_step():
            # No checkpoint here: a run resumed from it would train on past its stop.
            self._reached_stop_reward = True
            return False
        if self._signals.received is not None:
            self.interrupt()
            return False
        return self.checkpoints.on_step()

    def _on_training_end(self) -> None:
        if not (self._reached_stop_reward or self.was_interrupted or self.evaluation.is_up_to_date):
            self.evaluation.evaluate()
        super()._on_training_end()


class _Evaluation(EvalCallback):
    """The run's periodic evaluation. Do not rename it: checkpoints store its state under the class name."""

    saved = (*EvalCallback.saved, "_iterations_scored")  # type: ignore[assignment]

    def __init__(
        self, run: RunFolder, config: RunConfig, say: Callable[[str], None], on_evaluation: EvaluationHook | None
    ) -> None:
        super().__init__(
            config.eval_env,
            n_eval_episodes=config.options.eval_episodes,
            eval_freq=config.options.eval_freq,
            best_model_save_path=run.folder,
            verbose=0,
        )
        self._config, self._stop_reward = config, config.options.stop_reward
        self._say, self._on_evaluation = say, on_evaluation
        self._iterations_scored = -1
        self._best_on_disk = _rank_of(run.best_model_file)
        self.is_playing = False

    def _init_callback(self) -> None:
        n_envs = self._config.options.n_eval_envs
        self._evaluator = evaluator_for(self.model, self._config, self.n_eval_episodes, n_envs=n_envs, warn=True)

    def _play(self, seed: int | None) -> list[Episode]:
        self.is_playing = True
        try:
            return super()._play(seed)
        finally:
            self.is_playing = False

    def _save_best(self) -> None:
        # The file may be newer than the resumed checkpoint.
        if _rank(self.best_mean_reward, self.lowest_mean_cost) >= self._best_on_disk:
            super()._save_best()

    @property
    def is_up_to_date(self) -> bool:
        """Whether the current weights were evaluated. An update follows the last step, so steps alone cannot tell."""
        is_same_step = self.evaluations_timesteps[-1:] == [self.model.num_timesteps]
        return is_same_step and self._iterations_scored == self.model.run_state.progress.iterations

    def evaluate(self) -> bool:
        best_before = self.best_mean_reward
        super().evaluate()
        self._iterations_scored = self.model.run_state.progress.iterations
        mean, is_best = self.last_mean_reward, self.best_mean_reward > best_before
        is_enough = self._stop_reward is not None and mean >= self._stop_reward and not self._exceeds_cost_limit()
        remark = ", which reaches stop_reward" if is_enough else ", a new best" if is_best else ""
        self._say(f"Step {self.model.num_timesteps:,}: {self._summary()}{remark}")
        if self._on_evaluation is not None:
            self._on_evaluation(self.model.num_timesteps, mean)
        return not is_enough

    def _on_training_end(self) -> None:
        self._evaluator.close()


class _Diagnostics(_Evaluation):
    """Takes the place of the evaluations in a run without an environment."""

    def _init_callback(self) -> None:
        pass

    def evaluate(self) -> bool:
        values = self.model.diagnostics()
        shown = [name for name in values if name.startswith("validation/")] or list(values)
        self._say(f"Step {self.model.num_timesteps:,}: " + ", ".join(f"{name} {values[name]:.3g}" for name in shown))
        return True

    @property
    def is_up_to_date(self) -> bool:
        return self.last_time_trigger == self.model.num_timesteps

    def _on_training_end(self) -> None:
        pass


def evaluator_for(model: Agent, config: RunConfig, episodes: int, **options: Any) -> Evaluator:
    """Open the environment on which the run's models are selected and scored."""
    evaluator = Evaluator(model, config.eval_env, episodes, env_kwargs=config.options.eval_env_kwargs, **options)
    evaluator.limit = replace(evaluator.limit, patience=evaluation_patience(config))
    return evaluator


def final_episodes(model: Agent, config: RunConfig, seed: int, *, deterministic: bool = True) -> list[Episode]:
    """Play the episodes that give a model its score, starting from `seed`."""
    with contextlib.closing(evaluator_for(model, config, config.options.final_episodes)) as evaluator:
        return evaluator.play(config.options.final_episodes, seed, deterministic)


def evaluation_patience(config: RunConfig) -> int:
    """Limit evaluation episodes to about the run's training budget, if the environment has no time limit."""
    return min(max(config.options.n_timesteps, _MIN_PATIENCE), ENDLESS_EPISODE)


def _rank(best_return: float, lowest_cost: float) -> tuple[float, float]:
    """The cost matters only until some model has met the limit, and so has set the best return."""
    return best_return, -lowest_cost if best_return == -math.inf else 0.0


def _rank_of(best_model_file: Path) -> tuple[float, float]:
    try:
        state = model_file.read(best_model_file).state["training"]["callbacks"]["_Evaluation 1"]
        return _rank(state["best_mean_reward"], state.get("lowest_mean_cost", math.inf))
    except (PearlError, LookupError):
        return _rank(-math.inf, math.inf)

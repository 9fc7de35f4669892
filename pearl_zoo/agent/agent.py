"""The one base class: seeding, the budget, callbacks, logging, predict, save and load. No mathematics."""

import copy
import math
import warnings
from collections import deque
from collections.abc import Callable, Container
from numbers import Real
from typing import TYPE_CHECKING, Any, ClassVar, Self

import gymnasium as gym
import numpy as np
import torch

from pearl_zoo.agent import persistence
from pearl_zoo.agent.devices import better_device, named_device, resolved_for
from pearl_zoo.agent.progress import Progress
from pearl_zoo.callbacks.hooks import Hooks
from pearl_zoo.engine import Engine, Program
from pearl_zoo.envs.connection import Connection
from pearl_zoo.envs.recipe import Recipe
from pearl_zoo.envs.stream import Stream, Transitions
from pearl_zoo.envs.vec_env import VecEnvView
from pearl_zoo.errors import DivergedError, PearlWarning, UsageError
from pearl_zoo.logger import Logger, logger_for_learn
from pearl_zoo.models.builder import NetworkBuilder
from pearl_zoo.models.networks import Policy
from pearl_zoo.settings import Settings as BaseSettings
from pearl_zoo.settings.help_text import describe_settings
from pearl_zoo.settings.policy_options import PolicyOptions
from pearl_zoo.settings.schedules import evaluate_schedule
from pearl_zoo.spaces.actions import ActionCodec
from pearl_zoo.spaces.normalize import Normalizer, RewardScaler
from pearl_zoo.spaces.observations import ObservationCodec
from pearl_zoo.spaces.structure import Spaces
from pearl_zoo.storage.model_file import ModelFile, Source

if TYPE_CHECKING:
    from builtins import classmethod as class_only
else:
    class_only = persistence.ClassOnly

_DIVERGED_WEIGHT = 1e7  # no working network has one; bounded activations can keep the loss finite past it


class Agent:
    """The base of every algorithm. docs/new-algorithm.md shows how to write one.

    A subclass declares its `Settings`, builds `self.policy` in `setup`, and names its other state in `saved`.
    One that learns from single steps fills in `explore`, `observe`, `ready` and `update`. One that learns from
    whole episodes overrides `iterate` instead.
    """

    Settings: ClassVar[type[BaseSettings]] = BaseSettings
    algorithm_name: ClassVar[str] = "agent"
    action_spaces: ClassVar[tuple[type[gym.Space], ...]] = (gym.Space,)
    saved: ClassVar[tuple[str, ...]] = ()  # attributes that hold training state
    saved_with_replay: ClassVar[tuple[str, ...]] = ()  # attributes that hold experience
    default_log_interval: ClassVar[int] = 1
    logs_by_episode: ClassVar[bool] = False  # whether log_interval counts episodes, not iterations
    _takes_tensors: ClassVar[bool] = False  # whether it can learn from observations that stay on a device

    policy: Policy
    settings: Any

    def __init__(
        self, policy: str = "MlpPolicy", env: Any = None, *, settings: BaseSettings | None = None, **keywords: Any
    ) -> None:
        self.settings = self.Settings.parse({**dict(settings or ()), **keywords})
        self.policy_name = policy
        self.num_timesteps = 0
        self._total_timesteps = 0
        self._n_updates = 0
        self._logger = Logger()
        self._has_own_logger = False
        self._progress = Progress(self.settings.stats_window_size)
        self._hooks = Hooks(self)
        self._leftovers = persistence.Leftovers()
        self._mid_iteration = False
        self._was_masked = False
        # A separate stream for each use, so that predicting or evaluating never changes training.
        self._streams = {name: np.random.default_rng() for name in ("algorithm", "env", "predict", "torch")}
        self.rng = self._streams["algorithm"]
        self.set_random_seed(self.settings.seed)
        self._build(env)

    def _build(self, env: Any) -> None:
        settings = self.settings
        self._connection = Connection(env, settings)
        self._stream: Stream | None = None
        self.observation_space = self._connection.spaces.observation_space
        self.action_space = self._connection.spaces.action_space
        options = PolicyOptions(**{**settings.policy_defaults, **(settings.policy_kwargs or {})})
        self.observation_codec = ObservationCodec(self.observation_space, scale_images=options.normalize_images)
        if not isinstance(self.action_space, self.action_spaces):
            raise UsageError(
                f"{type(self).__name__} takes {' or '.join(kind.__name__ for kind in self.action_spaces)} actions, "
                f"not {self.action_space}. PPO, A2C, ES, AdamES and GA take the most kinds."
            )
        self.action_codec = ActionCodec(self.action_space, squashed=options.squash_output)
        self.normalizer = None
        if settings.normalize_observations:
            self.normalizer = Normalizer(self.observation_codec.continuous_columns())
        self._reward_scaler = RewardScaler(self.n_envs) if getattr(settings, "normalize_rewards", False) else None

        first_states = {name: stream.bit_generator.state for name, stream in self._streams.items()}
        self._build_networks(options, named_device(settings.device))
        # Only built networks tell their size.
        if settings.device == "auto" and (device := better_device(self)) is not None:
            for name, stream in self._streams.items():
                stream.bit_generator.state = first_states[name]
            self._build_networks(options, device)

    def _build_networks(self, options: PolicyOptions, device: torch.device) -> None:
        self.networks = NetworkBuilder(self.policy_name, self.observation_codec, self.action_codec, options)
        self.networks.device, self.networks.state_size = device, self._connection.spaces.state_size
        self._engine = Engine(
            self.device,
            eager=self.settings.engine == "eager",
            report=lambda message: self.logger.info(message),
            draw_seed=lambda: int(self._streams["torch"].integers(2**63)),
        )
        with self._engine.private_torch_generator():
            self.setup()
        self.policy.to(self.device).eval()
        self._act = self.compile(self._predict)

    # What an algorithm fills in

    def setup(self) -> None:
        """Build `self.policy`, optimisers, buffers and compiled functions."""
        raise NotImplementedError

    def explore(
        self, observations: np.ndarray, masks: np.ndarray | None, slots: np.ndarray
    ) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Return flat actions for feature rows, and notes on each row, which come back to `observe`."""
        raise NotImplementedError

    def observe(self, transitions: Transitions) -> None:
        """Take in what some earlier actions led to."""
        raise NotImplementedError

    def ready(self) -> bool:
        """Whether it is time for `update`."""
        raise NotImplementedError

    def update(self) -> dict[str, float]:
        """Learn from what was observed, and return values to log."""
        raise NotImplementedError

    def end_episodes(self) -> None:
        """Forget whatever expects the episodes in progress to go on: they were dropped without a last step."""

    def iterate(self) -> None:
        """Step the environments until `ready`, then `update`."""
        self._mid_iteration = True
        self._start_episodes()
        while not self.ready():
            self._step()
            if self._hooks.stopped:
                return
        self._hooks.rollout_end()
        self._mid_iteration = False
        self.record_update(self.update())

    # What an algorithm may call

    def compile(self, function: Callable[..., Any], *, train: bool = False) -> Program:
        """Return `function` on the engine's fastest path. Pass `train=True` if it takes gradients."""
        return self._engine.compile(function, trains=self.policy if train else None)

    def scheduled(self, name: str) -> float:
        """Return the current value of a setting that is a number or a schedule."""
        value = getattr(self.settings, name)
        return evaluate_schedule(name, value, self._current_progress_remaining) if callable(value) else value

    def features(self, packed: np.ndarray) -> np.ndarray:
        """Return packed observations as the networks read them."""
        features = self.observation_codec.features(packed)
        return features if self.normalizer is None else self.normalizer(features)

    def scaled_rewards(self, rewards: np.ndarray) -> np.ndarray:
        """Return rewards as `normalize_rewards` wants them."""
        return rewards if self._reward_scaler is None else self._reward_scaler(rewards)

    def record_update(self, metrics: dict[str, float]) -> None:
        """Log the values of an update, and stop if it has diverged."""
        if not metrics:
            return
        self._n_updates += 1
        for name, value in metrics.items():
            if name.startswith("Loss/") and not math.isfinite(value):
                raise self._diverged(f"{name} is {value}")
            self._logger.record(name, value)
        if self._n_updates < 64 or self._n_updates % 64 == 0:
            self._check_weights()

    # The interface of Stable-Baselines3

    def learn(
        self,
        total_timesteps: int,
        callback: Any = None,
        log_interval: int | None = -1,
        tb_log_name: str | None = None,
        reset_num_timesteps: bool = True,
        progress_bar: bool = False,
    ) -> Self:
        """Train for `total_timesteps` transitions, then finish the rollout or generation in progress.

        `log_interval` counts iterations, or episodes for DQN, SAC and their kin. Its default is SB3's, and None
        logs nothing. With `reset_num_timesteps=False` the run goes on where it stopped.
        """
        if not isinstance(total_timesteps, Real) or not 0 <= float(total_timesteps) < math.inf:
            raise UsageError(f"total_timesteps must be a number from 0 up, not {total_timesteps!r}.")
        if log_interval == -1:
            log_interval = self.default_log_interval
        self._leftovers.check_trainable()
        self._prepare(reset_num_timesteps)
        self._total_timesteps = self.num_timesteps + int(total_timesteps)
        if not self._has_own_logger:
            resume_from = None if reset_num_timesteps else self.num_timesteps
            name = tb_log_name or type(self).__name__
            self._logger = logger_for_learn(self.verbose, self.tensorboard_log, name, resume_from)
        self._progress.start_clock()
        try:
            self._hooks.start(callback, int(total_timesteps), reset_num_timesteps, progress_bar)
            self._run(log_interval)
            self._hooks.training_end()
        finally:
            self._hooks.close()
            self._connection.rest()
            self._progress.stop_clock()
            if not self._has_own_logger:
                self._logger.close()
        return self

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[Any, Any]:
        """Return the action for one observation, or the actions for a batch, and `state` unchanged.

        An `action_mask` inside the observation applies unless `action_masks` is given.
        """
        packed, single = self.observation_codec.parse(observation)
        rng = None if deterministic else self._streams["predict"]
        actions = self._env_actions(packed, self._masks_for(packed, action_masks), rng)
        return actions[0] if single else actions, state

    def save(
        self,
        path: Source,
        exclude: Any = None,
        include: Any = None,
        include_replay: bool = False,
        policy_only: bool = False,
    ) -> None:
        """Write `path`.zip, whole or not at all.

        `include_replay` adds the buffers and the episodes in progress, for an exact resume. `policy_only` leaves
        out all that acting does not need.
        """
        if exclude or set(include or ()) - {"replay_buffer"}:
            raise UsageError("SB3's `exclude` and `include` are not supported. Use include_replay or policy_only.")
        persistence.to_file(self, include_replay or bool(include), policy_only).write(path)

    @class_only
    def load(
        cls,
        path: Source,
        env: Any = None,
        device: Any = "auto",
        custom_objects: dict[str, Any] | None = None,
        print_system_info: bool = False,
        force_reset: bool = True,
        *,
        trust_wrappers: bool = False,
        replay_episodes: bool = False,
        **overrides: Any,
    ) -> Self:
        """Open a saved agent. Further keywords replace its settings.

        `custom_objects` supplies again the functions and classes that the file knows by name only. Without
        `env`, learning rebuilds the environment from its id; `trust_wrappers` lets that import the wrappers
        that the file names. Saved episodes are replayed on environments made from an id, and on your own only
        with `replay_episodes`. `force_reset=False` says that yours are still in those episodes.
        """
        overrides["device"] = resolved_for(device, env)
        agent = persistence.from_file(cls, persistence.read(path), overrides, custom_objects or {}, trust_wrappers)
        if env is not None:
            agent._connect(env)
        agent._leftovers.replay_on_any_env, agent._leftovers.env_is_mid_episode = replay_episodes, not force_reset
        if print_system_info:
            print(f"Saved with {agent._leftovers.versions}, loaded with {persistence.versions()}")
        return agent

    def push_to_hub(self, repo_id: str, private: bool = False, **options: Any) -> str:
        """Publish the agent with a model card, and return where it went. docs/sharing.md lists the options."""
        from pearl_zoo.zoo.publish.push import publish

        return publish(self, repo_id, private=private, **options)

    def save_replay_buffer(self, path: Source) -> None:
        """Write the replay buffer alone to `path`.zip."""
        persistence.save_replay_buffer(self, path)

    def load_replay_buffer(self, path: Source, truncate_last_traj: bool = True) -> None:
        """Replace the replay buffer by one that `save_replay_buffer` wrote. Its unfinished episodes end there."""
        persistence.load_replay_buffer(self, path, truncate_last_traj)

    def get_env(self) -> Any:
        """Return the training environments behind the interface of an SB3 VecEnv, or None if there are none yet."""
        return None if self._connection.batch is None else VecEnvView(self._connection.batch)

    def set_env(self, env: Any, force_reset: bool = True) -> None:
        """Train on another environment with the same spaces. `force_reset=False` says it is in the same episodes."""
        episodes = None if force_reset else self._episodes_in_progress()
        self._connect(env)
        self._leftovers.episodes, self._leftovers.env_is_mid_episode = episodes, not force_reset

    def get_vec_normalize_env(self) -> None:
        """There is never one: the statistics live in `self.normalizer`."""

    def make_env(self, **env_kwargs: Any) -> Any:
        """Build a new environment like that of training. Keywords, such as `render_mode`, go to it."""
        if self.recipe is None:
            raise UsageError("This agent was not trained on an environment with an id. Pass the environment itself.")
        if env_kwargs.get("render_mode", "") is None:
            del env_kwargs["render_mode"]  # not every environment takes the keyword
        return self.recipe.make(**env_kwargs)

    def get_parameters(self) -> dict[str, Any]:
        """Return copies of the weights (`"policy"`, a state dict) and of the normaliser's statistics."""
        parts = {"policy": self.policy, "normalizer": self.normalizer}
        return {name: copy.deepcopy(part.state_dict()) for name, part in parts.items() if part is not None}

    def set_parameters(self, load_path_or_dict: Any, exact_match: bool = True, device: Any = "auto") -> None:
        """Take the weights from what `get_parameters` returns, or from a model file."""
        persistence.set_parameters(self, load_path_or_dict, exact_match)

    def set_random_seed(self, seed: int | None = None) -> None:
        """Restart the agent's private random streams. No global generator is touched."""
        children = np.random.SeedSequence(seed).spawn(len(self._streams))
        for stream, child in zip(self._streams.values(), children, strict=True):
            stream.bit_generator.state = np.random.PCG64(child).state

    def set_logger(self, logger: Any) -> None:
        """Log to one from `pearl_zoo.logger.configure`, or to SB3's, whatever `verbose` and `tensorboard_log` say."""
        self._logger, self._has_own_logger = logger, True

    def dump_logs(self) -> None:
        for name, value in self._progress.summary(self.num_timesteps).items():
            self._logger.record(name, value)
        self._logger.dump(self.num_timesteps)

    @property
    def logger(self) -> Logger:
        return self._logger

    @property
    def env(self) -> Any:
        return self.get_env()

    @property
    def recipe(self) -> Recipe | None:
        return self._connection.recipe

    @property
    def n_envs(self) -> int:
        return self._connection.n_envs

    @property
    def device(self) -> torch.device:
        return self.networks.device

    @property
    def ep_info_buffer(self) -> deque[dict[str, float]]:
        """The return `"r"` and the length `"l"` of the latest training episodes."""
        return self._progress.recent

    @property
    def engine_paths(self) -> dict[str, str]:
        """How each compiled function runs: as a replay, or eagerly and why."""
        return {program.name: program.path for program in self._engine.programs}

    @property
    def _current_progress_remaining(self) -> float:
        return max(0.0, 1 - self.num_timesteps / self._total_timesteps) if self._total_timesteps else 1.0

    # Settings read and write as attributes

    def __getattr__(self, name: str) -> Any:
        settings = self.__dict__.get("settings")
        if settings is None or name not in settings.__dict__:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return settings.__dict__[name]

    def __setattr__(self, name: str, value: Any) -> None:
        settings = self.__dict__.get("settings")
        if name == "lr_schedule":  # where SB3 keeps the learning rate that it really uses
            name = "learning_rate"
        if settings is None or name not in settings.__dict__:
            return object.__setattr__(self, name, value)
        if settings.is_fixed(name):
            raise UsageError(f"{name} cannot change on a built agent. Pass it to the constructor or to `load`.")
        old, self.settings = settings.__dict__[name], settings.parse({**dict(settings), name: value})
        self._leftovers.missing.pop(name, None)
        if old != self.settings.__dict__[name]:
            self._setting_changed(name)
        return None

    def _setting_changed(self, name: str) -> None:
        # Schedules are inputs of the traces. Any other value may be a constant in them.
        if not self.settings.is_schedule(name):
            self._engine.invalidate()

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Return an independent agent. It shares no environment: one with an id is rebuilt when needed."""
        return persistence.duplicate(self)

    def __init_subclass__(cls) -> None:
        """Show the settings in `help()` and in editors that read signatures."""
        if cls.algorithm_name == Agent.algorithm_name:
            cls.algorithm_name = cls.__name__.lower()
        if "Settings" in vars(cls):
            describe_settings(cls)

    # The run

    def _prepare(self, starts_afresh: bool) -> None:
        batch = self._connection.require()
        if starts_afresh:
            self.num_timesteps, self._mid_iteration = 0, False
            self._progress = Progress(self.settings.stats_window_size)
            self._stream = self._leftovers.episodes = None
        batch.timesteps = self.num_timesteps
        batch.keeps_tensors = self._takes_tensors and self._engine.takes_tensors

    def _run(self, log_interval: int | None) -> None:
        progress, hooks = self._progress, self._hooks
        may_play_generations = type(self).iterate is not Agent.iterate

        while (self.num_timesteps < self._total_timesteps or self._mid_iteration) and not hooks.stopped:
            logged = self._log_count()
            hooks.rollout_start()
            if may_play_generations:
                hooks.mark_random_state()
            self.iterate()
            if not self._mid_iteration:
                progress.iterations += 1
                hooks.iteration_end()
            if log_interval and self._log_count() // log_interval > logged // log_interval:
                self.dump_logs()
        self._check_weights()

    def _log_count(self) -> int:
        """Return the count of what `log_interval` is measured in."""
        return self._progress.episodes if self.logs_by_episode else self._progress.iterations

    def _connect(self, env: Any) -> None:
        self._connection.connect(env)
        self._stream = None

    def _episodes_in_progress(self) -> Any:
        return self._leftovers.episodes if self._stream is None else self._stream.snapshot()

    def _start_episodes(self) -> Stream:
        """Return the stream of episodes: as it was, restored from a file, or started anew."""
        if self._stream is None:
            self._stream = self._new_stream()
            if self._leftovers.resume_episodes(self._stream, self._connection.from_id):
                self._stream.envs.timesteps = self.num_timesteps
        if not self._stream.is_running:
            self._stream.restart()
            self._drop_episodes()
        return self._stream

    def _new_stream(self) -> Stream:
        return Stream(self._connection.require(), self._streams["env"])

    def _drop_episodes(self) -> None:
        if self._reward_scaler is not None:
            self._reward_scaler.end_episodes(self.n_envs)
        self.end_episodes()

    def _step(self) -> None:
        stream = self._start_episodes()
        observations, masks = stream.envs.observations, stream.envs.masks
        actions, notes = self._decide(observations, masks, stream.slots)
        env_actions = self.action_codec.to_env(actions)
        step, episodes = stream.step(env_actions)
        transitions = Transitions.of(stream.slots, observations, actions, masks, step)
        transitions.notes = notes
        if step.valid is not None:
            transitions = transitions.select(step.valid)
        self.__dict__["num_timesteps"] += len(transitions.slots)  # past `__setattr__`, which looks for a setting
        self._absorb(transitions)
        if episodes:
            self._progress.add(episodes)
        self._hooks.step(stream.envs, step, episodes, observations, env_actions, stream.envs.observations, notes)

    def _decide(
        self, packed: np.ndarray, masks: np.ndarray | None, slots: np.ndarray
    ) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        features = self.observation_codec.features(packed)
        if self.normalizer is not None:
            self.normalizer.update(features)
            features = self.normalizer(features)
        if masks is not None and not self._was_masked:
            self._was_masked = True
        return self.explore(features, masks, slots)

    def _absorb(self, transitions: Transitions) -> None:
        if not len(transitions.slots):
            return
        if self._reward_scaler is not None:
            done = transitions.terminated | transitions.truncated
            self._reward_scaler.observe(transitions.slots, transitions.rewards, done, self.settings.gamma)
        self.observe(transitions)

    def _check_weights(self) -> None:
        limit = _DIVERGED_WEIGHT if self._connection.task is None else math.inf
        for name, parameter in self.policy.named_parameters():
            largest = float(np.abs(parameter.numpy(force=True)).max(initial=0))
            if not largest < limit:
                raise self._diverged(f"{name} has reached {largest:.3g}")

    def _diverged(self, sign: str) -> DivergedError:
        return DivergedError(
            f"The update diverged at step {self.num_timesteps}: {sign}. Lower the learning rate, or normalise "
            "observations and rewards, and start again from a checkpoint."
        )

    # What `persistence` asks of a class

    _filing: ClassVar[persistence.Filing] = persistence.Filing()

    @classmethod
    def _blank(cls, file: ModelFile, spaces: Spaces, settings: dict[str, Any], supplied: Container[str]) -> Self:
        """Build the agent that a file describes, without its state."""
        return cls(file.manifest["policy"], spaces, **settings)

    def _team_members(self) -> list[tuple[str, "Agent", bool]]:
        """Return the agents inside this one: the name of each, the agent, and whether it learns."""
        return []

    # Acting

    def _predict(self, observations: torch.Tensor, masks: torch.Tensor | None, noise: torch.Tensor | None) -> Any:
        return self.policy.actor(observations, masks, noise)

    def _flat_actions(self, features: np.ndarray, masks: np.ndarray | None, rng: np.random.Generator | None) -> Any:
        """Return the most likely actions, or with `rng` those that `predict(deterministic=False)` gives."""
        draw_noise = None if rng is None else getattr(self.policy.actor, "draw_noise", None)
        return self._act(features, masks, None if draw_noise is None else draw_noise(rng, len(features)))

    def _env_actions(self, packed: np.ndarray, masks: np.ndarray | None, rng: np.random.Generator | None) -> np.ndarray:
        return self.action_codec.to_env(self._flat_actions(self.features(packed), masks, rng))

    def _masks_for(self, packed: np.ndarray, given: Any) -> np.ndarray | None:
        if given is None:
            leaf = self.observation_codec.mask_leaf
            if leaf is None or self.action_codec.is_continuous or not self.settings.action_masking:
                if self._was_masked:
                    message = "This agent was trained with action masks. Pass action_masks, or it may break the rules."
                    warnings.warn(message, PearlWarning, stacklevel=3)
                return None
            given = leaf.of_packed(packed)
        masks = self.action_codec.parse_masks(given, len(packed))
        empty = self.action_codec.first_empty_mask(masks)
        if empty is not None:
            raise UsageError(f"The action mask of row {empty} allows no action. Ask only when the agent can act.")
        return masks

    def _query(self, program: Program, observation: Any, *, masks: Any = ..., needs_critic: bool = False) -> Any:
        """Run a program on a user's observation or batch, as `predict_values` and its kin do."""
        if needs_critic and self._leftovers.is_policy_only:
            raise UsageError("This file holds the acting policy alone, so there is no trained critic to ask.")
        if needs_critic and self.networks.state_size is not None:
            raise UsageError("A centralised critic values the whole state, so one observation is not enough for it.")
        packed, single = self.observation_codec.parse(observation)
        results = program(self.features(packed), *(() if masks is ... else (self._masks_for(packed, masks),)))
        return results[0] if single else results


def load(path: Source, env: Any = None, *args: Any, **kwargs: Any) -> Any:
    """Open a saved agent of any algorithm. It takes the arguments of `Agent.load`."""
    return Agent.load(path, env, *args, **kwargs)

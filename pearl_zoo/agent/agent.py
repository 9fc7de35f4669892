"""The public face of every algorithm: Stable-Baselines3's interface. Each method delegates."""

import copy
from collections import OrderedDict, deque
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

import cloudpickle

from pearl_zoo.agent import loading, pretraining, replay, saving
from pearl_zoo.agent.attributes import for_constructor
from pearl_zoo.agent.building import build
from pearl_zoo.agent.copying import Snapshot, packed_env
from pearl_zoo.agent.devices import resolved_for
from pearl_zoo.agent.extension import extension
from pearl_zoo.agent.learner import Learner
from pearl_zoo.agent.training import Training
from pearl_zoo.envs.recipe import Recipe
from pearl_zoo.errors import SB3FileError
from pearl_zoo.settings import Settings as BaseSettings
from pearl_zoo.settings.base import describe_settings
from pearl_zoo.spaces.structure import Spaces
from pearl_zoo.storage.model_file import ModelFile, Source
from pearl_zoo.storage.state import state_of
from pearl_zoo.utils import upper_layers

if TYPE_CHECKING:
    from builtins import classmethod as class_only
else:
    class_only = loading.ClassOnly

Loaded = TypeVar("Loaded", bound="Agent")  # Jedi does not resolve Self in a class method


class Agent(Learner):
    """The base of every algorithm. `Learner` lists what a subclass fills in, and docs/new-algorithm.md shows how."""

    saved_by_team: ClassVar[tuple[str, ...]] = ()  # attributes of a joint learner that its team's file holds
    _loader: ClassVar[type[loading.Loader]] = loading.Loader
    _training: ClassVar[type[Training]] = Training

    def __init__(
        self,
        policy: str | type = "MlpPolicy",
        env: Any = None,
        *,
        settings: BaseSettings | None = None,
        **keywords: Any,
    ) -> None:
        keywords = {**dict(settings or ()), **keywords}
        sets_up = keywords.pop("_init_setup_model", True)
        self.policy_name, values = extension().constructor_arguments(type(self), policy, keywords)
        chosen = self.Settings.parse(values)
        self._view_env = extension().env_viewer(chosen.seed)
        build(self, chosen, env)
        extension().on_built(self)
        if sets_up:
            self._setup_model()

    def _setup_model(self) -> None:
        """A subclass may add here to what the constructor has built."""

    def __init_subclass__(cls, abstract: bool = False) -> None:
        """Name the algorithm after its class, and show its settings in `help()`."""
        if cls.algorithm_name == Agent.algorithm_name and not abstract:
            cls.algorithm_name = cls.__name__.lower()
        if "Settings" in vars(cls):
            describe_settings(cls)

    # Learning and acting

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

        `log_interval` counts iterations, or episodes for off-policy algorithms. Its default is SB3's, and None
        logs nothing. With `reset_num_timesteps=False` the run continues where it stopped.
        """
        log_name = tb_log_name or type(self).__name__
        self._training(self).run(total_timesteps, callback, log_interval, log_name, reset_num_timesteps, progress_bar)
        return self

    def train(self, gradient_steps: int | None = None, batch_size: int | None = None) -> None:
        """Take this many gradient steps on the replay buffer, or with PPO and A2C learn from the rollout."""
        extension().train(self, gradient_steps, batch_size)

    def pretrain(
        self,
        data: Any,
        n_epochs: int = 10,
        batch_size: int = 64,
        learning_rate: float = 1e-3,
        fill_replay_buffer: bool = True,
    ) -> Self:
        """Teach the policy to repeat recorded actions. `learn` then continues from there.

        `data` is a dict with `observations` and `actions`, an .npz file of those, or a Minari dataset. If it also has
        `rewards` and `terminated`, it fills an off-policy agent's replay buffer; `n_epochs=0` does that alone.
        """
        pretraining.pretrain(self, data, n_epochs, batch_size, learning_rate, fill_replay_buffer)
        return self

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[Any, Any]:
        """Return the action for one observation, or the actions for a batch, and the next `state`.

        An agent with a memory needs that state back in the next call, and forgets it where `episode_start` is true.
        An `action_mask` inside the observation applies unless `action_masks` is given.
        """
        rng = self.run_state.streams["predict"]
        return self.policy_runner.predict(observation, action_masks, rng, deterministic, state, episode_start)

    def set_random_seed(self, seed: int | None = None) -> None:
        """Restart the agent's private random streams. No global generator is touched."""
        self.run_state.seed(seed)
        self._view_env = extension().env_viewer(seed)

    # Files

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
        out all that acting does not need. `exclude` names settings and attributes to leave out, unless `include` does.
        """
        included = set(include or ())
        with_replay = include_replay or not included.isdisjoint(("replay_buffer", "rollout_buffer"))
        excluded = {*(exclude or ()), *self._excluded_save_params()} - included
        saving.to_file(self, with_replay, policy_only, excluded).write(path)

    def _excluded_save_params(self) -> list[str]:
        """A subclass may name attributes that `save` always leaves out."""
        return []

    @class_only
    def load(
        cls: type[Loaded],
        path: Source | ModelFile,
        env: Any = None,
        device: Any = "auto",
        custom_objects: dict[str, Any] | None = None,
        print_system_info: bool = False,
        force_reset: bool = True,
        *,
        trust_wrappers: bool = False,
        replay_episodes: bool = False,
        **overrides: Any,
    ) -> Loaded:
        """Open an agent that we or SB3 saved. Further keywords replace its settings.

        `custom_objects` supplies again the functions and classes that the file knows by name only. Without
        `env`, learning rebuilds the environment from its id; `trust_wrappers` lets that import the wrappers
        that the file names, and use a download's paths. Saved episodes are replayed on environments made from an id,
        and on your own only with `replay_episodes`. `force_reset=False` says that yours are still in those episodes.
        """
        overrides["device"] = resolved_for(device, env)
        try:
            file = loading.read(path)
        except SB3FileError:
            assert not isinstance(path, ModelFile)
            return extension().load_foreign(cls, path, env, custom_objects or {}, overrides, trust_wrappers)
        cls = loading.class_for(cls, file)
        custom_objects = loading.applicable_objects(custom_objects or {}, file, cls.Settings.model_fields)
        agent: Loaded = cls._loader(file, overrides, custom_objects, trust_wrappers).load(cls._blank)
        if env is not None:
            agent.env_source.connect(env)
        collector = agent.step_collector
        collector.replays_on_any_env, collector.envs_are_mid_episode = replay_episodes, not force_reset
        if print_system_info:
            print(f"Saved with {agent.resume_state.versions}, loaded with {saving.versions()}")
        return agent

    @classmethod
    def _blank(cls, loader: loading.Loader, spaces: Spaces, settings: dict[str, Any]) -> Self:
        return cls(loader.file.manifest["policy"], spaces, **{**for_constructor(cls, loader.attributes), **settings})

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Return an independent agent. It shares no environment: one with an id is rebuilt when needed."""
        return Snapshot(self).restore()

    def __reduce__(self) -> tuple[Any, ...]:
        """Let multiprocessing and joblib send the agent. Files are written by `save`, and hold no pickle."""
        return Snapshot.unpickle, (cloudpickle.dumps(Snapshot(self)), packed_env(self))

    def to_sb3(self, path: Any = None) -> Any:
        """Return SB3's own model with these weights. With `path`, save it too, and beside it any VecNormalize."""
        return extension().to_sb3(self, path)

    def push_to_hub(self, repo_id: str, private: bool = False, **options: Any) -> str:
        """Publish the agent with a model card, and return where it went. docs/sharing.md lists the options."""
        return upper_layers.publisher()(self, repo_id, private=private, **options)

    @replay.only_with_buffer
    def save_replay_buffer(self, path: Source) -> None:
        """Write the replay buffer alone to `path`.zip, or to `path`.replay.zip if an agent has that name."""
        replay.save_buffer(self, path)

    @replay.only_with_buffer
    def load_replay_buffer(self, path: Source, truncate_last_traj: bool = True) -> None:
        """Replace the replay buffer by one that `save_replay_buffer` wrote. Its unfinished episodes end there."""
        replay.load_buffer(self, path, truncate_last_traj)

    def get_parameters(self) -> dict[str, Any]:
        """Return copies of the weights (`"policy"`, a state dict) and of the normaliser's statistics."""
        parts = {"policy": self.policy, "normalizer": self.normalizer}
        copies = {name: copy.deepcopy(state_of(part)) for name, part in parts.items() if part is not None}
        names = extension().weight_names(self, copies["policy"])
        return {**copies, "policy": OrderedDict(zip(names, copies["policy"].values(), strict=True))}

    def set_parameters(self, load_path_or_dict: Any, exact_match: bool = True, device: Any = "auto") -> None:
        """Take the weights from what `get_parameters` returns, or from a model file."""
        loading.set_parameters(self, load_path_or_dict, exact_match)

    # Environments

    def get_env(self) -> Any:
        """Return the training environments behind the interface of an SB3 VecEnv, or None if there are none yet.

        A team's have `envs`, `num_envs` and `close`.
        """
        batch = self.env_source.batch
        return None if batch is None else self._view_env(batch)

    def set_env(self, env: Any, force_reset: bool = True) -> None:
        """Train on another environment with the same spaces. `force_reset=False` says it is in the same episodes."""
        collector = self.step_collector
        episodes = None if force_reset else collector.episodes_in_progress()
        self.env_source.connect(env)
        collector.set_episodes(episodes)
        collector.envs_are_mid_episode = not force_reset

    def get_vec_normalize_env(self) -> Any:
        """Return SB3's VecNormalize, if one lies around the training environments."""
        normalization = self.env_source.normalization
        return None if normalization is None else normalization.wrapper

    def make_env(self, **env_kwargs: Any) -> Any:
        """Build a new environment like that of training. Keywords, such as `render_mode`, go to it."""
        return self.env_source.make_one(**env_kwargs)

    @property
    def env(self) -> Any:
        return self.get_env()

    @env.setter
    def env(self, env: Any) -> None:
        self.set_env(env)

    @property
    def recipe(self) -> Recipe | None:
        return self.env_source.recipe

    # Logs

    def set_logger(self, logger: Any) -> None:
        """Log to one from `pearl_zoo.logger.configure`, or to SB3's, whatever `verbose` and `tensorboard_log` say."""
        self.run_state.logger, self.run_state.has_users_logger = logger, True

    def dump_logs(self) -> None:
        run = self.run_state
        extension().on_dump_logs(self)
        for name, value in run.progress.summary(run.num_timesteps).items():
            run.logger.record(name, value)
        run.logger.dump(run.num_timesteps)

    @property
    def ep_info_buffer(self) -> deque[dict[str, float]]:
        """The return `"r"` and the length `"l"` of the latest training episodes."""
        return self.run_state.progress.recent

    @property
    def engine_paths(self) -> dict[str, str]:
        """How each compiled function runs: on a fast path, or eagerly and why."""
        engine = self.policy_runner.engine
        return {**{program.name: program.path for program in engine.programs}, **engine.notes}


def load(path: Source, env: Any = None, *args: Any, **kwargs: Any) -> Any:
    """Open a saved agent of any algorithm. It takes the arguments of `Agent.load`."""
    return Agent.load(path, env, *args, **kwargs)

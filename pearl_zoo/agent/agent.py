"""`Agent`, which gives every algorithm the interface of Stable-Baselines3 (SB3)."""

import copy
from collections import OrderedDict, deque
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

import cloudpickle
from gymnasium import Space

from pearl_zoo.agent import loading, pretraining, replay, saving
from pearl_zoo.agent.attributes import for_constructor
from pearl_zoo.agent.building import build
from pearl_zoo.agent.copying import Snapshot, packed_env
from pearl_zoo.agent.devices import resolved_for
from pearl_zoo.agent.extension import extension
from pearl_zoo.agent.learner import Learner
from pearl_zoo.agent.open_episodes import LearningRun, OpenEpisode, OpenEpisodes, build_from_spaces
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
    """The base class of every algorithm, with the methods of a Stable-Baselines3 (SB3) model.

    To write an algorithm, subclass it and implement `setup`, `explore`, `observe`, `ready` and `update`.
    docs/new-algorithm.md has examples.

    - `policy`: The policy's name, such as "MlpPolicy", "CnnPolicy" or "MultiInputPolicy", or a policy class.
    - `env`: The environment to learn from: a Gymnasium id, an environment, a vector environment, or a function that
      creates an environment.
    - `settings`: An instance of the algorithm's `Settings` class, as an alternative to keyword arguments.
    - `**keywords`: The algorithm's settings (hyperparameters). They take precedence over `settings`.
    """

    saved_by_team: ClassVar[tuple[str, ...]] = ()  # attributes of a joint learner that are saved in the team's file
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
        """Override this method to extend the agent after the constructor has built it."""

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
        """Train the agent, and return it.

        - `total_timesteps`: The number of environment steps to train for, summed over all environments. The rollout or
          generation in progress is completed, so training can run slightly longer.
        - `callback`: A callback, a list of callbacks, or a function of `(locals, globals)` to call at every step.
        - `log_interval`: The number of iterations (episodes, for off-policy algorithms) between log outputs. The
          default, -1, selects the interval that SB3 uses for the algorithm. None turns these outputs off.
        - `tb_log_name`: The name of the run in TensorBoard. The default is the name of the class.
        - `reset_num_timesteps`: Whether to restart the step counter from 0. Pass False to continue an earlier run.
        - `progress_bar`: Whether to show a progress bar.
        """
        if (episodes := vars(self).pop("_open_episodes", None)) is not None:
            episodes.close()
        log_name = tb_log_name or type(self).__name__
        self._training(self).run(total_timesteps, callback, log_interval, log_name, reset_num_timesteps, progress_bar)
        return self

    @classmethod
    def from_spaces(
        cls: type[Loaded], policy: str | type, observation_space: Space, action_space: Space, **settings: Any
    ) -> Loaded:
        """Create an agent without an environment, to train with `start_episode` in a loop of your own.

        - `policy`: The policy's name, such as "MlpPolicy", or a policy class.
        - `observation_space`: The Gymnasium space of the observations.
        - `action_space`: The Gymnasium space of the actions.
        - `**settings`: The algorithm's settings.
        """
        return build_from_spaces(cls, policy, observation_space, action_space, settings)

    def start_learning(
        self,
        total_timesteps: int,
        callback: Any = None,
        log_interval: int | None = -1,
        tb_log_name: str | None = None,
        reset_num_timesteps: bool = True,
        progress_bar: bool = False,
    ) -> LearningRun:
        """Set the budget, the callbacks and the logs for a loop that uses `start_episode`, and return the run.

        The arguments are the same as for `learn`. Schedules run over `total_timesteps`.
        """
        options = callback, log_interval, tb_log_name or type(self).__name__, reset_num_timesteps, progress_bar
        with self.policy_runner.engine.lock:
            return self._open_episodes.start_run(total_timesteps, *options)

    def start_episode(self, observation: Any, action_masks: Any = None) -> OpenEpisode:
        """Start an episode that your own code steps, and return it. Any number of episodes may be open at once.

        - `observation`: The first observation.
        - `action_masks`: Booleans that are true for the legal actions.
        """
        with self.policy_runner.engine.lock:
            self._open_episodes.ensure_run()
            return OpenEpisode(self._open_episodes, observation, action_masks)

    @cached_property
    def _open_episodes(self) -> OpenEpisodes:
        return OpenEpisodes(self)

    def train(self, gradient_steps: int | None = None, batch_size: int | None = None) -> None:
        """Perform one update on the experience that has already been collected.

        An off-policy agent samples its replay buffer. An on-policy agent learns from the current rollout, and ignores
        both arguments.

        - `gradient_steps`: The number of gradient steps. The default is 1.
        - `batch_size`: The minibatch size. The default is the agent's `batch_size` setting.
        """
        extension().train(self, gradient_steps, batch_size)

    def pretrain(
        self,
        data: Any,
        n_epochs: int = 10,
        batch_size: int = 64,
        learning_rate: float = 1e-3,
        fill_replay_buffer: bool = True,
        columns: dict[str, Any] | None = None,
    ) -> Self:
        """Train the policy to imitate recorded actions (behaviour cloning), and return the agent.

        A later call of `learn` starts from the pretrained weights.

        - `data`: A dict with the keys `observations` and `actions`, the path of an .npz file with those arrays, a
          table (a CSV file or a DataFrame) or a Minari dataset.
        - `n_epochs`: The number of passes over the data. With 0, the method only fills the replay buffer.
        - `batch_size`: The minibatch size.
        - `learning_rate`: The learning rate of the Adam optimiser.
        - `fill_replay_buffer`: Whether to add the data to an off-policy agent's replay buffer. This happens only if the
          data also has `rewards` and `terminated`.
        - `columns`: For a table, the names of the columns that hold the `observations`, `actions`, `episode` and so on.
        """
        pretraining.pretrain(self, data, columns, n_epochs, batch_size, learning_rate, fill_replay_buffer)
        return self

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[Any, Any]:
        """Return the policy's action for an observation, and the next hidden state of a recurrent policy.

        - `observation`: One observation, or a batch of observations. A batch gives a batch of actions.
        - `state`: For a recurrent policy, the hidden state that the previous call returned, or None in the first call.
        - `episode_start`: For a recurrent policy, whether each observation is the first of an episode. The hidden state
          is reset where this is true.
        - `deterministic`: Whether to return the most likely action instead of sampling one.
        - `action_masks`: Booleans that are true for the legal actions. By default, the observation's `action_mask`
          entry is used, if it has one.
        """
        rng = self.run_state.streams["predict"]
        return self.policy_runner.predict(observation, action_masks, rng, deterministic, state, episode_start)

    def set_random_seed(self, seed: int | None = None) -> None:
        """Seed the agent's own random number generators. The global generators are not changed.

        - `seed`: The new seed, or None for an unpredictable one.
        """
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
        """Save the agent to a zip file. The write is atomic, so a failure never leaves a partial file.

        - `path`: The path to write to, or an open binary file. ".zip" is appended to a path that lacks it.
        - `exclude`: The names of settings and attributes to leave out of the file.
        - `include`: The names of settings and attributes to save even if they are excluded.
        - `include_replay`: Whether to also save the buffers, any offline data and the episodes in progress, so that
          training can resume exactly.
        - `policy_only`: Whether to save only what `predict` needs, without critics, optimisers and other training
          state.
        """
        included = set(include or ())
        with_replay = include_replay or not included.isdisjoint(("replay_buffer", "rollout_buffer"))
        excluded = {*(exclude or ()), *self._excluded_save_params()} - included
        with self.policy_runner.engine.lock:  # another thread may be stepping an episode
            saving.to_file(self, with_replay, policy_only, excluded).write(path)

    def _excluded_save_params(self) -> list[str]:
        """Override this method to list attributes that `save` should leave out."""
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
        """Create an agent from a file that pearl_zoo or SB3 saved.

        - `path`: The path of the file, an open binary file, or an `hf://` address on the Hugging Face Hub.
        - `env`: The environment to continue training on. If it is None, the environment is created from its saved id
          when it is first needed.
        - `device`: The PyTorch device to run on.
        - `custom_objects`: A dict from setting names to values that replace the saved ones. Use it to supply your own
          functions and classes, because a file stores only their names.
        - `print_system_info`: Whether to print the library versions that saved the file, and the current ones.
        - `force_reset`: Pass False if `env` is still in the saved episodes, so that they continue without a reset.
        - `trust_wrappers`: Whether to import the environment wrappers that the file names, and to use the paths in a
          downloaded file. Allow this only for files that you trust.
        - `replay_episodes`: Whether to restore the saved episodes in your own `env` by replaying their seeds and
          actions. Environments that are created from an id are always restored in this way.
        - `**overrides`: Settings that replace the saved ones.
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
        """Return an independent copy without the environments. They are recreated from their id when needed."""
        return Snapshot(self).restore()

    def __reduce__(self) -> tuple[Any, ...]:
        """Support pickling, for multiprocessing and joblib. `save` does not use this: its files contain no pickle."""
        return Snapshot.unpickle, (cloudpickle.dumps(Snapshot(self)), packed_env(self))

    def to_sb3(self, path: Any = None) -> Any:
        """Convert the agent to a Stable-Baselines3 model with the same weights, and return that model.

        - `path`: If given, the SB3 model is also saved there. Normalisation statistics are saved next to it, as a
          `VecNormalize` file.
        """
        return extension().to_sb3(self, path)

    def push_to_hub(self, repo_id: str, private: bool = False, **options: Any) -> str:
        """Upload the agent and a model card to the Hugging Face Hub, and return the address.

        - `repo_id`: The repository, as "user/name".
        - `private`: Whether a new repository is private.
        - `**options`: Further options, which docs/sharing.md lists.
        """
        return upper_layers.publisher()(self, repo_id, private=private, **options)

    @replay.only_with_buffer
    def save_replay_buffer(self, path: Source) -> None:
        """Save the replay buffer to a file of its own.

        - `path`: The path to write to. The file is named `<path>.zip`, or `<path>.replay.zip` if an agent is already
          saved as `<path>.zip`.
        """
        replay.save_buffer(self, path)

    @replay.only_with_buffer
    def load_replay_buffer(self, path: Source, truncate_last_traj: bool = True) -> None:
        """Replace the replay buffer with one that `save_replay_buffer` saved.

        - `path`: The path that was given to `save_replay_buffer`.
        - `truncate_last_traj`: Whether to treat the buffer's unfinished episodes as truncated. Pass False only if the
          environments will continue those episodes.
        """
        replay.load_buffer(self, path, truncate_last_traj)

    def get_parameters(self) -> dict[str, Any]:
        """Return a dict with copies of the policy's state dict (`"policy"`) and any observation statistics
        (`"normalizer"`).
        """
        parts = {"policy": self.policy, "normalizer": self.normalizer}
        copies = {name: copy.deepcopy(state_of(part)) for name, part in parts.items() if part is not None}
        names = extension().weight_names(self, copies["policy"])
        return {**copies, "policy": OrderedDict(zip(names, copies["policy"].values(), strict=True))}

    def set_parameters(self, load_path_or_dict: Any, exact_match: bool = True, device: Any = "auto") -> None:
        """Load weights into this agent. If they do not fit, an error is raised and the agent is unchanged.

        - `load_path_or_dict`: A dict as `get_parameters` returns it, or the path of a model file.
        - `exact_match`: Whether a dict must contain all of the agent's parameters.
        - `device`: Ignored. The weights are copied to the agent's device.
        """
        loading.set_parameters(self, load_path_or_dict, exact_match)

    # Environments

    def get_env(self) -> Any:
        """Return the training environments with the interface of an SB3 `VecEnv`, or None if there are none yet.

        For a `MultiAgent`, the result offers `envs`, `num_envs` and `close`.
        """
        batch = self.env_source.batch
        return batch if batch is None or batch.agents else self._view_env(batch)

    def set_env(self, env: Any, force_reset: bool = True) -> None:
        """Replace the training environment.

        - `env`: The new environment, in any form that the constructor accepts. It must have the same observation and
          action spaces as the old one.
        - `force_reset`: Whether to start new episodes. Pass False if `env` is still in the agent's current episodes.
        """
        collector = self.step_collector
        episodes = None if force_reset else collector.episodes_in_progress()
        self.env_source.connect(env)
        collector.set_episodes(episodes)
        collector.envs_are_mid_episode = not force_reset

    def get_vec_normalize_env(self) -> Any:
        """Return the SB3 `VecNormalize` that wraps the training environments, or None if there is none."""
        normalization = self.env_source.normalization
        return None if normalization is None else normalization.wrapper

    def make_env(self, **env_kwargs: Any) -> Any:
        """Create a new environment with the id, keyword arguments and wrappers that were used in training.

        - `**env_kwargs`: Further keyword arguments for the environment, such as `render_mode`.
        """
        return self.env_source.make_one(**env_kwargs)

    @property
    def env(self) -> Any:
        """The training environments, as `get_env` returns them. Assigning to this attribute calls `set_env`."""
        return self.get_env()

    @env.setter
    def env(self, env: Any) -> None:
        self.set_env(env)

    @property
    def recipe(self) -> Recipe | None:
        """The id, keyword arguments and wrappers of the training environment, or None if it has no id."""
        return self.env_source.recipe

    # Logs

    def set_logger(self, logger: Any) -> None:
        """Use a logger of your own. The `verbose` and `tensorboard_log` settings then no longer choose the outputs.

        - `logger`: A logger from `pearl_zoo.logger.configure`, or an SB3 logger.
        """
        self.run_state.logger, self.run_state.has_users_logger = logger, True

    def dump_logs(self) -> None:
        """Write the episode statistics and all recorded values to the logger's outputs."""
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
        """A dict that says how each compiled function runs, with the reason if it runs in plain (eager) PyTorch."""
        engine = self.policy_runner.engine
        return {**{program.name: program.path for program in engine.programs}, **self.env_source.notes, **engine.notes}


def load(path: Source, env: Any = None, *args: Any, **kwargs: Any) -> Any:
    """Load a saved agent of any algorithm.

    - `path`: The path of the file, an open binary file, or an `hf://` address on the Hugging Face Hub.
    - `env`: The environment to continue training on. It is not needed for `predict`.
    - `*args`, `**kwargs`: The other arguments of `Agent.load`.
    """
    return Agent.load(path, env, *args, **kwargs)

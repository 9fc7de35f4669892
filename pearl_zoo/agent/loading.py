"""What of an agent goes into its model file, and how it comes back."""

import copy
import warnings
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

import gymnasium
import numpy as np
import torch

import pearl_zoo
from pearl_zoo.agent import registry
from pearl_zoo.agent.replay import make_replay_buffer
from pearl_zoo.envs.functions import FunctionEnv
from pearl_zoo.envs.recipe import bare_id
from pearl_zoo.envs.transitions import Stream
from pearl_zoo.errors import DivergedError, PearlError, PearlWarning, UsageError
from pearl_zoo.spaces.structure import Spaces, same_layout, space_from_data, space_to_data
from pearl_zoo.storage import model_file
from pearl_zoo.storage.model_file import ModelFile, Source
from pearl_zoo.storage.state import capture, is_finite, nbytes, restore
from pearl_zoo.storage.values import find_custom, from_data, to_data, to_exact_data
from pearl_zoo.utils.memory import allowance, require_memory

if TYPE_CHECKING:
    from pearl_zoo.agent import Agent

AnyAgent = TypeVar("AnyAgent", bound="Agent")
# What building an agent may ask for beyond its stored weights: a file of the policy alone lacks the critics.
_BASE_ALLOWANCE = 2**29
_ACTOR = "actor."
_MALFORMED = (
    ArithmeticError,
    AssertionError,
    AttributeError,
    LookupError,
    MemoryError,
    RuntimeError,
    TypeError,
    ValueError,
)


class ClassOnly(classmethod):
    """A class method that refuses to be called on an instance, where its result is easily dropped."""

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        if instance is None:
            return super().__get__(instance, owner)

        def refuse(*args: Any, **kwargs: Any) -> None:
            raise UsageError(
                f"`load` makes a new agent and leaves this one as it is. Write `model = {owner.__name__}.load(path)`, "
                "or `model.set_parameters(path)` to put the weights into this one."
            )

        return refuse


@dataclass
class Leftovers:
    """What a file brought, or lacked, that matters only once training goes on."""

    missing: dict[str, Any] = field(default_factory=dict)  # settings known by name only, as they were stored
    unused_state: dict[str, Any] = field(default_factory=dict)  # tiers that need those settings
    is_policy_only: bool = False
    versions: dict[str, str] = field(default_factory=dict)
    source: str = ""  # the file, and the step at which it was saved
    source_timesteps: int = -1
    episodes: Any = None
    replay_on_any_env: bool = False
    env_is_mid_episode: bool = False

    def check_trainable(self) -> None:
        if self.missing:
            names = ", ".join(f"{name} ({find_custom(from_data(data)).name})" for name, data in self.missing.items())  # type: ignore[union-attr]
            raise UsageError(
                f"The model file knows this by name only: {names}. To go on learning, supply it again with "
                f"load(path, custom_objects={{{next(iter(self.missing))!r}: ...}})."
            )
        if self.is_policy_only:
            self.is_policy_only = False
            _warn("The model file held the acting policy alone, so critics, optimisers and search state start afresh.")

    def resume_episodes(self, stream: Stream, from_id: bool) -> bool:
        """Put the stream back into the saved episodes, or say why new ones start."""
        episodes, self.episodes = self.episodes, None
        if episodes is None:
            return False
        replay = from_id or self.replay_on_any_env
        obstacle: str | None = "they are replayed only on environments made from an id, or with replay_episodes=True"
        if replay or self.env_is_mid_episode:
            try:
                obstacle = stream.resume(episodes, replay=replay)
            except _MALFORMED as error:  # from a damaged record, or from an environment that has changed
                obstacle = f"replaying them failed with {error!r:.200}"
        if obstacle is not None:
            _warn(f"The episodes in progress cannot go on: {obstacle}. All else is restored, and new ones start.")
        return obstacle is None


class Filing:
    """The steps of saving and loading that differ for an agent with other agents inside."""

    def weights(self, agent: "Agent") -> dict[str, Any]:
        return capture(agent.policy)

    def complete(self, file: ModelFile, agent: "Agent", include_replay: bool, policy_only: bool) -> None:
        """Add to a file that is about to be written."""

    def settings(self, file: ModelFile, supplied: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the settings to build with, and the stored form of those that are still missing."""
        return usable_settings(from_data(file.manifest["settings"]), supplied, file.name)

    def restore_weights(self, agent: "Agent", file: ModelFile, supplied: dict[str, Any], weights_only: bool) -> None:
        _restore_weights(agent, file.state)

    def copy(self, agent: AnyAgent, own_objects: dict[str, Any]) -> AnyAgent:
        """Return a twin, whose settings are `own_objects` themselves and not what a file makes of them."""
        task = agent._connection.task
        file = copy.deepcopy(to_file(agent, include_replay=True, policy_only=False))
        return from_file(type(agent), file, own_objects, {"function": task and task.function}, trust_wrappers=False)


def _warn(message: str) -> None:
    warnings.warn(message, PearlWarning, stacklevel=4)


def versions() -> dict[str, str]:
    return {module.__name__: str(module.__version__) for module in (pearl_zoo, torch, np, gymnasium)}


def read(source: Source) -> ModelFile:
    if isinstance(source, str) and source.startswith("hf://"):
        from pearl_zoo.storage import hub

        source = hub.download(source)
    return model_file.read(source)


# Saving


def to_file(agent: "Agent", include_replay: bool, policy_only: bool) -> ModelFile:
    weights = agent._filing.weights(agent)
    if not is_finite(weights):
        raise DivergedError("The weights hold NaN or infinity, so nothing was saved. Earlier files are unchanged.")
    streams = capture(agent._streams)
    num_timesteps = agent.num_timesteps
    if agent._hooks.generation_start is not None:  # a generation is played again, not entered halfway
        num_timesteps, streams["algorithm"] = agent._hooks.generation_start

    acting = {name: array for name, array in weights.items() if name.startswith(_ACTOR)}
    state = {"policy": {**acting, "normalizer": capture(agent.normalizer)}}
    if not policy_only and not agent._leftovers.is_policy_only:
        state["training"] = {
            "networks": {name: array for name, array in weights.items() if name not in acting},
            "algorithm": {name: capture(getattr(agent, name)) for name in agent.saved},
            "streams": streams,
            "reward_scaler": capture(agent._reward_scaler),
            "progress": capture(agent._progress),
            "callbacks": agent._hooks.state_dict(),
            "updates": agent._n_updates,
        }
        if include_replay:
            state["replay"] = {
                "algorithm": {name: capture(getattr(agent, name)) for name in agent.saved_with_replay},
                "episodes": agent._episodes_in_progress(),
                "mid_iteration": agent._mid_iteration,
            }
    manifest = {
        "algorithm": agent.algorithm_name,
        "policy": agent.policy_name,
        "settings": {**agent.settings.to_data(), **agent._leftovers.missing},
        "observation_space": space_to_data(agent.observation_space),
        "action_space": space_to_data(agent.action_space),
        "env": _env_to_data(agent),
        "num_timesteps": num_timesteps,
        "total_timesteps": agent._total_timesteps,
        "versions": versions(),
    }
    file = ModelFile(manifest, state)
    agent._filing.complete(file, agent, include_replay, policy_only)
    file.state.update({tier: tree for tier, tree in agent._leftovers.unused_state.items() if tier in state})
    return file


def _env_to_data(agent: "Agent") -> dict[str, Any]:
    connection = agent._connection
    recipe, task = connection.recipe, connection.task
    data: dict[str, Any] = {"id": None, "n_envs": agent.n_envs, "gave_masks": agent._was_masked}
    if recipe is not None:
        data.update(id=bare_id(recipe.id), kwargs=to_exact_data(recipe.kwargs), wrappers=to_exact_data(recipe.wrappers))
        data.update(frame_stack=recipe.frame_stack, from_id=connection.from_id)
    if connection.spaces.state_size is not None:
        data["state_size"] = connection.spaces.state_size
    if task is not None:
        data["function"] = {"minimize": task.minimize, "vectorized": task.vectorized}
    return data


# Loading


def from_file(
    cls: type[AnyAgent],
    file: ModelFile,
    overrides: dict[str, Any],
    custom_objects: dict[str, Any],
    trust_wrappers: bool,
) -> AnyAgent:
    """Rebuild an agent. A fault in what the caller passed is a UsageError, and one in the file a ModelFileError."""
    try:
        cls = _class_for(cls, file)
        supplied = _supplied(dict(file.manifest["settings"]), custom_objects, overrides)
        settings, missing = cls._filing.settings(file, supplied)
    except PearlError:
        raise
    except _MALFORMED as error:
        raise model_file.damaged(file.name, error) from error
    try:
        with allowance(_BASE_ALLOWANCE + 200 * nbytes(file.state)):
            agent = cls._blank(file, _spaces(file.manifest, custom_objects), settings, supplied)
        saved_at, saved_with = int(file.manifest["num_timesteps"]), dict(file.manifest["versions"])
        agent._leftovers = Leftovers(missing, versions=saved_with, source=file.name, source_timesteps=saved_at)
        _restore_env(agent, file.manifest["env"], supplied, trust_wrappers)
        # The objects that the training state belongs in were not built if a fixed setting is missing.
        restore_state(agent, file, supplied, weights_only=any(map(agent.settings.is_fixed, missing)))
    except _MALFORMED as error:
        changed = [name for name in supplied if (name, str(supplied[name])) != ("device", "auto")]
        if not changed:
            raise model_file.damaged(file.name, error) from error
        cause = " ".join(str(error).split())
        raise UsageError(f"{file.name} cannot be loaded with the given {', '.join(changed)}: {cause:.600}") from error
    if "seed" in supplied:
        agent.set_random_seed(agent.settings.seed)
    return agent


def _class_for(cls: Any, file: ModelFile) -> Any:
    name = file.manifest["algorithm"]
    if name is None:
        raise UsageError(f"{file.name} holds a replay buffer, not an agent. Use model.load_replay_buffer.")
    if name == cls.algorithm_name:
        return cls
    found = pearl_zoo.MultiAgent if name == "multiagent" else registered_class(name, file, "call `load` on its class")
    if not issubclass(found, cls):
        raise UsageError(
            f"{file.name} holds a {found.__name__} agent, not a {cls.__name__} one. Use {found.__name__}.load, or "
            "pearl_zoo.load for any algorithm."
        )
    return found


def registered_class(name: str, file: ModelFile, way_out: str) -> Any:
    try:
        return registry.algorithm_class(name)
    except UsageError:
        raise UsageError(
            f"{file.name} holds an agent of the algorithm {name!r:.80}, which is not registered. Import the module "
            f"that registers it (--gym-packages on the command line), or {way_out}."
        ) from None


def _supplied(stored: dict[str, Any], custom_objects: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    """Merge what the caller passed. A key of policy_kwargs, such as "encoder", may stand on its own."""
    supplied = {name: value for name, value in custom_objects.items() if name != "function"}
    if "lr_schedule" in supplied:  # SB3's name for the schedule in use
        supplied["learning_rate"] = supplied.pop("lr_schedule")
    policy_kwargs = from_data(stored.get("policy_kwargs")) or {}
    inner = {name: supplied.pop(name) for name in list(supplied) if name in policy_kwargs and name not in stored}
    if inner:
        supplied["policy_kwargs"] = {**policy_kwargs, **supplied.get("policy_kwargs", {}), **inner}
    return {**supplied, **overrides}


def usable_settings(
    stored: dict[str, Any], supplied: dict[str, Any], file_name: str
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Set aside the settings that are known by name only, and refuse if the networks depend on one."""
    # A file does not choose where logs are written.
    settings = {name: value for name, value in stored.items() if name != "tensorboard_log"} | supplied
    missing = {}
    for name, value in list(settings.items()):
        if name in ("env_kwargs", "env_wrapper") or find_custom(value) is None:
            continue  # the recipe objects to these, if it is used
        missing[name] = to_data(settings.pop(name))
        if name == "policy_kwargs":
            settings[name] = {key: part for key, part in value.items() if not key.startswith("optimizer_")}
            for key, part in settings[name].items():
                custom = find_custom(part)
                if custom is not None:
                    raise UsageError(
                        f"The networks in {file_name} use {custom.name}, which the file knows by name only. Supply "
                        f"it with load(path, custom_objects={{{key!r}: ...}})."
                    )
    return settings, missing


def _spaces(manifest: dict[str, Any], custom_objects: dict[str, Any]) -> Spaces:
    env, action_space = manifest["env"], _space(manifest["action_space"])
    task = FunctionEnv(custom_objects.get("function"), action_space, **env["function"]) if "function" in env else None
    if not 1 <= env["n_envs"] <= 2**20:
        raise ValueError(f"it claims {env['n_envs']} environments")
    observation_space = _space(manifest["observation_space"])
    return Spaces(observation_space, action_space, int(env["n_envs"]), env.get("state_size"), task)


def _space(data: dict[str, Any]) -> gymnasium.Space:
    _require_room_for(data)
    return space_from_data(data)


def _require_room_for(space: dict[str, Any]) -> None:
    for child in space.get("spaces", ()):
        _require_room_for(child[1] if space["type"] == "Dict" else child)
    sides = np.array([space.get("shape", space.get("n", 1))], float)
    size = np.abs(sides).prod() + np.abs(np.array(space.get("nvec", 0), float)).sum()
    require_memory(int(64 * size), f"A {space['type']} space", "Use a machine with more memory.")


def _restore_env(agent: "Agent", env: dict[str, Any], supplied: dict[str, Any], trust_wrappers: bool) -> None:
    connection, settings = agent._connection, agent.settings
    agent._was_masked = bool(env["gave_masks"])
    connection.trusts_wrappers = trust_wrappers or "env_wrapper" in supplied
    if env["id"] is not None:
        kwargs = settings.env_kwargs if "env_kwargs" in supplied else from_data(env["kwargs"])
        wrappers = settings.env_wrapper if "env_wrapper" in supplied else from_data(env["wrappers"])
        checked = settings.parse({"env_kwargs": kwargs, "env_wrapper": wrappers, "frame_stack": env["frame_stack"]})
        connection.recipe = connection.recipe_class(
            bare_id(env["id"]),
            checked.env_kwargs or {},
            checked.env_wrapper or [],
            checked.frame_stack,
            connection.trusts_wrappers,
        )
        connection.from_id = bool(env["from_id"])


def restore_state(agent: "Agent", file: ModelFile, supplied: dict[str, Any], *, weights_only: bool) -> None:
    state, leftovers = file.state, agent._leftovers
    agent.num_timesteps = int(file.manifest["num_timesteps"])
    agent._total_timesteps = int(file.manifest["total_timesteps"])
    agent._filing.restore_weights(agent, file, supplied, weights_only)
    leftovers.is_policy_only = "training" not in state
    if weights_only:  # the rest is kept, so that saving again loses nothing
        leftovers.unused_state = {tier: tree for tier, tree in state.items() if tier != "policy"}
        return
    if "training" in state:
        training = state["training"]
        _restore_attributes(agent, agent.saved, training["algorithm"])
        for name, stream in agent._streams.items():
            restore(stream, training["streams"][name])
        if agent._reward_scaler is not None and training["reward_scaler"] is not None:
            restore(agent._reward_scaler, training["reward_scaler"])
        restore(agent._progress, training["progress"])
        agent._hooks.load_state_dict(training["callbacks"])
        agent._n_updates = int(training["updates"])
    if "replay" in state:
        _restore_attributes(agent, agent.saved_with_replay, state["replay"]["algorithm"])
        leftovers.episodes, agent._mid_iteration = state["replay"]["episodes"], bool(state["replay"]["mid_iteration"])


def _restore_weights(agent: "Agent", state: dict[str, Any]) -> None:
    acting = dict(state["policy"])
    statistics = acting.pop("normalizer")
    if (statistics is None) != (agent.normalizer is None):
        raise ValueError(f"the weights were trained with normalize_observations={statistics is not None}")
    if not is_finite(state["policy"]):
        raise ValueError("the weights hold NaN or infinity")
    restore(agent.normalizer, statistics)
    if "training" in state:
        restore(agent.policy, {**acting, **state["training"]["networks"]})
    else:
        restore(agent.policy.actor, {name.removeprefix(_ACTOR): array for name, array in acting.items()})
        agent.policy.sync_targets()


def _restore_attributes(agent: "Agent", names: tuple[str, ...], stored: dict[str, Any]) -> None:
    for name in names:
        setattr(agent, name, restore(getattr(agent, name), stored[name]))


def set_parameters(agent: "Agent", source: Any, exact_match: bool) -> None:
    backup = agent.get_parameters()
    try:
        if not isinstance(source, dict):
            return _restore_weights(agent, read(source).state)
        if source.keys() - backup.keys() or (exact_match and source.keys() != backup.keys()):
            raise ValueError(f"it has {sorted(source)}, and the agent {sorted(backup)}")
        agent.policy.load_state_dict(source.get("policy", {}), strict=exact_match)
        if "normalizer" in source:
            restore(agent.normalizer, source["normalizer"])
    except PearlError:
        raise
    except _MALFORMED as error:
        set_parameters(agent, backup, exact_match=True)
        cause = " ".join(str(error).split())
        raise UsageError(f"These parameters do not fit, and the agent is unchanged: {cause:.600}") from error
    return None


def save_replay_buffer(agent: "Agent", path: Source) -> None:
    manifest = {"algorithm": None, "observation_space": space_to_data(agent.observation_space), "versions": versions()}
    ModelFile(manifest, {"replay": {"algorithm": {"replay_buffer": capture(_replay_buffer(agent))}}}).write(path)


def load_replay_buffer(agent: "Agent", path: Source, end_episodes: bool) -> None:
    _replay_buffer(agent)
    file, buffer = read(path), make_replay_buffer(agent)
    try:
        if not same_layout(_space(file.manifest["observation_space"]), agent.observation_space):
            raise ValueError("its observations are those of another space")
        restore(buffer, file.state["replay"]["algorithm"]["replay_buffer"])
    except _MALFORMED as error:
        raise UsageError(
            f"{file.name} holds no replay buffer that fits, and the agent's is unchanged: {error}"
        ) from error
    if end_episodes:
        buffer.end_episodes()
    agent.replay_buffer = buffer


def _replay_buffer(agent: "Agent") -> Any:
    if "replay_buffer" not in agent.saved_with_replay:
        raise UsageError(f"{type(agent).__name__} has no replay buffer. save(include_replay=True) keeps all it has.")
    return agent.replay_buffer


def duplicate(agent: AnyAgent) -> AnyAgent:
    own_objects = {name: value for name, value in agent.settings if name not in agent._leftovers.missing}
    del own_objects["seed"]  # giving one would restart the streams
    twin = agent._filing.copy(agent, own_objects)
    twin._connection.recipe, twin._connection.trusts_wrappers = agent.recipe, agent._connection.trusts_wrappers
    return twin

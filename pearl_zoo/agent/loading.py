"""Rebuilds an agent from a model file."""

from collections.abc import Callable, Iterable
from typing import Any

import gymnasium
import numpy as np
from torch import nn

from pearl_zoo.agent import attributes, registry, saving
from pearl_zoo.agent.extension import extension
from pearl_zoo.agent.extra_loss import IN_THE_POLICY
from pearl_zoo.agent.learner import Learner
from pearl_zoo.agent.resume_state import ResumeState
from pearl_zoo.agent.saving import ATTRIBUTES, VEC_NORMALIZE, WRAPPERS, to_file
from pearl_zoo.envs import vec_normalize
from pearl_zoo.envs.functions import FunctionEnv
from pearl_zoo.envs.recipe import bare_id
from pearl_zoo.errors import MALFORMED, ParameterError, PearlError, SB3FileError, UsageError, blaming, warn
from pearl_zoo.spaces.sets import PADDING_KEYS, Padding
from pearl_zoo.spaces.structure import Spaces, space_from_data
from pearl_zoo.storage import model_file
from pearl_zoo.storage.model_file import ModelFile, Source
from pearl_zoo.storage.private_text import confine, is_withheld
from pearl_zoo.storage.state import diverged_weight, is_finite, load_weights, nbytes, restore
from pearl_zoo.storage.values import find_custom, from_data, to_data
from pearl_zoo.utils import upper_layers
from pearl_zoo.utils.memory import allowance, require_memory

# The memory that building an agent may use beyond its stored weights, since a policy-only file lacks the critics.
_BASE_ALLOWANCE = 2**29

# Makes the agent that a loader's file describes, without its state, from its spaces and settings.
Build = Callable[["Loader", Spaces, dict[str, Any]], Learner]


class ClassOnly(classmethod):
    """A class method that raises an error when called on an instance, where its result is easily discarded."""

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        if instance is None:
            return super().__get__(instance, owner)

        def refuse(*args: Any, **kwargs: Any) -> None:
            raise UsageError(
                "`load` returns a new agent and does not change this one. Write `model = "
                f"{owner.__name__}.load(path)`, or use `model.set_parameters(path)` to load the weights into this "
                "agent."
            )

        return refuse


def read(source: Source | ModelFile) -> ModelFile:
    if isinstance(source, str) and source.startswith("hf://"):
        from pearl_zoo.storage import hub  # its client takes a while to import

        source = hub.download(source)
    return source if isinstance(source, ModelFile) else model_file.read(source)


def class_for(cls: Any, file: ModelFile) -> Any:
    """Return the class of the agent in a file, which must be `cls` or a subclass."""
    with blaming(model_file.damaged, file.name):
        name = file.manifest["algorithm"]
    if name is None:
        raise UsageError(f"{file.name} holds a replay buffer, not an agent. Use model.load_replay_buffer.")
    if name == cls.algorithm_name:
        return cls
    found = (
        upper_layers.team_class() if name == "multiagent" else registered_class(name, file, "call `load` on its class")
    )
    if not issubclass(found, cls):
        raise UsageError(
            f"{file.name} holds a {found.__name__} agent, not a {cls.__name__} one. Use {found.__name__}.load, or "
            "pearl_zoo.load for any algorithm."
        )
    return found


def registered_class(name: str, file: ModelFile, remedy: str) -> Any:
    try:
        return registry.algorithm_class(name)
    except UsageError:
        raise UsageError(
            f"{file.name} holds an agent of the algorithm {name!r:.80}, which is not registered. Import the module "
            f"that registers it (--gym-packages on the command line), or {remedy}."
        ) from None


class Loader:
    """Rebuilds an agent. A fault in what the caller passed is a UsageError, and one in the file a ModelFileError."""

    def __init__(
        self, file: ModelFile, overrides: dict[str, Any], custom_objects: dict[str, Any], trust_wrappers: bool = False
    ) -> None:
        self.file, self._custom_objects, self._trust_wrappers = file, custom_objects, trust_wrappers
        with blaming(model_file.damaged, file.name):
            if file.is_unzipped and not trust_wrappers:
                confine(file.manifest)
            self._stored = stored = from_data(dict(file.manifest["settings"]))
            stored["policy_kwargs"] = extension().resolve_classes(stored.get("policy_kwargs"))
            self.supplied = _supplied(stored, custom_objects, overrides)
            keywords = from_data(file.manifest["env"].get("kwargs")) or {}
            # they replace the withheld values
            if self.supplied.get("env_kwargs") and any(map(is_withheld, keywords.values())):
                self.supplied["env_kwargs"] = {**keywords, **self.supplied["env_kwargs"]}
            own = dict(file.state["policy"].get(ATTRIBUTES, {}))
            self.attributes = attributes.without_omitted(own, self.supplied, file.name)

    def load(self, build: Build) -> Any:
        file, supplied = self.file, self.supplied
        with blaming(model_file.damaged, file.name):
            settings, missing = self._settings()
        # Only the caller may name data. It is read last, because it replaces the file's and may be much larger.
        if settings.get("offline_data") is not None:
            settings["offline_data"] = True
        # Their other settings are those of that class. In a user's algorithm the name may mean something else.
        if "model_class" in missing and file.manifest["algorithm"] in ("her", "pbt"):
            remedy = "Pass it to `load` as custom_objects={'model_class': ...}."
            raise UsageError(
                f"The model_class of {file.name} is a custom class, and the file stores only its name. {remedy}"
            )
        try:
            with allowance(_BASE_ALLOWANCE + 200 * nbytes(file.state)):
                agent = build(self, _spaces(file.manifest, self._custom_objects), settings)
            saved_at, saved_with = int(file.manifest["num_timesteps"]), dict(file.manifest["versions"])
            agent.resume_state = ResumeState(file.name, saved_at, saved_with, missing=missing)
            self._restore_recipe(agent)
            # The objects that the training state belongs in were not built if a fixed setting is missing.
            self.restore(agent, weights_only=any(map(agent.settings.is_fixed, missing)))
        except MALFORMED as error:
            changed = ", ".join(name for name in supplied if (name, str(supplied[name])) != ("device", "auto"))
            if not changed:
                raise model_file.damaged(file.name, error) from error
            cause = " ".join(str(error).split())
            raise UsageError(f"{file.name} cannot be loaded with the given {changed}: {cause:.600}") from error
        if agent.offline_source is not None and supplied.get("offline_data", True) is not True:
            agent.offline_source.read(supplied["offline_data"], supplied.get("columns"))
        if "seed" in supplied:
            agent.set_random_seed(agent.settings.seed)
        return agent

    @classmethod
    def own_objects(cls, agent: Learner) -> dict[str, Any]:
        """Return a live agent's settings for its copy, which need not go through a file."""
        left_out = {"seed", *agent.resume_state.missing}  # a seed would restart the streams
        return {name: value for name, value in agent.settings if name not in left_out}

    def restore(self, agent: Learner, *, weights_only: bool) -> None:
        """Put the file's state into an agent that was built like the one in it."""
        manifest, state, run = self.file.manifest, self.file.state, agent.run_state
        run.num_timesteps, run.total_timesteps = int(manifest["num_timesteps"]), int(manifest["total_timesteps"])
        agent.policy_runner.was_masked = bool(manifest["env"]["gave_masks"])
        self._restore_weights(agent, weights_only)
        agent.env_source.wrapper_state = dict(state["policy"].get(WRAPPERS, {}))
        attributes.restore(agent, self.attributes)
        agent.resume_state.is_policy_only = "training" not in state
        if weights_only:  # the rest is kept, so that saving again loses nothing
            agent.resume_state.unused_state = {tier: tree for tier, tree in state.items() if tier != "policy"}
            return
        if "training" in state:
            training = state["training"]
            _restore_attributes(agent, agent.saved, training["algorithm"])
            run.load_state_dict(training)
            _restore_parts(saving.training_parts(agent), training)
        if "replay" in state and self._keeps_padding(agent):
            _restore_attributes(agent, agent.saved_with_replay, state["replay"]["algorithm"])
            agent.step_collector.set_episodes(state["replay"]["episodes"])
            _restore_parts(saving.replay_parts(agent), state["replay"])
            run.phase.mid_rollout = bool(state["replay"]["mid_iteration"])

    def _keeps_padding(self, agent: Learner) -> bool:
        """Whether the stored observations fit the agent. If they do not, it warns."""
        if "policy_kwargs" not in self.supplied:
            return True
        if Padding.of(self._stored["policy_kwargs"], _spaces(self.file.manifest, {})) == agent.env_source.padding:
            return True
        warn(
            f"The buffer and the episodes in {self.file.name} have other limits on their sets, and are not loaded. To "
            "resume exactly, keep max_items and max_edges."
        )
        return False

    def _settings(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the settings to build with, and the stored form of those that are still missing."""
        return usable_settings(self._stored, self.supplied, self.file.name)

    def _restore_weights(self, agent: Learner, weights_only: bool) -> None:
        restore_weights(agent, self.file.state)

    def _restore_recipe(self, agent: Learner) -> None:
        env, envs, settings = self.file.manifest["env"], agent.env_source, agent.settings
        envs.trusts_wrappers = self._trust_wrappers or "env_wrapper" in self.supplied
        if env["id"] is not None:
            kwargs = settings.env_kwargs if "env_kwargs" in self.supplied else from_data(env["kwargs"])
            wrappers = settings.env_wrapper if "env_wrapper" in self.supplied else from_data(env["wrappers"])
            checked = settings.parse({"env_kwargs": kwargs, "env_wrapper": wrappers, "frame_stack": env["frame_stack"]})
            envs.recipe, envs.from_id = envs.recipe_from(bare_id(env["id"]), checked), bool(env["from_id"])


def applicable_objects(custom_objects: dict[str, Any], file: ModelFile, settings: Iterable[str]) -> dict[str, Any]:
    with blaming(model_file.damaged, file.name):
        stored = file.manifest["settings"]
        known = {*settings, *stored, *(stored.get("policy_kwargs") or ()), *PADDING_KEYS, "function", "algorithm"}
    return extension().custom_objects(custom_objects, known)


def _supplied(stored: dict[str, Any], custom_objects: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    """Merge what the caller passed. A key of policy_kwargs, such as "encoder", may stand on its own."""
    supplied = {name: value for name, value in custom_objects.items() if name != "function"}
    policy_kwargs = stored["policy_kwargs"] or {}
    inner = {name: supplied.pop(name) for name in list(supplied) if name in policy_kwargs and name not in stored}
    if inner:
        supplied["policy_kwargs"] = {**policy_kwargs, **supplied.get("policy_kwargs", {}), **inner}
    supplied |= overrides
    if limits := {name: supplied.pop(name) for name in PADDING_KEYS if name in supplied and name not in stored}:
        supplied["policy_kwargs"] = {**(supplied.get("policy_kwargs") or policy_kwargs), **limits}
    return supplied


def usable_settings(
    stored: dict[str, Any], supplied: dict[str, Any], file_name: str
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Split off the settings whose function or class is missing. Raise an error if the networks need one of them."""
    # A file does not choose where logs are written.
    settings = {name: value for name, value in stored.items() if name != "tensorboard_log"} | supplied
    missing = {}
    for name, value in list(settings.items()):
        if name in ("env_kwargs", "env_wrapper") or find_custom(value) is None:
            continue  # the recipe reports a missing one when it is used
        missing[name] = to_data(settings.pop(name))
        if name == "policy_kwargs":
            settings[name] = {key: part for key, part in value.items() if not key.startswith("optimizer_")}
            for key, part in settings[name].items():
                custom = find_custom(part)
                if custom is not None:
                    raise UsageError(
                        f"The networks in {file_name} use {custom.name}, but the file stores only its name. Supply it "
                        f"with load(path, custom_objects={{{key!r}: ...}}), or on the command line name its package "
                        "with --gym-packages."
                    )
    return settings, missing


def _spaces(manifest: dict[str, Any], custom_objects: dict[str, Any]) -> Spaces:
    env, action_space = manifest["env"], stored_space(manifest["action_space"])
    task = FunctionEnv(custom_objects.get("function"), action_space, **env["function"]) if "function" in env else None
    if not 1 <= env["n_envs"] <= 2**20:
        raise ValueError(f"it claims {env['n_envs']} environments")
    observation_space = stored_space(manifest["observation_space"])
    return Spaces(observation_space, action_space, int(env["n_envs"]), env.get("state_size"), task)


def stored_space(data: dict[str, Any]) -> gymnasium.Space:
    _require_room_for(data)
    return space_from_data(data)


def _require_room_for(space: dict[str, Any]) -> None:
    for child in space.get("spaces", ()):
        _require_room_for(child[1] if space["type"] == "Dict" else child)
    sides = np.array([space.get("shape", space.get("n", 1))], float)
    size = np.abs(sides).prod() + np.abs(np.array(space.get("nvec", 0), float)).sum()
    require_memory(int(64 * size), f"A {space['type']} space", "Use a machine with more memory.")


def restore_weights(agent: Learner, state: dict[str, Any]) -> None:
    acting = {name: part for name, part in state["policy"].items() if name not in (WRAPPERS, ATTRIBUTES)}
    statistics, outer = acting.pop("normalizer"), acting.pop(VEC_NORMALIZE, None)
    if statistics is None and agent.normalizer is not None and outer is not None:  # it takes over the wrapper's work
        vec_normalize.adopt(agent.normalizer, outer, agent.observation_codec)
        statistics, outer = agent.normalizer.state_dict(), None
    agent.env_source.earlier_statistics = outer
    if (statistics is None) != (agent.normalizer is None):
        raise ValueError(f"the weights were trained with normalize_observations={statistics is not None}")
    if not is_finite([statistics, outer]):
        raise ValueError("the normaliser's statistics contain NaN or infinity")
    restore(agent.normalizer, statistics)
    if "training" in state:
        others = state["training"]["networks"]
        if agent.cost_lagrangian is not None and "lagrangian" not in state["training"]:
            raise ValueError(
                "it was trained without a limit, so it has no cost critic. Build a new agent with the limit, and call "
                "its set_parameters(old.get_parameters(), exact_match=False)."
            )
        if "extra_loss" in agent.resume_state.missing:  # its weights wait in the file until it is given again
            others = {name: array for name, array in others.items() if not name.startswith(f"{IN_THE_POLICY}.")}
        restore(agent.policy, {**acting, **others})
    else:
        restore(nn.ModuleDict({name: getattr(agent.policy, name) for name in agent.networks_for_acting}), acting)
        agent.policy.sync_targets()
    if diverged_weight(agent.policy.actor):
        raise ValueError("the weights contain NaN or infinity")


def _restore_attributes(agent: Learner, names: tuple[str, ...], stored: dict[str, Any]) -> None:
    for name in names:
        setattr(agent, name, restore(getattr(agent, name), stored[name]))


def _restore_parts(parts: dict[str, Any], stored: dict[str, Any]) -> None:
    """Restore each part. A part that is not in the file, because `load` enabled it, keeps its initial state."""
    for name, part in parts.items():
        if stored.get(name) is not None:
            part.load_state_dict(stored[name])


def set_parameters(agent: Learner, source: Any, exact_match: bool) -> None:
    backup = agent.get_parameters()
    try:
        if not isinstance(source, dict):
            return restore_weights(agent, _state_in(source))
        if source.keys() - backup.keys() or (exact_match and source.keys() != backup.keys()):
            raise ValueError(f"they have the keys {sorted(source)}, but the agent has {sorted(backup)}")
        load_weights(agent.policy, source.get("policy", {}), strict=exact_match)
        if "normalizer" in source:
            restore(agent.normalizer, source["normalizer"])
    except PearlError:
        raise
    except MALFORMED as error:
        set_parameters(agent, backup, exact_match=True)
        cause = " ".join(str(error).split())
        raise ParameterError(f"These parameters do not fit, and the agent is unchanged: {cause:.600}") from error
    return None


def _state_in(source: Source) -> dict[str, Any]:
    try:
        return read(source).state
    except SB3FileError:
        agent = extension().load_foreign(None, source, None, {}, {})
        return to_file(agent, include_replay=False, policy_only=False).state

"""Implements the core's one hook. `pearl_zoo.agent.extension.Extension` says when each method is called."""

import difflib
import inspect
from collections.abc import Callable, Collection
from functools import lru_cache, partial
from typing import Any

from torch import Tensor

from pearl_zoo.agent.extension import Extension
from pearl_zoo.agent.learner import Learner
from pearl_zoo.callbacks.base import CallbackList
from pearl_zoo.envs.batch import BatchView, EnvBatch
from pearl_zoo.errors import UsageError, warn
from pearl_zoo.models.builder import NetworkBuilder
from pearl_zoo.sb3 import agents, base_classes, policy_classes, setting_values, updates
from pearl_zoo.sb3.callbacks import SB3Callbacks
from pearl_zoo.sb3.counterparts import family_of
from pearl_zoo.sb3.files import convert, handover, policy_file
from pearl_zoo.sb3.logs import record_sb3_names
from pearl_zoo.sb3.names import with_aliases
from pearl_zoo.sb3.vec_env import VecEnvView

# SB3's methods that we never call, and what to override in their place.
_NOT_CALLED = {
    "collect_rollouts": "iterate",
    "_sample_action": "explore",
    "_store_transition": "observe",
    "_on_step": "observe",
    "_setup_learn": "learn",
    "_dump_logs": "dump_logs",
    "_update_info_buffer": "observe",
}


class SB3Extension(Extension):
    constructor_arguments = staticmethod(policy_classes.with_policy_class)
    policy_name = staticmethod(policy_classes.policy_name)
    setting_value = staticmethod(setting_values.setting_value)
    as_explorer = staticmethod(setting_values.as_explorer)
    resolve_classes = staticmethod(policy_classes.resolve_classes)
    on_dump_logs = staticmethod(record_sb3_names)
    load_foreign = staticmethod(convert.load)
    load_network = staticmethod(policy_file.load)
    train = staticmethod(updates.train)
    to_sb3 = staticmethod(handover.to_sb3)

    def policy_class_builder(self, policy_kwargs: dict[str, Any]) -> Callable[..., NetworkBuilder]:
        return partial(policy_classes.PolicyClassBuilder, policy_kwargs)

    def on_built(self, agent: Learner) -> None:
        agents.link_parts(agent)
        base_classes.register_classes()
        for name, ours in _NOT_CALLED.items():
            if inspect.isroutine(getattr(type(agent), name, None)) and family_of(agent):
                message = (
                    f"{type(agent).__name__}.{name} is never called, because it belongs to SB3's own training loop"
                )
                warn(f"{message}. Override `{ours}` instead.")

    def on_learn(self, agent: Learner, callbacks: list[Any]) -> CallbackList:
        base_classes.register_classes()
        base_classes.mark_tensorboard_output(agent.logger)
        for learner in (agent, *(member.agent for member in agent.team_members)):
            updates.route_updates_to_train(learner)
        return SB3Callbacks(callbacks)

    def on_extra_loss(self, *features: Tensor | None) -> None:
        """Mark these rows as normalised already, so that SB3's methods take them as they are."""
        for tensor in features:
            if tensor is not None:
                tensor.holds_features = True  # type: ignore[attr-defined]

    def custom_objects(self, given: dict[str, Any], known: Collection[str]) -> dict[str, Any]:
        """Scripts for SB3 pass one dict to every algorithm, so a name that does not apply here is no mistake."""
        known = {*known, "lr_schedule"} if "learning_rate" in known else known
        for name in given.keys() - known:
            for meant in difflib.get_close_matches(str(name), known, n=1, cutoff=0.9):
                raise UsageError(f"There is no setting {name!r} for custom_objects to replace. Did you mean {meant!r}?")
        objects = {name: value for name, value in given.items() if name in known}
        if "lr_schedule" in objects:  # SB3's name for the schedule in use
            objects["learning_rate"] = objects.pop("lr_schedule")
        return objects

    def env_viewer(self, seed: int | None) -> Callable[[EnvBatch], BatchView]:
        return lru_cache(maxsize=1)(partial(VecEnvView, seed=seed))

    def weight_names(self, agent: Learner, names: Collection[str]) -> list[str]:
        return with_aliases(names, family_of(agent), agent.observation_codec)

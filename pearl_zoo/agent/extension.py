"""The one hook through which the agent core calls a layer above it.

`pearl_zoo.sb3` implements it, in order to run scripts that were written for Stable-Baselines3 and to open their files.
"""

from collections.abc import Callable, Collection
from typing import Any, Protocol

from torch import Tensor

from pearl_zoo.agent.learner import Learner
from pearl_zoo.callbacks.base import CallbackList
from pearl_zoo.envs.batch import BatchView, EnvBatch
from pearl_zoo.models.builder import NetworkBuilder
from pearl_zoo.storage.model_file import Source
from pearl_zoo.utils import upper_layers


class Extension(Protocol):
    # Building

    def policy_name(self, policy: Any) -> Any:
        """Return the name that a stock policy class stands for. Any other value is returned unchanged."""

    def constructor_arguments(self, kind: type, policy: Any, keywords: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        """Return the policy's name and the settings that the arguments of a constructor stand for."""

    def setting_value(self, value: Any) -> Any:
        """Return our counterpart of another library's buffer class or action noise. Other values are unchanged."""

    def as_explorer(self, value: Any) -> Any:
        """Adapt a user's subclass of another library's action noise. Any other explorer is returned unchanged."""

    def policy_class_builder(self, policy_kwargs: dict[str, Any]) -> Callable[..., NetworkBuilder]:
        """Return what replaces `NetworkBuilder` when `policy_kwargs` has a `policy_class`."""

    def on_built(self, agent: Learner) -> None:
        """The constructor has built the agent's networks and buffers."""

    # Learning

    def on_learn(self, agent: Learner, callbacks: list[Any]) -> CallbackList:
        """A call of `learn` starts. Return the one callback that runs all of these."""

    def on_dump_logs(self, agent: Learner) -> None:
        """The recorded values are about to be written."""

    def on_extra_loss(self, *features: Tensor | None) -> None:
        """The user's `extra_loss` is about to get these normalised observations."""

    # Files

    def custom_objects(self, given: dict[str, Any], known: Collection[str]) -> dict[str, Any]:
        """Return those of `load`'s `custom_objects` that apply to a file, under the names that it knows."""

    def resolve_classes(self, policy_kwargs: dict[str, Any] | None) -> dict[str, Any] | None:
        """Replace the class names in a file's `policy_kwargs` by those classes that the program has defined."""

    def load_foreign(
        self,
        kind: type | None,
        path: Source,
        env: Any,
        custom_objects: dict[str, Any],
        overrides: dict[str, Any],
        trust_wrappers: bool = False,
    ) -> Any:
        """Open a file that another library wrote."""

    def load_network(self, path: Any, device: Any) -> Any:
        """Open a file that a policy's `save` wrote."""

    # Methods of `Agent` that the extension implements

    def env_viewer(self, seed: int | None) -> Callable[[EnvBatch], BatchView]:
        """Return a function that gives what `get_env` returns: the same object for as long as the batch is the same."""

    def weight_names(self, agent: Learner, names: Collection[str]) -> list[str]:
        """Return the names of the policy's weights as `get_parameters` gives them."""

    def train(self, agent: Learner, gradient_steps: int | None, batch_size: int | None) -> None: ...

    def to_sb3(self, agent: Learner, path: Any) -> Any: ...


extension: Callable[[], Extension] = upper_layers.extension

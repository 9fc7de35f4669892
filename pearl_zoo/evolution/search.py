"""The two other ways to begin a search: on a black-box function, and from a trained agent."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from gymnasium import Space

from pearl_zoo.agent.devices import resolved_for
from pearl_zoo.envs.functions import FunctionEnv, real_genes
from pearl_zoo.errors import UsageError
from pearl_zoo.models.actors import Actor
from pearl_zoo.settings.policy_options import PolicyOptions
from pearl_zoo.storage.state import capture, restore

if TYPE_CHECKING:
    from pearl_zoo.agent import Agent

Search = TypeVar("Search", bound="Agent")
_RECIPE_SETTINGS = ("env_kwargs", "env_wrapper", "frame_stack")


def from_function(
    cls: type[Search],
    f: Callable[[np.ndarray], Any] | None,
    x0: Any = None,
    *,
    space: Space | None = None,
    bounds: tuple[Any, Any] | None = None,
    minimize: bool = False,
    vectorized: bool = False,
    **settings: Any,
) -> Search:
    """Search for the best argument of `f`, starting from `x0`, or anywhere in `space`.

    `f` gets one candidate, or with `vectorized` all of them, and may be None for `ask` and `tell`. `bounds` is
    `(low, high)`, each a number or an array. One evaluation is one timestep.
    """
    if space is not None and bounds is not None:
        raise UsageError("Give `space` or `bounds`, not both: a space has its own bounds.")
    if space is None:
        if x0 is None and bounds is None:
            raise UsageError("Say where to search: give a starting point `x0`, `bounds`, or a `space` of genes.")
        space = real_genes(x0, bounds)
    return cls("MlpPolicy", FunctionEnv(f, space, x0, minimize=minimize, vectorized=vectorized), **settings)


def from_agent(cls: type[Search], agent: "Agent", env: Any = None, **settings: Any) -> Search:
    """Go on by evolution from a trained agent: the search starts at its deterministic policy and normaliser.

    Without `env` it uses the environment that the agent was trained on.
    """
    source = getattr(getattr(agent, "policy", None), "actor", None)
    if not isinstance(source, Actor) or agent._connection.task is not None:
        raise UsageError(
            f"from_agent needs an agent with one policy network for an environment, which this {type(agent).__name__} "
            "is not. Open a file with pearl_zoo.load or pearl_zoo.from_sb3; on a function, give from_function an x0."
        )
    if env is None and agent.recipe is None:
        raise UsageError("The agent's environment has no id, so it cannot be rebuilt. Pass it as `env`.")
    shape = {key: value for key, value in agent.networks.options if key in PolicyOptions.common and value is not None}
    shape.update(net_arch=agent.networks.widths("pi"), squash_output=agent.action_codec.squashed)
    inherited = {
        "policy_kwargs": {**shape, "clip_mean": getattr(source, "clip_mean", 0.0)},
        "normalize_observations": agent.normalizer is not None,
    }
    clash = inherited.keys() & settings.keys()
    if clash:
        raise UsageError(f"{clash.pop()} comes from the trained agent. Leave it out.")
    for name in (*_RECIPE_SETTINGS, "action_masking"):
        inherited[name] = getattr(agent.settings, name)

    settings["device"] = resolved_for(settings.get("device", "auto"), env)
    search = cls(agent.policy_name, agent._connection.spaces, **{**inherited, **settings})
    search._connection.trusts_wrappers = agent._connection.trusts_wrappers
    if settings.keys().isdisjoint(_RECIPE_SETTINGS):
        search._connection.recipe = agent.recipe
    search.set_env(agent.recipe.id if env is None and agent.recipe is not None else env)
    search._was_masked = agent._was_masked
    for name in ("encoder", "torso", "head"):
        getattr(search.policy.actor, name).load_state_dict(getattr(source, name).state_dict())
    restore(search.normalizer, capture(agent.normalizer))
    return search

"""The agent around a strategy: its members are the parameters of the policy, or a function's argument."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from gymnasium import Space

from pearl_zoo.agent import Agent
from pearl_zoo.agent.devices import resolved_for
from pearl_zoo.envs.functions import FunctionEnv, real_genes
from pearl_zoo.errors import UsageError
from pearl_zoo.evolution.fitness import Fitness
from pearl_zoo.evolution.strategies.base import Strategy
from pearl_zoo.models import Actor, Policy, read_vector, write_vector
from pearl_zoo.settings.policy_options import MEMORY_KEYS, TORSO_KEYS, PolicyOptions
from pearl_zoo.storage.state import capture, restore

_RECIPE_SETTINGS = ("env_kwargs", "env_wrapper", "frame_stack", "max_episode_steps")


class Search(Agent, abstract=True):
    """A subclass declares its `Settings`, builds its strategy, and names that strategy's state in `saved`."""

    learns_from_tensors = True

    def _make_strategy(self, start: np.ndarray) -> Strategy:
        raise NotImplementedError

    def setup(self) -> None:
        self.fitness = Fitness(self)
        self.policy = Policy(self.fitness.actor())
        self._strategy = self._make_strategy(read_vector(self.policy.actor))

    def iterate(self) -> None:
        members = self.ask()
        # Members that a subclass or frozen weights have changed must travel to the workers as they are.
        is_as_drawn = type(self).ask is Search.ask and not self.fitness.has_frozen_weights
        self.tell(self.fitness(members, seeded=self._strategy.seeded if is_as_drawn else None))

    def ask(self) -> np.ndarray:
        """Return the generation to score, as `[members, size]`."""
        return self._strategy.ask(read_vector(self.policy.actor))

    def tell(self, fitness: Any) -> None:
        """Take a step, given the score of each member of the last `ask`."""
        if not self._strategy.awaits_fitness:
            raise UsageError("There is no generation to score. Call ask() first, and tell() once for each.")
        scores = self.fitness.accept(fitness, self._strategy.population_size)
        solution, metrics = self._strategy.tell(read_vector(self.policy.actor), scores)
        write_vector(self.policy.actor, solution)
        self.fitness.end_generation(metrics)

    @property
    def solution(self) -> np.ndarray:
        """The policy's parameters, or the function's argument: the search's mean, or the best member of GA."""
        return self.fitness.as_solution(read_vector(self.policy.actor))

    @classmethod
    def from_function(
        cls,
        f: Callable[[np.ndarray], Any] | None,
        x0: Any = None,
        *,
        space: Space | None = None,
        bounds: tuple[Any, Any] | None = None,
        minimize: bool = False,
        vectorized: bool = False,
        **settings: Any,
    ) -> Self:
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

    @classmethod
    def from_agent(cls, agent: Agent, env: Any = None, **settings: Any) -> Self:
        """Go on by evolution from a trained agent: the search starts at its deterministic policy and normaliser.

        Without `env` it uses the environment that the agent was trained on.
        """
        source = getattr(getattr(agent, "policy", None), "actor", None)
        if not isinstance(source, Actor) or agent.env_source.task is not None:
            raise UsageError(
                "from_agent needs an agent with one policy network for an environment, which this "
                f"{type(agent).__name__} is not. Open a file with pearl_zoo.load or pearl_zoo.from_sb3; on a function, "
                "give from_function an x0."
            )
        if env is None and agent.recipe is None:
            raise UsageError("The agent's environment has no id, so it cannot be rebuilt. Pass it as `env`.")
        boxes = [part.codec for part in agent.action_codec.parts]
        keys = {*PolicyOptions.common, *(MEMORY_KEYS if agent.policy_runner.has_memory else ())}
        shape = {key: value for key, value in agent.networks.options if key in keys and value is not None}
        shape.update(net_arch=agent.networks.widths("pi"), squash_output=any(box.squashed for box in boxes))
        usual = {"with_bias": True, **TORSO_KEYS}
        shape.update({key: value for key, value in agent.networks.options if value != usual.get(key, value)})
        shape.update({"clip_mean": source.clip_mean} if getattr(source, "clip_mean", 0) else {})
        inherited = {
            "policy_kwargs": shape,
            "normalize_observations": agent.normalizer is not None,
            "rescale_actions": any(box.rescaled and not box.squashed for box in boxes),
        }
        clash = inherited.keys() & settings.keys()
        if clash:
            raise UsageError(f"{clash.pop()} comes from the trained agent. Leave it out.")
        for name in (*_RECIPE_SETTINGS, "action_masking"):
            inherited[name] = getattr(agent.settings, name)

        settings["device"] = resolved_for(settings.get("device", "auto"), env)
        search = cls(agent.networks.policy, agent.env_source.spaces, **{**inherited, **settings})
        search.env_source.trusts_wrappers = agent.env_source.trusts_wrappers
        search.env_source.wrapper_state = agent.env_source.learned_state()
        if settings.keys().isdisjoint(_RECIPE_SETTINGS):
            search.env_source.recipe = agent.recipe
        search.set_env(agent.recipe.id if env is None and agent.recipe is not None else env)
        search.policy_runner.was_masked = agent.policy_runner.was_masked
        for name in ("encoder", "torso", "head"):
            getattr(search.policy.actor, name).load_state_dict(getattr(source, name).state_dict())
        restore(search.normalizer, capture(agent.normalizer))
        return search

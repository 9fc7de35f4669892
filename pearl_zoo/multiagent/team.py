"""MultiAgent: any of our algorithms on any PettingZoo environment."""

import copy
import os
import warnings
from collections.abc import Callable, Container, Iterable
from dataclasses import replace
from typing import Any, Self

import numpy as np
import torch
from torch import nn

from pearl_zoo.agent import Agent
from pearl_zoo.agent import loading as persistence
from pearl_zoo.algorithms.families import OnPolicySettings
from pearl_zoo.engine import Engine
from pearl_zoo.envs.episodes import Episode
from pearl_zoo.errors import PearlError, PearlWarning, UsageError
from pearl_zoo.evaluation import action_stream, episode_seeds
from pearl_zoo.models import Policy
from pearl_zoo.multiagent.central_critic import CentralStates
from pearl_zoo.multiagent.episodes import Actions, Result, decide, play, step_locals
from pearl_zoo.multiagent.evolution import Generations
from pearl_zoo.multiagent.games import Game, Games, View
from pearl_zoo.multiagent.loading import TeamFiling, members_of
from pearl_zoo.multiagent.logs import PolicyLogger
from pearl_zoo.multiagent.roles import Role, assign, check_names
from pearl_zoo.multiagent.self_play import Pool
from pearl_zoo.multiagent.settings import TeamSettings, learner_class, team_settings
from pearl_zoo.multiagent.source import TeamConnection
from pearl_zoo.multiagent.stream import Table
from pearl_zoo.spaces.structure import Spaces
from pearl_zoo.storage.model_file import ModelFile


class MultiAgent(Agent):
    """A team of policies, each an ordinary agent of `algorithm`. Keywords other than those below go to it.

    A timestep is one step of the environment: all agents' actions in a parallel one, one move in a turn-based
    one. The team's return is the mean over the agents that learn.
    """

    Settings: Any = TeamSettings  # type: ignore[misc]
    algorithm_name = "multiagent"
    saved = ("_central", "_pool")
    _filing = TeamFiling()
    _connection: TeamConnection
    _stream: Any
    _frozen_in_file: dict[str, Agent] | None = None

    def __init__(
        self,
        algorithm: type[Agent] | str,
        env: Any = None,
        *,
        policy: str = "MlpPolicy",
        settings: Settings | None = None,
        **keywords: Any,
    ) -> None:
        self.algorithm = learner_class(algorithm)
        self.Settings = team_settings(self.algorithm)
        self.learners: dict[str, Agent] = {}
        super().__init__(policy, env, settings=settings, **keywords)

    def _build(self, env: Any) -> None:
        settings = self.settings
        self._connection = TeamConnection(env, settings)
        spaces = self._connection.spaces
        self.observation_space, self.action_space = spaces.observation_space, spaces.action_space
        self.agents_by_policy = assign(spaces, settings.policies or ("shared" if settings.self_play else None))
        for name in ("per_policy", "opponents"):
            check_names(name, getattr(settings, name) or (), self.agents_by_policy, "policy")
        self._roles = [Role(*group, spaces, settings.action_masking) for group in self.agents_by_policy.items()]
        self._role_of = {agent: role for role in self._roles for agent in role.agents}
        self._central = None
        if settings.centralized_critic:
            self._central = CentralStates(self._roles, spaces.state_size, settings.normalize_observations)
        for role in self._roles:
            self._cast(role)
        self._learning_roles = [role for role in self._roles if role.learns]
        self._scored_agents = [agent for role in self._learning_roles for agent in role.agents]
        is_evolution = self._check_learners()

        lead = next(iter(self.learners.values()))
        self._generations = Generations(self) if is_evolution else None
        self._pool = Pool(lead, settings.pool_size if settings.self_play else 0)
        self.policy = Policy(nn.Module(), learners=nn.ModuleList(agent.policy for agent in self.learners.values()))
        self.default_log_interval, self.logs_by_episode = lead.default_log_interval, lead.logs_by_episode  # type: ignore[misc]
        self._engine, self._stream = Engine(), None
        self.normalizer = self._reward_scaler = None

    def _cast(self, role: Role) -> None:
        """Give a role its opponent, or a new learner."""
        settings = self.settings
        opponent = (settings.opponents or {}).get(role.name)
        if opponent is not None:
            if role.name in (settings.per_policy or {}):
                raise UsageError(f"{role.name!r} is in both opponents and per_policy. It either learns or does not.")
            if opponent != "random":
                role.play_with(self._frozen(role.name, opponent), learns=False)
            return
        kind, keywords = settings.of_learner(role.name, self.algorithm)
        spaces = Spaces(role.observation_space, role.action_space, self.n_envs * len(role.agents))
        if self._central is not None and issubclass(kind.Settings, OnPolicySettings):
            spaces = replace(spaces, state_size=self._central.size_for(role))
        try:
            learner = kind(keywords.pop("policy", self.policy_name), spaces, **keywords, seed=self._draw_seed())
        except PearlError as error:
            raise type(error)(f"Policy {role.name!r}: {error}") from None
        if self._connection.batch is not None and "replay_buffer" in learner.saved_with_replay:
            learner.replay_buffer.reserve()
        learner.set_logger(PolicyLogger(self, role.name))
        role.play_with(learner, learns=True)
        self.learners[role.name] = learner

    def _frozen(self, policy: str, opponent: Any) -> Agent:
        if self._frozen_in_file is not None:
            return self._frozen_in_file[policy]
        model = Agent.load(opponent) if isinstance(opponent, str | os.PathLike) else opponent
        if isinstance(model, MultiAgent):
            members = {name: member for name, member, _ in model._team_members()}
            check_names("opponents", [policy], members, "policy of the trained team")
            model = members[policy]
        return copy.deepcopy(model)

    def _check_learners(self) -> bool:
        """Refuse learners that cannot train together, and return whether they evolve."""
        learners, settings = self.learners.values(), self.settings
        if not learners:
            raise UsageError("Every policy is in `opponents`, so nobody would learn. Leave one out.")
        evolving = [hasattr(learner, "ask") for learner in learners]
        if any(evolving) and (not all(evolving) or len({learner.population_size for learner in learners}) > 1):
            raise UsageError("If one policy evolves, all that learn must, with one population_size. Or freeze them.")
        if self._central is not None and all(learner.networks.state_size is None for learner in learners):
            raise UsageError("centralized_critic needs PPO or A2C. Leave it out for other algorithms.")
        if settings.self_play and (len(self._roles) > 1 or any(evolving)):
            raise UsageError('self_play needs one policy for all agents (policies="shared") that learns by gradient.')
        return any(evolving)

    # Acting

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[Any, Any]:
        """Return `{agent: action}` for `{agent: observation}`, and `state` unchanged. Masks are by agent too."""
        action_masks = {} if action_masks is None else action_masks
        for name, given in (("predict", observation), ("action_masks", action_masks)):
            if not isinstance(given, dict):
                raise UsageError(
                    f"A team's {name} takes a dict by agent, as in {{{next(iter(self._role_of))!r}: ...}}."
                )
            check_names(name, given, self._role_of, "agent")
        actions: dict[Any, Any] = {}
        for role in self._roles:
            agents = [agent for agent in role.agents if agent in observation]
            if agents:
                masks = [action_masks.get(agent) for agent in agents]
                answers = role.predict([observation[a] for a in agents], masks, self._streams["predict"], deterministic)
                actions.update(zip(agents, answers, strict=True))
        return {agent: actions[agent] for agent in observation}, state

    def agent_returns(
        self,
        env: Any = None,
        n_eval_episodes: int = 10,
        deterministic: bool = True,
        seed: int | None = None,
        random_agents: Iterable[Any] = (),
    ) -> dict[Any, np.ndarray]:
        """Return each agent's return in each episode. `random_agents` play at random, whatever their policy."""
        random_agents = list(random_agents)
        check_names("random_agents", random_agents, self._role_of, "agent")
        seeds = episode_seeds(n_eval_episodes, seed)
        if env is None and self.recipe is None:
            batch = self._connection.require()
        else:
            batch = self._connection.open_matching(self.recipe if env is None else env)
        try:
            results = self._play(batch, seeds, deterministic, lambda number: random_agents, lambda *step: None)
        finally:
            if isinstance(env, str) or (env is None and self.recipe is not None):
                batch.close()
        return {agent: np.array([result.returns.get(agent, 0.0) for result in results]) for agent in self._role_of}

    def _evaluate(
        self, batch: Games, seeds: range, deterministic: bool, render: bool, callback: Callable[..., None] | None
    ) -> list[Episode]:
        """In self-play the policy takes each seat in turn against random rivals: against itself it would score 0."""
        agents = self._scored_agents

        def scored(number: int) -> list[Any]:
            return [agents[seeds[number] % len(agents)]] if self.settings.self_play else agents

        def on_step(actions: Actions, outcomes: list[list[View]]) -> None:
            if render:
                batch.first(1)[0].env.render()
            for game, views in zip(actions, outcomes, strict=True) if callback else ():
                seen = {"reward": {v.agent: v.reward for v in views}, "info": {v.agent: v.info for v in views}}
                callback({**seen, "done": not game.waiting, "i": game.index, "model": self}, {})  # type: ignore[misc]

        results = self._play(batch, seeds, deterministic, lambda number: set(agents) - set(scored(number)), on_step)
        is_zero_sum = not any(result.mean(agents) for result in results)
        if is_zero_sum and not self.settings.self_play and any(any(result.returns.values()) for result in results):
            message = "The agents' returns cancel out, so the team's is always 0. Set self_play, or use agent_returns."
            warnings.warn(message, PearlWarning, stacklevel=4)
        return [Episode(result.mean(scored(number)), result.length) for number, result in enumerate(results)]

    def _play(
        self,
        batch: Games,
        seeds: range,
        deterministic: bool,
        random_in: Callable[[int], Any],
        on_step: Callable[[Actions, list[list[View]]], None],
    ) -> list[Result]:
        rng = action_stream(seeds)

        def act(player: tuple[Role, bool], views: list[View]) -> np.ndarray:
            (role, is_random), (packed, masks) = player, player[0].read(views)
            if is_random:
                return role.random_actions(len(views), masks, rng)
            return role.act(packed, masks, rng, deterministic)

        def act_in(first: int, games: list[Game]) -> Actions:
            return decide(games, lambda v: (self._role_of[v.agent], v.agent in random_in(first + v.game.index)), act)

        return play(batch, seeds, act_in, on_step)

    # Learning

    def iterate(self) -> None:
        self._sync_learners()
        if self._generations is None:
            super().iterate()
        else:
            self._generations.run_one()

    def ready(self) -> bool:
        return any(learner.ready() for learner in self.learners.values())

    def update(self) -> dict[str, float]:
        for learner in self.learners.values():
            if learner.ready():
                learner.record_update(learner.update())
        return {}

    def end_episodes(self) -> None:
        for learner in self.learners.values():
            learner._drop_episodes()

    def dump_logs(self) -> None:
        for name, learner in self.learners.items():
            if learner.ep_info_buffer:
                summary = learner._progress.summary(self.num_timesteps)
                self._logger.record(f"Reward/episode_reward/{name}", summary["Reward/episode_reward"])
        super().dump_logs()

    def _log_count(self) -> int:
        """Iterations are those of the first learner: another may update far more often."""
        return self._progress.episodes if self.logs_by_episode else next(iter(self.learners.values()))._n_updates

    def _run(self, log_interval: int | None) -> None:
        super()._run(log_interval)
        updates = {name: learner._n_updates for name, learner in self.learners.items()}
        for name in (name for name, count in updates.items() if not count and max(updates.values()) > 1):
            message = f"The policy {name!r} has had no update yet. If its agents seldom act, lower its n_steps."
            warnings.warn(message, PearlWarning, stacklevel=3)

    def _new_stream(self) -> Any:
        return Table(self, self._connection.require())

    def _step(self) -> None:
        table: Any = self._start_episodes()
        self._pool.advance(self.n_envs, self.settings.pool_interval)
        actions, outcomes = table.step()
        seen = step_locals(actions, outcomes)
        self.num_timesteps += len(actions)
        self._sync_learners()
        self._record(table.renew())
        self._hooks.offer_step(seen)

    def _record(self, results: list[Result]) -> None:
        self._progress.add(Episode(result.mean(self._scored_agents), result.length) for result in results)
        for role in self._learning_roles:
            present = [result for result in results if result.returns.keys() & role.seats]
            self.learners[role.name]._progress.add(Episode(r.mean(role.agents), r.length) for r in present)

    def _sync_learners(self) -> None:
        """Their schedules and warm-ups count the team's steps."""
        for learner in self.learners.values():
            learner.num_timesteps, learner._total_timesteps = self.num_timesteps, self._total_timesteps

    def _prepare(self, starts_afresh: bool) -> None:
        super()._prepare(starts_afresh)
        for role in self._learning_roles:
            learner = self.learners[role.name]
            learner._leftovers.is_policy_only = False  # the team has said so for all of them
            learner._connection.spaces = replace(learner._connection.spaces, n_slots=self.n_envs * len(role.agents))
            if starts_afresh:
                learner._progress.begin_window(self.settings.stats_window_size)

    # The rest of Agent's interface

    def get_env(self) -> Any:
        """Return the training environments as an object with `envs`, `num_envs` and `close`, or None."""
        return self._connection.batch

    def get_parameters(self) -> dict[str, Any]:
        """Return each learner's parameters, by the name of its policy."""
        return {name: learner.get_parameters() for name, learner in self.learners.items()}

    def set_parameters(self, load_path_or_dict: Any, exact_match: bool = True, device: Any = "auto") -> None:
        given = (
            load_path_or_dict
            if isinstance(load_path_or_dict, dict)
            else MultiAgent.load(load_path_or_dict).get_parameters()
        )
        check_names("set_parameters", given, self.learners, "policy")
        if exact_match and given.keys() != self.learners.keys():
            raise UsageError(f"Parameters are missing for {sorted(self.learners.keys() - given.keys())}.")
        before = self.get_parameters()
        try:
            for name, parameters in given.items():
                self.learners[name].set_parameters(parameters, exact_match)
        except PearlError:
            self.set_parameters(before)
            raise

    def set_random_seed(self, seed: int | None = None) -> None:
        super().set_random_seed(seed)
        for learner in self.learners.values():
            learner.set_random_seed(self._draw_seed())

    def _draw_seed(self) -> int:
        return int(self._streams["torch"].integers(2**63))

    @property
    def device(self) -> torch.device:
        return next(iter(self.learners.values())).device

    @property
    def engine_paths(self) -> dict[str, str]:
        pairs = ((name, pair) for name, learner in self.learners.items() for pair in learner.engine_paths.items())
        return {f"{name}/{program}": path for name, (program, path) in pairs}

    def _setting_changed(self, name: str) -> None:
        for policy, learner in self.learners.items():
            keywords = self.settings.of_learner(policy, self.algorithm)[1]
            if name in keywords:
                setattr(learner, name, keywords[name])

    # The model file

    def _team_members(self) -> list[tuple[str, Agent, bool]]:
        return [(role.name, role.model, role.learns) for role in self._roles if role.model is not None]

    @classmethod
    def _blank(cls, file: ModelFile, spaces: Spaces, settings: dict[str, Any], supplied: Container[str]) -> Self:
        team = cls.__new__(cls)
        if "opponents" not in supplied:  # they are in the file, which never makes us read another
            team._frozen_in_file = {
                name: persistence.from_file(Agent, member, {"device": settings["device"]}, {}, trust_wrappers=False)
                for name, member, learns in members_of(file)
                if not learns
            }
        MultiAgent.__init__(team, env=spaces, policy=file.manifest["policy"], **settings)
        return team

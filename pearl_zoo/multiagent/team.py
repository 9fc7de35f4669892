"""MultiAgent, which trains the library's algorithms on PettingZoo environments."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np

from pearl_zoo._signatures import MultiAgentSignature
from pearl_zoo.agent import Agent
from pearl_zoo.agent.callback_runner import CallbackRunner
from pearl_zoo.agent.collector import Collector
from pearl_zoo.agent.extension import extension
from pearl_zoo.agent.health import Health
from pearl_zoo.agent.joint import JointAgent
from pearl_zoo.agent.loading import Loader
from pearl_zoo.agent.preprocessor import Preprocessor
from pearl_zoo.agent.resume_state import Member, ResumeState
from pearl_zoo.agent.run_state import RunState
from pearl_zoo.agent.training import Training
from pearl_zoo.envs.batch import EnvBatch
from pearl_zoo.envs.episodes import EpisodeLimit
from pearl_zoo.envs.recipe import Recipe
from pearl_zoo.errors import PearlError, UsageError, warn
from pearl_zoo.evaluation import episode_seeds
from pearl_zoo.evolution.search import Search
from pearl_zoo.models.runner import PolicyRunner
from pearl_zoo.multiagent.central_critic import CentralStates
from pearl_zoo.multiagent.compiled_turns import CompiledTurnsPolicy
from pearl_zoo.multiagent.evolution import TeamEvolution
from pearl_zoo.multiagent.joint_training import JointTraining
from pearl_zoo.multiagent.loading import TeamLoader
from pearl_zoo.multiagent.matches import Matches, scripted_line_up
from pearl_zoo.multiagent.policy_mapping import build_policies
from pearl_zoo.multiagent.roles import Role, check_names
from pearl_zoo.multiagent.runner import TeamRunner
from pearl_zoo.multiagent.self_play import OpponentPool
from pearl_zoo.multiagent.settings import TeamSettings, learner_class, team_settings
from pearl_zoo.multiagent.source import GameSource
from pearl_zoo.rollout.rules import RANDOM
from pearl_zoo.spaces.structure import Spaces
from pearl_zoo.utils.descriptors import forwarded


class TeamTraining(Training):
    """The extra work that one call of `learn` does for a team."""

    _agent: "MultiAgent"

    def _prepare(self, budget: int, starts_afresh: bool) -> None:
        super()._prepare(budget, starts_afresh)
        team = self._agent
        team.run_state.advance(0)  # passes the new step count and budget on to the learners
        for name, learner in team.learners.items():
            n_slots = team.n_envs * len(team.agents_by_policy[name])
            learner.resume_state.is_policy_only = False  # the team has already warned on their behalf
            learner.env_source.spaces = replace(learner.env_source.spaces, n_slots=n_slots)
            if starts_afresh:
                learner.run_state.progress.begin_window(team.settings.stats_window_size)

    def _iterate(self) -> None:
        super()._iterate()
        updates = {name: learner.run_state.n_updates for name, learner in self._agent.learners.items()}
        for name in (name for name, count in updates.items() if not count and max(updates.values()) > 1):
            message = f"The policy {name!r} has not been updated yet. If its agents seldom act, lower its n_steps."
            warn(message)

    def _log_count(self) -> int:
        """Count the first learner's iterations, because another learner may update far more often."""
        run = self._agent.run_state
        return run.progress.episodes if self._agent.logs_by_episode else run.followers[0].n_updates


class MultiAgent(MultiAgentSignature, Agent):
    """Trains a team of policies on a PettingZoo environment. Each policy is an ordinary agent of `algorithm`.

    Keyword arguments other than the team settings are passed to the algorithm. `predict` takes `{agent: observation}`
    and returns `{agent: action}`; action masks are also dicts keyed by agent.

    A timestep is one step of the environment: one joint action in a Parallel environment, or one move in a turn-based
    one. The team's return is the mean return of the agents that learn.
    """

    Settings: Any = TeamSettings  # type: ignore[misc]
    algorithm_name, learns_in_teams = "multiagent", False
    saved = ("_central", "_pool")
    device = forwarded("_lead.device")
    _loader, _training = TeamLoader, TeamTraining
    _frozen_in_file: dict[str, Agent] | None = None

    def _assemble(
        self,
        algorithm: type[Agent] | str,
        env: Any = None,
        *,
        policy: str = "MlpPolicy",
        settings: Settings | None = None,
        **keywords: Any,
    ) -> None:
        users = set(vars(self))
        self.algorithm, self.policy_name = learner_class(algorithm), extension().policy_name(policy)
        if isinstance(self.policy_name, type):
            raise UsageError(
                "MultiAgent does not support a custom policy class. Pass your own modules in policy_kwargs instead."
            )
        self.Settings = team_settings(self.algorithm)
        chosen = self.Settings.parse({**dict(settings or ()), **keywords})
        run, envs = RunState(chosen), GameSource(env, chosen)
        self.observation_space, self.action_space = envs.spaces.observation_space, envs.spaces.action_space
        layout = envs.layout(envs.spaces)
        self.agents_by_policy = layout.agents_by_policy
        roles = [Role(group, chosen.action_masking, chosen.agent_ids) for group in layout.groups]
        self._central = None
        if chosen.centralized_critic:
            self._central = CentralStates(roles, layout.state_size, chosen.normalize_observations)
        self.learners = build_policies(roles, self.algorithm, policy, run, envs, self._central, self._frozen_in_file)
        self._joint = None
        if together := [role for role in roles if role.learns and isinstance(role.model, JointAgent)]:
            self._central = self._central or CentralStates(roles, layout.state_size, normalize=False)
            self._joint = JointTraining(together, self._central.size)
            self._experience = self._joint.experience
            self.saved, self.saved_with_replay = (*self.saved, "_joint"), ("_experience",)  # type: ignore[misc, assignment]
            if envs.batch is not None:
                self._joint.check_memory()
        if self._central is not None:
            envs.show_states()
        run.followers = [learner.run_state for learner in self.learners.values()]
        self._lead = lead = next(iter(self.learners.values()))
        self.default_log_interval, self.logs_by_episode = lead.default_log_interval, lead.logs_by_episode  # type: ignore[misc]
        fixed = [scripted_line_up(player, layout, chosen.action_masking)[0] for player in chosen.pool_opponents or ()]
        self._pool = OpponentPool(lead.policy_runner, chosen.pool_size if chosen.self_play else 0, fixed)

        self._team = team = TeamRunner(roles, layout, self._pool.ladder if chosen.self_play else None)
        self.run_state, self.env_source, self.resume_state = run, envs, ResumeState()
        self.policy_runner = cast(PolicyRunner, team)  # it has the members that are used outside the algorithms
        self.callback_runner = callbacks = CallbackRunner(self, run.phase)
        self.step_preprocessor = Preprocessor(self, self.policy_runner, Health(self))  # each learner has the real one
        training_policy = CompiledTurnsPolicy(run, team, self._central, self._joint, self._pool)
        self.step_collector = Collector(run, envs, callbacks, training_policy)
        self.team_members = [Member(role.name, role.model, role.learns) for role in roles if role.runner is not None]
        self._evolution = TeamEvolution(run, team, callbacks) if isinstance(lead, Search) else None
        self.built_attributes = {name: value for name, value in vars(self).items() if name not in users}

    if not TYPE_CHECKING:  # editors read the signature with every setting in it instead
        __init__ = _assemble

    @classmethod
    def _blank(cls, loader: Loader, spaces: Spaces, settings: dict[str, Any]) -> "MultiAgent":
        assert isinstance(loader, TeamLoader)
        team: MultiAgent = cls.__new__(cls)
        team._frozen_in_file = loader.frozen_opponents(settings["device"])
        MultiAgent.__init__(team, env=spaces, policy=loader.file.manifest["policy"], **settings)
        return team

    def agent_returns(
        self,
        env: Any = None,
        n_eval_episodes: int = 10,
        deterministic: bool = True,
        seed: int | None = None,
        random_agents: Iterable[Any] = (),
    ) -> dict[Any, np.ndarray]:
        """Play evaluation episodes and return `{agent: array of episode returns}`.

        `env` defaults to the team's own environment. The agents in `random_agents` act at random instead of following
        their policies.
        """
        random_agents = list(random_agents)
        check_names("random_agents", random_agents, self._team.role_of, "agent")
        seeds = episode_seeds(n_eval_episodes, seed)
        if env is None and self.recipe is not None:
            env = self.recipe.original()
        elif isinstance(env, str):
            env = self.env_source.evaluation_recipe(env)
        batch = self.env_source.require() if env is None else self.env_source.open_matching(env)
        try:
            layout, limit = self._team.layout, EpisodeLimit(self.settings.max_episode_steps)
            at_random = scripted_line_up(RANDOM, layout, self.settings.action_masking)
            line_up = [
                at_random[layout.numbers[a]] if a in random_agents else self._team.role_of[a] for a in layout.agents
            ]
            games = Matches(batch, layout, deterministic, limit).play([line_up] * len(seeds), seeds)
        finally:
            if isinstance(env, str | Recipe):
                batch.close()
        returns = np.nan_to_num([game.agent_returns for game in games])
        return dict(zip(self._team.layout.agents, returns.T, strict=True))

    def pretrain(self, data: Any, *args: Any, **kwargs: Any) -> Self:
        """Pretrain the team's only policy by behaviour cloning. Each row is one agent's observation and action."""
        if len(self.learners) > 1:
            raise UsageError(
                f"The team has several policies: {', '.join(self.learners)}. Pretrain each on its own data, as in "
                f"model.learners[{next(iter(self.learners))!r}].pretrain(data)."
            )
        self._lead.pretrain(data, *args, **kwargs)
        return self

    # The training hooks, which delegate to the learners

    def begin_learning(self) -> None:
        for learner in self.learners.values():
            learner.begin_learning()
        if self._joint is not None:
            self._joint.begin_learning()

    def iterate(self) -> None:
        if self._evolution is None:
            super().iterate()
        else:
            self._evolution.play_generation(self.env_source.require())

    def ready(self) -> bool:
        if self._joint is not None:
            return self._joint.ready()
        return any(learner.ready() for learner in self.learners.values())

    def update(self) -> dict[str, float]:
        for learner in self.learners.values():
            if learner.ready():
                learner.run_update()
        if self._joint is not None and self._joint.ready():
            self._joint.update()
        return {}

    def team_runner(self, envs: EnvBatch) -> TeamRunner:
        """Return the object that evaluates the team in these games."""
        return self._team

    def dump_logs(self) -> None:
        for name, learner in self.learners.items():
            if learner.ep_info_buffer:
                summary = learner.run_state.progress.summary(self.num_timesteps)
                self.logger.record(f"Reward/episode_reward/{name}", summary["Reward/episode_reward"])
        super().dump_logs()

    def get_parameters(self) -> dict[str, Any]:
        """Return each learner's parameters, keyed by policy name."""
        return {name: learner.get_parameters() for name, learner in self.learners.items()}

    def set_parameters(self, load_path_or_dict: Any, exact_match: bool = True, device: Any = "auto") -> None:
        given = load_path_or_dict
        if not isinstance(given, dict):
            given = MultiAgent.load(given).get_parameters()
        check_names("set_parameters", given, self.learners, "policy")
        if exact_match and given.keys() != self.learners.keys():
            raise UsageError(
                f"Parameters are missing for {sorted(self.learners.keys() - given.keys())}. Supply them, or pass "
                "exact_match=False."
            )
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
            learner.set_random_seed(self.run_state.draw_seed())

    @property
    def engine_paths(self) -> dict[str, str]:
        pairs = ((name, pair) for name, learner in self.learners.items() for pair in learner.engine_paths.items())
        paths = {f"{name}/{program}": path for name, (program, path) in pairs}
        return paths | self.env_source.notes | self._team.engine.notes

    def _setting_changed(self, name: str) -> None:
        for policy, learner in self.learners.items():
            keywords = self.settings.of_learner(policy, self.algorithm)[1]
            if name in keywords:
                setattr(learner, name, keywords[name])

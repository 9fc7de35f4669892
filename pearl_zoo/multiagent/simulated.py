"""A team on a compiled simulator: as a PettingZoo environment, and as a stream that steps all games at once."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box
from pettingzoo import ParallelEnv

from pearl_zoo.agent.collector import Outcome
from pearl_zoo.agent.run_state import RunState
from pearl_zoo.agent.simulator_stream import SimulatedEpisodes
from pearl_zoo.envs.compiled.adapters import Driver
from pearl_zoo.envs.compiled.copies import Copies
from pearl_zoo.envs.transitions import Transitions
from pearl_zoo.errors import UsageError
from pearl_zoo.multiagent.central_critic import CentralStates
from pearl_zoo.multiagent.episodes import Result
from pearl_zoo.multiagent.games import Games
from pearl_zoo.multiagent.joint_training import JointTraining
from pearl_zoo.multiagent.roles import Role
from pearl_zoo.multiagent.runner import TeamRunner


class SimulatedGame(ParallelEnv):
    """One copy of a team's simulator. Its `state()` is all observations side by side."""

    def __init__(self, simulator: Any) -> None:
        if not simulator.agents:
            raise UsageError(f"{type(simulator).__name__} names no `agents`. Train on it without MultiAgent.")
        self.simulator, self.possible_agents, self.agents = simulator, list(simulator.agents), list[str]()
        self.metadata, self.render_mode = {"name": type(simulator).__name__, "render_modes": []}, None
        size = len(simulator.agents) * int(np.prod(simulator.observation_space.shape))
        self.state_space = Box(-np.inf, np.inf, (size,))
        self.driver, self._rng = Driver(simulator, 1), np.random.default_rng()

    def observation_space(self, agent: str) -> Any:
        return self.simulator.observation_space

    def action_space(self, agent: str) -> Any:
        return self.simulator.action_space

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[dict[str, Any], dict[str, Any]]:
        self._rng = self._rng if seed is None else np.random.default_rng(seed)
        self.agents, self._seen = list(self.possible_agents), self.driver.reset(self._rng)[0]
        return self._by_agent(self._seen), {agent: {} for agent in self.agents}

    def step(self, actions: dict[str, Any]) -> tuple[dict[str, Any], ...]:
        outcome = self.driver.step([actions[agent] for agent in self.agents], self._rng)
        flags = [dict.fromkeys(self.agents, bool(outcome[name][0])) for name in ("terminated", "truncated")]
        infos, self._seen = {agent: dict[str, Any]() for agent in self.agents}, outcome["next_observations"][0]
        if outcome["terminated"][0] or outcome["truncated"][0]:
            self.agents = []
        return self._by_agent(self._seen), self._by_agent(outcome["rewards"][0].tolist()), *flags, infos

    def state(self) -> np.ndarray:
        return self._seen.astype(np.float32).ravel()

    def _by_agent(self, values: Any) -> dict[str, Any]:
        return dict(zip(self.possible_agents, values, strict=True))


class SimulatedGameStream(SimulatedEpisodes):
    """All agents act in every step, so each policy's rows are a fixed slice of the simulator's arrays."""

    def __init__(
        self, run: RunState, team: TeamRunner, central: CentralStates | None, joint: JointTraining | None, envs: Games
    ) -> None:
        one = envs.first(1)[0].env.driver.copies
        super().__init__(envs, Copies(one.simulator, envs.n_envs, one.like), run.streams["env"])
        self._run, self._team, self._central, self._agents = run, team, central, one.simulator.agents
        self._joint = joint
        self._seats = {role: [self._agents.index(agent) for agent in role.agents] for role in team.roles}

    def step(self, limit: int) -> Outcome:
        copies, games = self._copies, self._copies.count
        seen, space = copies.observations(), copies.simulator.action_space
        actions, moves = np.zeros((games, len(self._agents), *space.shape), space.dtype), {}
        for role, seats in self._seats.items():
            packed = self._rows(role, seen)
            if role.learns:
                moves[role] = role.model.preprocessor.decide(packed, None, np.arange(len(packed)))
            chosen = role.action_codec.to_env(moves[role][0]) if role.learns else role.act(packed, None, self._run.rng)
            actions[:, seats] = chosen.reshape(games, len(seats), *space.shape)
        outcome = copies.check_outcome(copies.advance(actions, self._noise(1)))

        made = {role: self._transitions(role, seen, flat, notes, outcome) for role, (flat, notes) in moves.items()}
        experience: list[Any] = [(role.model.preprocessor, own) for role, own in made.items()]
        dones = outcome["terminated"] | outcome["truncated"]
        if self._joint is not None:
            states, next_states = (each.reshape(games, -1) for each in (seen, outcome["next_observations"]))
            experience.append((self._joint, self._joint.joined(states, made, next_states, {}, dones)))
        ended = zip(outcome["returns"][dones].tolist(), outcome["lengths"][dones].tolist(), strict=True)
        results = [Result(dict(zip(self._agents, returns, strict=True)), length) for returns, length in ended]

        def by_agent(values: Any) -> Any:
            return lambda: [dict(zip(self._agents, game, strict=True)) for game in values]

        parts = {"actions": actions, "rewards": outcome["rewards"], "new_obs": outcome["next_observations"]}
        parts["infos"] = [[{}] * len(self._agents)] * games
        shown = {"dones": lambda: dones, **{name: by_agent(values) for name, values in parts.items()}}
        return games, experience, self._team.record(results), lambda: shown

    def _rows(self, role: Role, observations: np.ndarray) -> np.ndarray:
        packed = observations[:, self._seats[role]].reshape(-1, *role.plain.shape).astype(role.plain.dtype, copy=False)
        return role.identified(packed, np.arange(len(packed)) % len(role.agents))

    def _transitions(
        self, role: Role, seen: np.ndarray, actions: np.ndarray, notes: dict[str, Any], outcome: dict[str, Any]
    ) -> Transitions:
        seats, following = self._seats[role], outcome["next_observations"]
        before, after, rewards = self._rows(role, seen), self._rows(role, following), outcome["rewards"][:, seats]
        terminated, truncated = (np.repeat(outcome[name], len(seats)) for name in ("terminated", "truncated"))
        slots, rewards = np.arange(len(before)), rewards.astype(float).ravel()
        transitions = Transitions(slots, before, actions, rewards, after, terminated, truncated)
        transitions.notes, transitions.infos = notes, [{}] * len(before)
        if self._central is not None and role.model.networks.state_size is not None:
            own_seats = np.tile(np.arange(len(seats)), len(seen))
            states = [np.repeat(all_seen.reshape(len(seen), -1), len(seats), 0) for all_seen in (seen, following)]
            transitions.states = self._central.rows(role, states[0], before, own_seats, is_new=True)
            transitions.next_states = self._central.rows(role, states[1], after, own_seats, is_new=False)
        return transitions

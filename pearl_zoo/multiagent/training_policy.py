"""The team's rollout policy during training, which passes each learner the transitions of its own agents."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from pearl_zoo.agent.collector import Chunk, CollectingPolicy
from pearl_zoo.agent.run_state import RunState
from pearl_zoo.envs.batch import EnvBatch, Step
from pearl_zoo.envs.episodes import Episode
from pearl_zoo.envs.transitions import Transitions
from pearl_zoo.envs.vector import LazyInfos
from pearl_zoo.errors import UsageError
from pearl_zoo.multiagent.central_critic import CentralStates
from pearl_zoo.multiagent.joint_training import JointTraining
from pearl_zoo.multiagent.matches import points_of
from pearl_zoo.multiagent.roles import Role
from pearl_zoo.multiagent.runner import TeamRunner
from pearl_zoo.multiagent.self_play import OpponentPool
from pearl_zoo.multiagent.source import games_of
from pearl_zoo.multiagent.team_policy import TeamPolicy, act_in_groups
from pearl_zoo.rollout.episodes import Finished
from pearl_zoo.rollout.replay import ResumeError
from pearl_zoo.spaces.structure import children
from pearl_zoo.storage.state import as_bytes, from_bytes

NOTE = "note "
LEARNER = -1  # in place of the index of an opponent in the pool


class TeamTrainingPolicy(TeamPolicy, CollectingPolicy):
    """Holds each action until its outcome is known, so that learners receive only complete transitions.

    The outcome is known immediately in a parallel game, and at the agent's next turn in a turn-based one.
    """

    def __init__(
        self,
        run: RunState,
        team: TeamRunner,
        central: CentralStates | None,
        joint: JointTraining | None,
        pool: OpponentPool,
    ) -> None:
        super().__init__(team.roles, team.layout)
        self._run, self._team, self._central, self._joint, self._pool = run, team, central, joint, pool
        self.rng = run.streams["env"]
        self._open_actions: dict[Role, dict[str, np.ndarray]] = {}  # for each learner, columns by slot
        self._players = np.zeros((0, 0), int)  # who controls each agent in each game: the learner or a past policy

    def prepare(self, envs: EnvBatch) -> None:
        self._n_games, self._name, self._takes_turns = envs.n_envs, envs.name, games_of(envs).takes_turns
        self._envs, self._is_replayed = envs, not envs.autoresets
        if self._joint is not None and self._takes_turns:
            raise UsageError(
                f"In {envs.name} the agents take turns, but QMIX and MADDPG need them to act simultaneously. Use PPO "
                "or DQN."
            )

    def begin_episodes(self) -> None:
        self._forget_episodes()
        for game in range(self._n_games):
            self._draw_opponent(game)
        for role in self._team.learning_roles:
            role.model.step_preprocessor.drop_episodes()
        if self._joint is not None:
            self._joint.buffer.end_episodes()

    def act(self, numbers: np.ndarray, observations: np.ndarray, masks: np.ndarray | None) -> np.ndarray:
        self._pool.advance(len(numbers), self._run.settings.pool_interval)
        return super().act(numbers, observations, masks)

    def _role_actions(self, role: Role, slots: np.ndarray, packed: np.ndarray, masks: np.ndarray | None) -> np.ndarray:
        def act(player: int, slots: np.ndarray, packed: np.ndarray, masks: np.ndarray | None) -> np.ndarray:
            if player == LEARNER:
                return self._explore(role, slots, packed, masks)
            if isinstance(opponent := self._pool.opponent(player), Role):
                return self._frozen_actions(opponent, slots, *opponent.read(self._records, slots), self._run.rng)
            return self._states[role].act(opponent, slots, packed, masks, self._run.rng)

        if not role.learns:
            return self._frozen_actions(role, slots, packed, masks, self._run.rng)
        if not self._pool.scores:
            return self._explore(role, slots, packed, masks)
        return act_in_groups(role.pick(self._players, slots), act, slots, packed, masks)

    def _explore(self, role: Role, slots: np.ndarray, packed: np.ndarray, masks: np.ndarray | None) -> np.ndarray:
        learner, held = role.model, self._open_actions[role]
        actions, notes = learner.step_preprocessor.explore(packed, masks, slots)
        columns = {"observations": packed, "actions": actions, **{NOTE + name: note for name, note in notes.items()}}
        if masks is not None:
            columns["masks"] = masks
        if learner.networks.state_size is not None and self._central is not None:
            columns["states"] = self._central.rows(role, self._records["state"], packed, slots, is_new=True)
        if self._takes_turns:
            if masks is None and "masks" in held:
                held["masks"][slots] = True
            for name, column in columns.items():
                if name not in held:
                    held[name] = np.ones((learner.n_envs, *column.shape[1:]), column.dtype)
                held[name][slots] = column
        else:  # the outcomes of exactly these slots come with this step
            self._open_actions[role] = columns
        return role.action_codec.to_env(actions)

    def observe(self, numbers: np.ndarray, step: Step, finished: Finished) -> None:
        super().observe(numbers, step, finished)
        is_learned = step.observations["has_outcome"] & (self._players == LEARNER)
        by_role = ((role, role.slots(is_learned)) for role in self._team.learning_roles)
        moves = {role: self._transitions(role, slots, step) for role, slots in by_role if len(slots)}
        experience: list[tuple[Callable[[Transitions], None], Transitions]]
        experience = [(role.model.step_preprocessor.absorb, own) for role, own in moves.items()]
        if self._joint is not None:
            experience.append((self._joint.absorb, self._joint_transitions(self._joint, moves, step)))
        for game, episode in finished.items():
            self._score(episode, self._players[game])
            if self._pool.scores:
                self._draw_opponent(game)
        episodes = self._team.record(finished.values())
        self._chunk = Chunk(len(numbers), experience, episodes, partial(self.step_locals, step))

    def _score(self, episode: Episode, players: np.ndarray) -> None:
        controllers = players.tolist()
        if (opponent := max(controllers)) != LEARNER:
            self._pool.record(opponent, points_of(episode.agent_returns, controllers.index(LEARNER)))
            # The opponent's returns do not count as the learner's.
            episode.agent_returns = np.where(players == LEARNER, episode.agent_returns, np.nan).tolist()

    def _transitions(self, role: Role, slots: np.ndarray, step: Step) -> Transitions:
        size, held = len(role.agents), self._open_actions[role]
        if self._takes_turns:
            if len(slots) > 1:  # outcomes are stored in the order in which they became known
                turns = [list(step.infos[slot // size]).index(role.agents[slot % size]) for slot in slots.tolist()]
                slots = slots[np.lexsort((turns, slots // size))]
            held = {name: column[slots] for name, column in held.items()}
        return self._with_outcomes(role, slots, held, step)

    def _with_outcomes(self, role: Role, slots: np.ndarray, held: dict[str, np.ndarray], step: Step) -> Transitions:
        """Complete the actions in `held`, which has a row for each of the slots."""

        def info(slot: int) -> dict[str, Any]:
            return step.infos[slot // size].get(role.agents[slot % size], {})

        size, records = len(role.agents), step.observations
        packed, masks = role.read(records, slots)
        central = self._central if "states" in held else None
        return Transitions(
            slots,
            held["observations"],
            held["actions"],
            role.pick(step.rewards, slots),
            packed,
            role.pick(records["terminated"], slots),
            role.pick(records["truncated"], slots),
            held.get("masks"),
            masks,
            LazyInfos(len(slots), lambda row: info(slots.item(row))),
            {name.removeprefix(NOTE): column for name, column in held.items() if name.startswith(NOTE)},
            held.get("states"),
            None if central is None else central.rows(role, records["state"], packed, slots, is_new=False),
        )

    def _joint_transitions(self, joint: JointTraining, moves: dict[Role, Transitions], step: Step) -> Transitions:
        before, after = self._records, step.observations
        has_joined = after["acts"] & ~before["acts"]
        by_role = ((role, role.slots(has_joined)) for role in self._roles) if has_joined.any() else ()
        newcomers = {role: (slots, *role.read(after, slots)) for role, slots in by_role if len(slots)}
        return joint.joined(before["state"], moves, after["state"], newcomers, step.terminated | step.truncated)

    def _draw_opponent(self, game: int) -> None:
        """Choose a game's players. Against the pool, one agent learns and the opponent controls all the others."""
        self._players[game] = LEARNER
        if self._pool.scores and self.rng.random() < self._run.settings.pool_share:
            learning = self.rng.integers(len(self._layout.agents))
            self._players[game] = self._pool.draw(self.rng, self._run.settings.pool_priority)
            self._players[game, learning] = LEARNER

    def _forget_episodes(self) -> None:
        self._open_actions = {role: {} for role in self._team.learning_roles}
        self._players = np.full((self._n_games, len(self._layout.agents)), LEARNER)
        self._forget_memories()

    def snapshot(self, observations: np.ndarray) -> dict[str, Any]:
        memories = [
            [slot // len(role.agents), role.numbers.start + slot % len(role.agents), memory]
            for role, states in self._states.items()
            for slot, memory in states.memories.items()
        ]
        own = {"open_actions": list(self._open_actions.values()), "players": self._players, "memories": memories}
        return {**own, "fingerprints": self._fingerprints(observations)}

    def resume(self, saved: dict[str, Any], observations: np.ndarray) -> None:
        self._forget_episodes()
        if not all(map(np.array_equal, saved["fingerprints"], self._fingerprints(observations))):
            raise ResumeError(f"{self._name} did not repeat them from the same seeds and actions")
        if saved["open_actions"] and len(saved["open_actions"]) != len(self._open_actions):
            raise ResumeError("a different set of policies was learning when they were saved")
        for role, columns in zip(self._team.learning_roles, saved["open_actions"], strict=False):
            held = self._open_actions[role] = {name: column.copy() for name, column in columns.items()}
            if held:
                held["observations"] = from_bytes(held["observations"], role.codec.dtype)
        if self._pool.scores:
            self._players[:] = saved["players"]
        for game, number, memory in saved["memories"]:
            role = self._team.role_of[self._layout.agents[number]]
            self._states[role].memories[game * len(role.agents) + number - role.numbers.start] = memory

    def _fingerprints(self, records: np.ndarray) -> list[np.ndarray]:
        """Return the bytes of the waiting agents' observations in each game, which are used to verify a replay."""
        fingerprints, agents = [], [agent for agent, _ in children(self._layout.spaces.observation_space)]
        for game in range(len(records) if self._is_replayed else 0):
            waiting = (agent for agent in agents if records["acts"][game, self._layout.numbers[agent]])
            slots = ((role := self._team.role_of[a], game * len(role.agents) + role.agents.index(a)) for a in waiting)
            seen = b"".join(as_bytes(role.read(records, np.array([slot]))[0]).tobytes() for role, slot in slots)
            fingerprints.append(np.frombuffer(seen, np.uint8))
        return fingerprints

"""The endless run of games that a team's step-by-step learners train on, and what it takes to resume it."""

from typing import Any

import numpy as np

from pearl_zoo.agent.collector import Outcome
from pearl_zoo.agent.run_state import RunState
from pearl_zoo.envs.episodes import MAX_REPLAYED_STEPS
from pearl_zoo.envs.transitions import Transitions
from pearl_zoo.multiagent.central_critic import CentralStates
from pearl_zoo.multiagent.episodes import Actions, Result, decide, grouped, step_locals
from pearl_zoo.multiagent.games import Game, Games, View
from pearl_zoo.multiagent.joint_training import JointTraining
from pearl_zoo.multiagent.roles import Role, memories_for
from pearl_zoo.multiagent.runner import TeamRunner
from pearl_zoo.multiagent.self_play import OpponentPool
from pearl_zoo.storage.state import as_bytes, from_bytes

_NOTE = "note "


class GameStream:
    """Asks each policy for its agents' actions, and hands each learner the transitions that they complete.

    An action waits in its slot until its outcome is known: at once in a parallel game, and at the agent's next
    turn in a turn-based one. So learners see real transitions only, whoever comes and goes.
    """

    replays = True

    def __init__(
        self,
        run: RunState,
        team: TeamRunner,
        central: CentralStates | None,
        joint: JointTraining | None,
        pool: OpponentPool,
        envs: Games,
    ) -> None:
        self.envs, self._run, self._team, self._central, self._pool = envs, run, team, central, pool
        self._joint = joint
        self._games = envs.first(envs.n_envs)
        self._resets_seen = -1
        self.failure: BaseException | None = None
        self._open_actions: dict[str, dict[str, np.ndarray]] = {}  # for each policy, columns by slot
        # For a game against an earlier self: the seat of the one agent that learns, and the rival's place in the pool.
        self._rivals: list[list[int] | None] = [None] * envs.n_envs

    @property
    def is_running(self) -> bool:
        return self._resets_seen == self.envs.resets

    def restart(self) -> None:
        self._resets_seen = self.envs.resets
        for game in self._games:
            self._new_episode(game)

    def step(self, limit: int) -> Outcome:
        self._pool.advance(len(self._games), self._run.settings.pool_interval)
        actions = decide(self._games, self._player_of, self._act)
        states = self._central.of(self._games) if self._central and self._joint else None
        outcomes = self.envs.step(actions)
        for game in self._games:
            self._look_at(game)
        by_player = grouped((view for views in outcomes for view in views), self._player_of)
        roles = [role for role in self._team.learning_roles if (role, None) in by_player]
        moves = {role: self._transitions(role, by_player[role, None]) for role in roles}
        experience: list[Any] = [(role.model.preprocessor, own) for role, own in moves.items()]
        if states is not None:
            experience.append((self._joint, self._joined(states, moves, actions)))
        seen = step_locals(actions, outcomes)
        return len(actions), experience, self._team.record(self._renew()), lambda: seen

    def _joined(self, states: np.ndarray, moves: dict[Role, Transitions], actions: Actions) -> Transitions:
        assert self._joint is not None
        assert self._central is not None
        arrivals = (view for game in self._games for view in game.waiting.values() if view.agent not in actions[game])
        by_role = grouped(arrivals, lambda view: self._team.role_of[view.agent])
        newcomers = {role: (role.slots(views), *role.read(views)) for role, views in by_role.items()}
        is_over = np.array([not game.waiting for game in self._games])
        return self._joint.joined(states, moves, self._central.of(self._games), newcomers, is_over)

    def _renew(self) -> list[Result]:
        """Start new episodes in the games that are over, and return how the learners did in the old ones."""
        results = []
        for game in self._games:
            if not game.waiting:
                own = {agent: total for agent, total in game.returns.items() if self._rival_of(game, agent) is None}
                results.append(Result(own, game.length))
                self._new_episode(game)
        return results

    def _new_episode(self, game: Game) -> None:
        rng = self._run.streams["env"]
        game.reset(int(rng.integers(2**31)))
        self._look_at(game)
        self._rivals[game.index] = None
        if self._pool.rivals and rng.random() < self._run.settings.pool_share:
            self._rivals[game.index] = rng.integers([len(self._team.role_of), len(self._pool.rivals)]).tolist()

    def _look_at(self, game: Game) -> None:
        if self._central is not None:
            self._central.look_at(game)

    def _rival_of(self, game: Game, agent: Any) -> int | None:
        rival = self._rivals[game.index]
        return None if rival is None or self._team.role_of[agent].seats[agent] == rival[0] else rival[1]

    def _player_of(self, view: View) -> tuple[Role, int | None]:
        return self._team.role_of[view.agent], self._rival_of(view.game, view.agent)

    def _act(self, player: tuple[Role, int | None], views: list[View]) -> np.ndarray:
        role, rival = player
        packed, masks = role.read(views)
        if rival is not None:
            runner = self._pool.rivals[rival % len(self._pool.rivals)]
            return runner.act(packed, masks, self._run.rng, None, memories_for(runner, views))
        if not role.learns:
            return role.act(packed, masks, self._run.rng, views=views)
        learner, slots = role.model, role.slots(views)
        actions, notes = learner.preprocessor.decide(packed, masks, slots)
        columns = {"observations": packed, "actions": actions, **{_NOTE + name: note for name, note in notes.items()}}
        if masks is not None:
            columns["masks"] = masks
        if learner.networks.state_size is not None and self._central is not None:
            columns["states"] = self._central.read(role, views, packed, is_new=True)
        held = self._open_actions.setdefault(role.name, {})
        if masks is None and "masks" in held:
            held["masks"][slots] = True
        for name, column in columns.items():
            if name not in held:
                held[name] = np.ones((learner.n_envs, *column.shape[1:]), column.dtype)
            held[name][slots] = column
        return role.action_codec.to_env(actions)

    def _transitions(self, role: Role, views: list[View]) -> Transitions:
        slots, (packed, masks) = role.slots(views), role.read(views)
        held = {name: column[slots] for name, column in self._open_actions[role.name].items()}
        central = self._central if "states" in held else None
        return Transitions(
            slots,
            held["observations"],
            held["actions"],
            np.array([view.reward for view in views]),
            packed,
            np.array([view.terminated for view in views]),
            np.array([view.truncated for view in views]),
            held.get("masks"),
            masks,
            [view.info for view in views],
            {name.removeprefix(_NOTE): column for name, column in held.items() if name.startswith(_NOTE)},
            held.get("states"),
            None if central is None else central.read(role, views, packed, is_new=False),
        )

    def snapshot(self) -> dict[str, Any]:
        games = [
            {
                "seed": game.seed,
                "length": game.length,
                "actions": [np.array(game.history.get(agent, [])) for agent in self._team.role_of],
                "observations": self._fingerprint(game),
                "rival": self._rivals[game.index],
                "memories": [game.memories[agent].state for agent in self._team.role_of],
            }
            for game in self._games
        ]
        return {
            "games": games,
            "open_actions": [self._open_actions.get(r.name, {}) for r in self._team.learning_roles],
        }

    def resume(self, snapshot: dict[str, Any], *, replay: bool) -> str | None:
        """Play the games of a snapshot again up to where they were, or return why that cannot be done."""
        if not replay:
            return "a team's episodes go on only by being replayed"
        if len(snapshot["games"]) != len(self._games):
            return f"they ran in {len(snapshot['games'])} environment(s), and now there are {len(self._games)}"
        if len(snapshot["open_actions"]) != len(self._team.learning_roles):
            return "other policies learned in them"
        for game, saved in zip(self._games, snapshot["games"], strict=True):
            if saved["length"] > MAX_REPLAYED_STEPS:
                return f"they ran for more than {MAX_REPLAYED_STEPS:,} steps"
            if not self._replays(game, saved):
                return f"{game.name} did not repeat them from the same seeds and actions"
            self._look_at(game)
            for agent, state in zip(self._team.role_of, saved.get("memories", ()), strict=False):
                game.memories[agent].state = state
            self._rivals[game.index] = saved["rival"] if self._pool.rivals else None
        for role, columns in zip(self._team.learning_roles, snapshot["open_actions"], strict=True):
            held = self._open_actions[role.name] = {name: column.copy() for name, column in columns.items()}
            if held:
                held["observations"] = from_bytes(held["observations"], role.codec.dtype)
        self._resets_seen = self.envs.resets
        return None

    def _replays(self, game: Game, saved: dict[str, Any]) -> bool:
        remaining = {
            agent: list(actions)[::-1] for agent, actions in zip(self._team.role_of, saved["actions"], strict=True)
        }
        game.reset(saved["seed"])
        for _ in range(saved["length"]):
            if not game.waiting or not all(remaining[agent] for agent in game.waiting):
                return False
            game.step({agent: remaining[agent].pop() for agent in game.waiting})
        return np.array_equal(self._fingerprint(game), saved["observations"])

    def _fingerprint(self, game: Game) -> np.ndarray:
        packed = (self._team.role_of[agent].read([view])[0] for agent, view in game.waiting.items())
        return np.frombuffer(b"".join(as_bytes(rows).tobytes() for rows in packed), np.uint8)

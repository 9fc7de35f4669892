"""The game tree of a turn-based `JitEnv`. A position is its state, followed by the number of moves so far."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pearl_zoo.engine import Engine
from pearl_zoo.envs.batch import layers
from pearl_zoo.envs.compiled.board_games import compiled_version
from pearl_zoo.envs.compiled.checks import check
from pearl_zoo.envs.compiled.interface import defines, takes_turns
from pearl_zoo.envs.compiled.jit.dynamics import JitDynamics
from pearl_zoo.envs.compiled.layout import Layout
from pearl_zoo.games.aec_tree import AECTree
from pearl_zoo.games.tree import GameTree, Outcome


def tree_of(env: Any, *, eager: bool = False) -> GameTree:
    """Return the fastest tree for a PettingZoo environment. With `eager`, a compiled game runs as plain Python."""
    simulator = vars(env).get("simulator") or compiled_version(list(layers(env)))
    return CompiledTree(simulator, eager=eager) if simulator is not None and takes_turns(simulator) else AECTree(env)


class CompiledTree(GameTree):
    """Each method is one call of the simulator's compiled code, on any number of positions."""

    def __init__(self, simulator: Any, *, eager: bool = False) -> None:
        check(simulator)
        super().__init__(type(simulator).__name__, simulator.agents, [simulator.action_space])
        self.simulator, self.engine = simulator, Engine(eager=eager)
        self._layout, self._dynamics = Layout(simulator), JitDynamics(simulator)
        self._dynamics.prepare(self.engine, 1)

    def start(self, seeds: Sequence[int]) -> np.ndarray:
        noise = np.concatenate([self._noise(np.random.default_rng(seed), 1) for seed in seeds])
        return self.positions(self._dynamics.call("initial", noise)[0], np.zeros(len(seeds)))

    def position_of(self, env: Any) -> np.ndarray:
        if (position := getattr(env.unwrapped, "position", None)) is not None:
            return self.positions(position["state"], position["lengths"])
        state = self.simulator.state_of(env)  # it is the original of a built-in game
        return self.positions(state[None], state[-1:])

    def positions(self, states: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        return np.column_stack([states, lengths])

    def to_move(self, positions: np.ndarray) -> np.ndarray:
        return self._dynamics.call("current_player", positions[:, :-1])[0]

    def legal_moves(self, positions: np.ndarray) -> np.ndarray:
        if (entries := self._layout.mask_entries) is not None:
            return self._views(positions, entries) != 0
        if self._layout.has_mask_method:
            return self._dynamics.call("action_masks", positions[:, :-1])[0]
        return np.ones((len(positions), self.n_moves), bool)

    def observe(self, positions: np.ndarray) -> np.ndarray:
        return self._layout.packed(self._views(positions, slice(None)).reshape(-1, *self._layout.observation[1:]))

    def play(self, positions: np.ndarray, moves: np.ndarray, rng: np.random.Generator) -> Outcome:
        actions, noise = moves.astype(np.int64) + self.first_action, self._noise(rng, len(moves))
        states, rewards, terminated = self._dynamics.call("transition", positions[:, :-1], actions, noise)
        lengths, limit = positions[:, -1] + 1, self.simulator.max_episode_steps or np.inf
        return Outcome(self.positions(states, lengths), rewards, terminated | (lengths >= limit))

    def _views(self, positions: np.ndarray, entries: slice) -> np.ndarray:
        """Return some entries of the flattened observations of the players to move."""
        states, count = positions[:, :-1], len(positions)
        values = self._dynamics.call("observe", states)[0] if defines(type(self.simulator), "observe") else states
        size = math.prod(self._layout.observation[1:])
        values = values.reshape(count, values.shape[1] // size, size)
        return values[np.arange(count), self.to_move(positions) if values.shape[1] > 1 else 0, entries]

    def _noise(self, rng: np.random.Generator, count: int) -> np.ndarray:
        size = self.simulator.noise_size
        return self._dynamics.draw(rng, (count, size)) if size else np.zeros((count, 1), np.int64)

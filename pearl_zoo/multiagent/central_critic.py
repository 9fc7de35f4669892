"""What a centralised critic reads (Yu et al., 2022, arXiv:2103.01955)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pearl_zoo.errors import UsageError
from pearl_zoo.multiagent.games import Game, View
from pearl_zoo.multiagent.roles import Role
from pearl_zoo.spaces.normalize import Normalizer
from pearl_zoo.storage.state import capture, restore


class CentralStates:
    """The game's state, then the agent's own observation and its seat, which say whose value is asked for.

    The state is `state()` where the environment has a `state_space`, and else all observations side by side,
    with zeros for absent agents.
    """

    def __init__(self, roles: Sequence[Role], state_size: int | None, normalize: bool) -> None:
        self._uses_state = state_size is not None
        self._places: dict[Any, tuple[Role, slice]] = {}
        joined = 0
        for role in roles:
            for agent in role.agents:
                self._places[agent] = role, slice(joined, joined + role.plain.size)
                joined += role.plain.size
        self.size = joined if state_size is None else state_size
        self._states: dict[int, np.ndarray] = {}
        self._normalizers = {}
        for role in roles if normalize else ():
            columns = np.arange(self.size_for(role)) < self.size + role.codec.size
            self._normalizers[role.name] = Normalizer(columns)

    def size_for(self, role: Role) -> int:
        return self.size + role.codec.size + len(role.agents)

    def look_at(self, game: Game) -> None:
        """Note a game's state, after each of its resets and steps."""
        if not self._uses_state:
            state = np.zeros(self.size, np.float32)
            for agent, observation in game.observations().items():
                role, columns = self._places[agent]
                state[columns] = role.plain.features(role.plain.pack([observation]))[0]
        else:
            try:
                state = np.array(game.state(), np.float32).ravel()
            except Exception as error:
                if game.waiting:
                    raise UsageError(
                        f"Centralised training needs {game.name}.state(), which failed: {error!r}"
                    ) from error
                return  # some have no state once the episode is over, so the last one stands in
            if state.shape != (self.size,) or not np.isfinite(state).all():
                raise game.fault("the critic", f"a state that is not {self.size} finite numbers")
        self._states[game.index] = state

    def of(self, games: Sequence[Game]) -> np.ndarray:
        return np.array([self._states[game.index] for game in games])

    def read(self, role: Role, views: Sequence[View], packed: np.ndarray, *, is_new: bool) -> np.ndarray:
        """Return the critic's input for each view. New ones update the normaliser."""
        states = self.of([view.game for view in views])
        return self.rows(role, states, packed, [role.seats[view.agent] for view in views], is_new=is_new)

    def rows(self, role: Role, states: np.ndarray, packed: np.ndarray, seats: Any, *, is_new: bool) -> np.ndarray:
        rows = np.concatenate(
            [states, role.codec.features(packed), np.eye(len(role.agents), dtype=np.float32)[seats]], 1
        )
        normalizer = self._normalizers.get(role.name)
        if normalizer is None:
            return rows
        if is_new:
            normalizer.update(rows)
        return normalizer(rows)

    def state_dict(self) -> dict[str, Any]:
        return {"normalizers": capture(list(self._normalizers.values()))}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for normalizer, stored in zip(self._normalizers.values(), state["normalizers"], strict=True):
            restore(normalizer, stored)

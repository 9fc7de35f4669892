"""A team's games, stepped in worker processes. The policies stay in this one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from pearl_zoo.envs.episodes import MAX_REPLAYED_STEPS
from pearl_zoo.errors import WorkerError
from pearl_zoo.multiagent.games import Game, Games, View, game_for
from pearl_zoo.workers.backend import LostError
from pearl_zoo.workers.pool import Pool, report_loss

Order = tuple[int, str, Any]  # the game, and "reset" with a seed, "step" with actions or "open" with None


@dataclass(frozen=True)
class _Report:
    """A game after an order. Its views name no game."""

    views: list[View]
    waiting: list[View]
    returns: dict[Any, float]
    observations: dict[Any, Any]
    state: Any  # or the error that asking for it raised


class GamesInWorkers(Games):
    """Game i lives in worker i modulo their number. One that dies is replaced, and its games are played again."""

    def __init__(self, local: Games, make: Callable[[], Any], pool: Pool) -> None:
        self.pool = pool
        super().__init__(local.first(1)[0].env, local.n_envs, make, local.max_steps)
        pool.serve(partial(_Host, make, self.name))

    def first(self, count: int) -> list[Game]:
        while len(self._games) < count:
            self._add(self._games[0].env)
        return self._games[:count]

    def _add(self, env: Any) -> None:
        self._games.append(_RemoteGame(env, len(self._games), self))

    def step(self, actions: dict[Game, dict[Any, Any]]) -> list[list[View]]:
        reports = self.carry_out([(game.index, "step", game.as_given(own)) for game, own in actions.items()])
        for game in actions:
            game.report = reports[game.index]  # type: ignore[attr-defined]
        return super().step(actions)

    def carry_out(self, orders: list[Order]) -> dict[int, _Report]:
        reports: dict[int, _Report] = {}
        losses = 0
        while waiting := [order for order in orders if order[0] not in reports]:
            calls = {}
            for worker in {index % self.pool.size for index, _, _ in waiting}:
                own = [order for order in waiting if order[0] % self.pool.size == worker]
                calls[worker] = [] if self.pool.is_serving(worker) else self._replays(worker), own, self.shows_states
            for answer in self.pool.each("carry_out", calls).values():
                if isinstance(answer, LostError):
                    report_loss(answer, losses := losses + 1)
                else:
                    reports |= answer
        return reports

    def _replays(self, worker: int) -> list[Order]:
        games: list[Any] = self._games[worker :: self.pool.size]
        if any(game.waiting and game.length > MAX_REPLAYED_STEPS for game in games):
            raise WorkerError(
                f"A worker is gone, and episodes of over {MAX_REPLAYED_STEPS:,} steps cannot be replayed."
            )
        return [order for game in games if game.waiting for order in game.orders]

    def close(self) -> None:
        self.pool.stop()
        self._games[0].env.close()


class _RemoteGame(Game):
    """`env` is a copy in this process that is never stepped, and only tells the spaces."""

    report: _Report

    def __init__(self, env: Any, index: int, games: GamesInWorkers) -> None:
        super().__init__(env, index, games.name, games.max_steps)
        self._games = games
        self.orders: list[Order] = []  # of this episode

    def _reset(self) -> None:
        self.waiting, self.orders = {}, [(self.index, "reset", self.seed)]
        self._take(self._games.carry_out(self.orders)[self.index])

    def _step(self, actions: dict[Any, Any]) -> list[View]:
        order = self.index, "step", actions
        report = vars(self).pop("report", None) or self._games.carry_out([order])[self.index]
        self.orders += [order] if self.length <= MAX_REPLAYED_STEPS else []
        return self._take(report)

    def open_outcomes(self) -> list[View]:
        return self._take(self._games.carry_out([(self.index, "open", None)])[self.index])

    def _take(self, report: _Report) -> list[View]:
        for view in (*report.views, *report.waiting):
            view.game = self
            if view.is_done:
                self.memories.pop(view.agent, None)
        self.waiting, self.returns, self._latest = {view.agent: view for view in report.waiting}, report.returns, report
        return report.views

    def observations(self) -> dict[Any, Any]:
        return self._latest.observations

    def state(self) -> Any:
        if isinstance(self._latest.state, Exception):
            raise self._latest.state
        return self._latest.state


class _Host:
    """In a worker: the real games."""

    def __init__(self, make: Callable[[], Any], name: str) -> None:
        self._make, self._name = make, name
        self._games: dict[int, Game] = {}

    def carry_out(self, replays: list[Order], orders: list[Order], with_states: bool) -> dict[int, _Report]:
        for order in replays:
            self._obey(*order)
        return {order[0]: self._report(self._obey(*order), self._games[order[0]], with_states) for order in orders}

    def _obey(self, index: int, kind: str, argument: Any) -> list[View]:
        if index not in self._games:
            self._games[index] = game_for(self._make(), index, self._name, None)
        game = self._games[index]
        if kind == "reset":
            game.reset(argument)
            return []
        return game.advance(argument) if kind == "step" else game.open_outcomes()

    def _report(self, views: list[View], game: Game, with_states: bool) -> _Report:
        state = None
        try:
            state = game.state() if with_states and hasattr(game.env, "state_space") else None
        except Exception as error:  # whoever reads the state decides whether that matters
            state = RuntimeError(repr(error))
        bare = [[replace(view, game=None) for view in own] for own in (views, game.waiting.values())]  # type: ignore[arg-type]
        return _Report(bare[0], bare[1], game.returns, game.observations() if with_states else {}, state)

    def close(self) -> None:
        for game in self._games.values():
            game.env.close()

"""Players that have no network: a user's function, or a built-in player."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from pearl_zoo.errors import UsageError, warn
from pearl_zoo.games.minimax import minimax
from pearl_zoo.games.players import is_built_in, search_depth
from pearl_zoo.games.tree import GameTree
from pearl_zoo.multiagent.layout import AgentGroup
from pearl_zoo.rollout.rules import Rule
from pearl_zoo.storage.values import Custom, from_data, to_data

Positions = Callable[[], tuple[GameTree, np.ndarray]]  # gives the game's tree, and the position of each row


class ScriptedPlayer:
    """`player` is a function, the name of a built-in player, or the placeholder of a function in a model file."""

    def __init__(self, player: Any, group: AgentGroup) -> None:
        self._player, self._depth, self._group = player, search_depth(player), group
        is_rule = self._depth is None and not isinstance(player, Custom)
        self._rule = Rule(player, group.codec, group.action_codec) if is_rule else None

    def act(
        self, packed: np.ndarray, masks: np.ndarray | None, rng: np.random.Generator, positions: Positions | None
    ) -> np.ndarray:
        """Return actions in the environment's form."""
        if self._rule is not None:
            actions = self._rule.act(packed, masks, rng)
            if masks is not None and callable(self._player):
                self._warn_if_illegal(actions, masks)
            return actions
        if self._depth is None:
            raise UsageError(
                f"The opponent {self._player.name} is a function, and a model file stores only its name. Supply the "
                "setting that has it again, as in load(path, opponents=...), or on the command line name its module "
                "with --gym-packages."
            )
        if positions is None:
            raise UsageError(
                f"The opponent {self._player!r} looks ahead in the game, so it cannot act on an observation alone. "
                "Pass only the other agents' observations."
            )
        tree, own = positions()
        return tree.first_action + minimax(tree, own, self._depth, rng)

    def _warn_if_illegal(self, actions: np.ndarray, masks: np.ndarray) -> None:
        start = getattr(self._group.action_codec.space, "start", None)
        if isinstance(start, np.integer) and not masks[np.arange(len(masks)), actions.ravel() - start].all():
            message = (
                f"The opponent {name_of(self._player)} chose an action that the mask forbids, and the environment "
                "decides what follows. Give the function a parameter `action_masks` to receive the legal actions."
            )
            warn(message)


def is_scripted(player: Any) -> bool:
    return is_built_in(player) or (callable(player) and not isinstance(player, type))


def name_of(player: Any) -> str:
    stored = from_data(to_data(player))
    return (stored.name if isinstance(stored, Custom) else str(stored)).rpartition(".")[2]


def distinct_names(names: Iterable[str]) -> list[str]:
    """Number the second and later uses of a name."""
    given = list(names)
    return [f"{name} ({given[:at].count(name) + 1})" if name in given[:at] else name for at, name in enumerate(given)]

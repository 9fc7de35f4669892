"""A team's episodes in progress. Version 1 kept a record for each game; now they have the form of a single agent's."""

import math
from typing import Any

import numpy as np


def migrate(manifest: dict[str, Any], state: dict[str, Any]) -> None:
    saved = state.get("replay", {}).get("episodes")
    if manifest["algorithm"] != "multiagent" or saved is None:
        return
    games = saved.pop("games", [])
    saved.update(open_actions=saved.get("open_actions", []), players=None, memories=[])
    saved["fingerprints"] = [game["observations"] for game in games]
    if not games:  # on a compiled simulator, whose state is stored as it was
        return
    spaces = [space for _, space in manifest["action_space"]["spaces"]]
    steps = max(game["length"] for game in games)
    actions = np.full((min(steps, 100_000), len(games), len(spaces), max(map(_action_size, spaces))), np.nan)
    players = np.full((len(games), len(spaces)), -1)
    for row, game in enumerate(games):
        # A replay gives each agent its own actions in order, so it does not matter at which steps they stand.
        for number, own in enumerate(game["actions"]):
            if len(own):
                actions[-len(own) :, row, number, : own[0].size] = own.reshape(len(own), -1)
        for number, memory in enumerate(game.get("memories", ())):
            saved["memories"] += [] if memory is None else [[row, number, memory]]
        if game["rival"] is not None:
            players[row], players[row, game["rival"][0]] = game["rival"][1], -1
    saved.update(seeds=[game["seed"] for game in games], lengths=np.array([game["length"] for game in games]))
    # The replay finds the observations again, and the games add up their returns themselves.
    saved.update(actions=actions, players=players, observations=None, masks=None, returns=np.zeros(len(games)))


def _action_size(space: dict[str, Any]) -> int:
    if "spaces" in space:
        return sum(_action_size(child[1] if space["type"] == "Dict" else child) for child in space["spaces"])
    if space["type"] == "MultiBinary":
        return int(np.prod(space["n"]))
    return math.prod(space["shape"]) if "shape" in space else np.size(space.get("nvec", 1))

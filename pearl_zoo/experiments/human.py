"""Lets a person play a game against an agent in the terminal."""

from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from pearl_zoo.agent import Agent
from pearl_zoo.agent.step_locals import Makers
from pearl_zoo.envs.team_ids import is_team_id
from pearl_zoo.errors import UsageError
from pearl_zoo.evaluation import episode_seeds
from pearl_zoo.experiments.arena import line_up_of, open_matches
from pearl_zoo.experiments.playback import render_modes
from pearl_zoo.multiagent.matches import one_against, points_of, scripted_line_up
from pearl_zoo.multiagent.roles import check_names
from pearl_zoo.multiagent.source import games_of
from pearl_zoo.spaces.observations import MASK_KEY

_VERDICTS = {1: "You win", 0.5: "It is a draw", 0: "You lose"}
_QUIT = ("q", "quit", "exit")


class _Quit(Exception):
    """The person has left the game."""


def play_against(model: Agent, side: str, n_games: int, seed: int | None, deterministic: bool) -> None:
    """Play games in which the person controls the agent named `side`, or a default if that is empty."""
    assert model.recipe is not None
    if not is_team_id(model.recipe.id):
        raise UsageError(f"--human needs a game with several players, but {model.recipe.id} has one. Remove --human.")
    has_text = "ansi" in render_modes(model)
    with open_matches([model], None, {"render_mode": "ansi"} if has_text else None, 1) as matches:
        layout, env = matches.layout, games_of(matches.envs).envs[0]
        agents = {str(agent): agent for agent in env.possible_agents}
        check_names("--human", [side := side or _untrained_side(model, list(agents))], agents, "player")
        person, seat = _Person(env, agents[side], has_text), layout.numbers[agents[side]]
        line_up = one_against(scripted_line_up(person.move, layout), seat, line_up_of("The agent", model, matches))
        matches = replace(matches, deterministic=deterministic, on_step=person.watch)
        print(f"You play {side}. Type the number of a move and press Enter, or q to quit.")
        for game_seed in episode_seeds(n_games, seed):
            try:
                (game,) = matches.play([line_up], [game_seed])
            except _Quit:
                print("You have left the game.")
                return
            print(f"{_VERDICTS[points_of(game.agent_returns, seat)]}. Your return is {game.agent_returns[seat]:g}.")


def _untrained_side(model: Agent, sides: list[str]) -> str:
    """Return the first side that an opponent played in training, or else the first of all."""
    team: Any = model
    learners = [member.name for member in model.team_members if member.learns]
    trained = {str(agent) for name in learners for agent in team.agents_by_policy[name]}
    return next((side for side in sides if side not in trained), sides[0])


class _Person:
    def __init__(self, env: Any, agent: Any, has_text: bool) -> None:
        self._env, self._agent, self._has_text, self._space = env, agent, has_text, env.action_space(agent)
        if not isinstance(self._space, Discrete):
            raise UsageError(f"--human needs Discrete actions, but {agent} has {self._space}. Remove --human.")

    def move(self, observation: Any, action_masks: np.ndarray) -> int:
        legal = [str(action) for action in self._space.start + np.flatnonzero(action_masks)]
        self._show(observation)
        while True:
            try:
                text = input(f"Your move ({', '.join(legal)}): ").strip()
            except EOFError:
                print()
                raise _Quit from None
            except UnicodeDecodeError:
                text = ""
            if text.lower() in _QUIT:
                raise _Quit
            if text in legal:
                return int(text)
            print(f"{text!r:.40} is not a legal move. Type one of the numbers in the list, or q to quit.")

    def watch(self, numbers: np.ndarray, shown: Makers) -> None:
        for agent, action in shown["actions"]()[0].items():
            if agent != self._agent:
                print(f"{agent} plays {action}.")
        if shown["dones"]()[0] and self._agent in (last := shown["new_obs"]()[0]):
            self._show(last[self._agent])

    def _show(self, observation: Any) -> None:
        print(f"\n{self._env.render() if self._has_text else board_text(observation, self._space)}")


def board_text(observation: Any, actions: Discrete) -> str:
    """Draw two planes of pieces, as PettingZoo's board games have, as a board. Anything else is shown as numbers."""
    if isinstance(observation, dict):
        parts = {key: part for key, part in observation.items() if key != MASK_KEY}
        texts = {key: board_text(part, actions) for key, part in parts.items()}
        return "\n".join(text if len(texts) == 1 else f"{key}:\n{text}" for key, text in texts.items())
    planes = np.asarray(observation) if not isinstance(observation, tuple) else np.zeros(0)
    if planes.shape[2:] != (2,) or not np.isin(planes, (0, 1)).all():
        return f"Observation: {observation}"
    labels = np.arange(actions.start, actions.start + actions.n).astype(str)
    empty = labels.reshape(planes.shape[:2]) if actions.n == planes[..., 0].size else "."
    rows = np.where(planes[..., 0], "X", np.where(planes[..., 1], "O", empty)).tolist()
    rows += [labels.tolist()] if actions.n == planes.shape[1] and len(rows) > 1 else []
    lines = [" ".join(cell.rjust(len(labels[-1])) for cell in row) for row in rows]
    return "\n".join([f"{lines[0]}    You are X.", *lines[1:]])

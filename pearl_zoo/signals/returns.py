"""Return and advantage estimators.

The NumPy functions take one row for each step. `next_values[t]` is the value of the observation that step t
led to, which at a time limit is the episode's true last one. Termination wins if both flags are set. Rows are
one stream in order of time, unless `slots` says to which stream each belongs.
"""

from typing import TypeVar

import numpy as np
from torch import Tensor

Values = TypeVar("Values", Tensor, np.ndarray)


def td_target(rewards: Values, next_values: Values, discounts: Values) -> Values:
    """The TD(0) target. `discounts` is gamma (gamma^n after n steps), and zero where the episode terminated."""
    return rewards + discounts * next_values


def soft_q_target(
    rewards: Tensor, next_q_values: Tensor, next_log_probs: Tensor, discounts: Tensor, ent_coef: Tensor | float
) -> Tensor:
    """The TD(0) target with the entropy bonus of the next action."""
    return td_target(rewards, next_q_values - ent_coef * next_log_probs, discounts)


def successors(done: np.ndarray, slots: np.ndarray | None = None) -> np.ndarray:
    """Return for each row the next row of its episode, or -1."""
    slots = np.zeros(len(done), int) if slots is None else np.asarray(slots)
    order = slots.argsort(kind="stable")
    rows, next_rows, following = order[:-1], order[1:], np.empty_like(order)
    following[rows] = np.where(slots[rows] == slots[next_rows], next_rows, -1)
    following[order[-1:]] = following[done] = -1
    return following


def generalized_advantages(
    rewards: np.ndarray,
    values: np.ndarray,
    next_values: np.ndarray,
    terminated: np.ndarray,
    truncated: np.ndarray,
    gamma: float,
    gae_lambda: float,
    slots: np.ndarray | None = None,
) -> np.ndarray:
    """GAE (Schulman et al., 2016): the discounted sum of the TD errors that follow in the episode."""
    errors = td_target(rewards, next_values, gamma * ~terminated) - values
    return _discounted_sums(errors, successors(terminated | truncated, slots), gamma * gae_lambda)


def lambda_returns(
    rewards: np.ndarray,
    next_values: np.ndarray,
    terminated: np.ndarray,
    truncated: np.ndarray,
    gamma: float,
    td_lambda: float,
    slots: np.ndarray | None = None,
) -> np.ndarray:
    """TD(lambda) returns: TD(0) targets at 0, and Monte Carlo returns at 1."""
    following = successors(terminated | truncated, slots)
    bootstrap = gamma * ~terminated * np.where(following < 0, 1, 1 - td_lambda)
    return _discounted_sums(rewards + bootstrap * next_values, following, gamma * td_lambda)


def n_step_returns(
    rewards: np.ndarray,
    next_values: np.ndarray,
    terminated: np.ndarray,
    truncated: np.ndarray,
    gamma: float,
    n_steps: int,
    slots: np.ndarray | None = None,
) -> np.ndarray:
    """Up to `n_steps` rewards, then the value of where they led."""
    following = successors(terminated | truncated, slots)
    returns = td_target(rewards, next_values, gamma * ~terminated)
    for _ in range(n_steps - 1):
        returns = np.where(following < 0, returns, rewards + gamma * returns[following])
    return returns


def explained_variance(values: np.ndarray, returns: np.ndarray) -> float:
    """1 for a perfect critic, 0 for one no better than a constant."""
    variance = float(returns.var(dtype=np.float64))
    return 1 - float((returns - values).var(dtype=np.float64)) / variance if variance else float("nan")


def _discounted_sums(terms: np.ndarray, following: np.ndarray, decay: float) -> np.ndarray:
    sums = [*terms.tolist(), 0.0]  # the successor -1 reads this zero
    for row, successor in reversed(list(enumerate(following.tolist()))):
        sums[row] += decay * sums[successor]
    return np.array(sums[:-1])

"""Our optimiser behind the interface of torch's."""

from typing import Any
from weakref import WeakKeyDictionary

import torch

from pearl_zoo.agent.learner import Learner
from pearl_zoo.engine import Optimizer

_groups: WeakKeyDictionary[Optimizer, tuple[int, dict[str, Any]]] = WeakKeyDictionary()


class OptimizerView:
    """As in SB3, a learning rate that is written here lasts until the agent's next update."""

    def __init__(self, ours: Optimizer, agent: Learner) -> None:
        self._ours, self._agent = ours, agent
        self.state_dict, self.load_state_dict = ours.state_dict, ours.load_state_dict

    @property
    def param_groups(self) -> list[dict[str, Any]]:
        ours, updates = self._ours, self._agent.run_state.n_updates
        if ours not in _groups or _groups[ours][0] != updates:
            _groups[ours] = updates, {**ours.options, "lr": self._agent.scheduled("learning_rate")}
        _groups[ours][1]["params"] = list(ours.parameters)
        return [_groups[ours][1]]

    def zero_grad(self, set_to_none: bool = True) -> None:
        for parameter in self._ours.parameters:
            parameter.grad = None

    def step(self) -> None:
        """Apply the gradients that `backward` has left on the parameters."""
        ours = self._ours
        parts = [torch.zeros_like(weight) if weight.grad is None else weight.grad for weight in ours.parameters]
        ours.gradient.copy_(torch.cat([part.flatten() for part in parts]))
        ours.step(float(self.param_groups[0]["lr"]))

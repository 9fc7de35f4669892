"""Our memories as sb3-contrib's RecurrentPPO shows them: torch's LSTM, and states that are tuples of tensors."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from pearl_zoo.models.memory import Lstm, Memory
from pearl_zoo.models.recall import RecurrentEncoder


class RNNStates(NamedTuple):
    pi: tuple[Tensor, ...]
    vf: tuple[Tensor, ...]


class _LstmOnOurWeights(nn.LSTM):
    def flatten_parameters(self) -> None:
        """On a GPU, torch would move the weights out of the block of memory that our optimiser updates."""


def as_torch_lstm(memory: Memory | None) -> nn.LSTM | None:
    """Return torch's module with the very parameters of this memory, if it is an LSTM."""
    if not isinstance(memory, Lstm):
        return None
    weights = dict(memory.named_parameters())
    lstm = _LstmOnOurWeights(weights["weight_ih_l0"].shape[1], memory.size, memory.layers, device="meta")
    for name, weight in weights.items():
        setattr(lstm, name, weight)
    return lstm


def unroll(
    encoder: RecurrentEncoder, features: Tensor, states: tuple[Tensor, ...], episode_starts: Tensor
) -> tuple[Tensor, tuple[Tensor, ...]]:
    """Return the memory's output for each row, and its last states, each of which is `[layers, sequences, size]`.

    The rows are sequences of equal length, laid end to end.
    """
    memory, count = encoder.memory, states[0].shape[1]
    inputs = encoder.encoder(features).unflatten(0, (count, -1)).transpose(0, 1)
    resets = torch.as_tensor(episode_starts, device=inputs.device).reshape(count, -1).T.bool()
    state = torch.stack(list(states)).permute(2, 1, 0, 3).flatten(1).float()
    outputs, state = memory(inputs, state, resets)
    parts = state.unflatten(1, (memory.layers, memory.parts, -1)).permute(2, 1, 0, 3) if memory.state_size else ()
    return outputs.transpose(0, 1).flatten(0, 1), tuple(parts)

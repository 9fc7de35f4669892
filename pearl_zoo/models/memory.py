"""The memory modules of recurrent policies: LSTM, GRU and transformer.

Each is called as `memory(inputs, state, resets)`, with inputs `[steps, rows, features]` and a state of
`[rows, state_size]` that is zero at an episode's start. `resets` marks the steps that start a new episode, and is None
if there are none. It returns outputs `[steps, rows, size]` and the last state.
"""

import math
from collections.abc import Sequence
from typing import ClassVar

import torch
from torch import Tensor, nn

from pearl_zoo.engine.loops import recurrence
from pearl_zoo.errors import UsageError
from pearl_zoo.models.distributions import masked


class Memory(nn.Module):
    size: int
    state_size: int
    # `predict` shows the state as `parts` arrays of `[layers, rows, ...]`, as torch's LSTM has it.
    layers, parts = 1, 1


class Recurrent(Memory):
    """Stacked cells whose weights have the names, the order of gates and the first values of torch's own."""

    gates: ClassVar[int]

    def __init__(self, in_features: int, size: int, layers: int) -> None:
        super().__init__()
        self.size, self.layers, self.state_size = size, layers, layers * self.parts * size
        for layer in range(layers):
            columns = {"weight_ih": [size if layer else in_features], "weight_hh": [size], "bias_ih": [], "bias_hh": []}
            for name, shape in columns.items():
                first = torch.empty(self.gates * size, *shape).uniform_(-(size**-0.5), size**-0.5)
                self.register_parameter(f"{name}_l{layer}", nn.Parameter(first))

    @torch.no_grad()
    def lengthen_time_scales(self) -> None:
        """Raise the bias of the LSTM's forget gate or the GRU's update gate, which is the second gate in both cells.

        The units' time constants then range from 2 to about 55 steps. This follows the idea of chrono initialisation
        (Tallec and Ollivier, 2018).
        """
        for layer in range(self.layers):
            bias = getattr(self, f"bias_ih_l{layer}")
            bias[self.size : 2 * self.size] += torch.linspace(0, 4, self.size, device=bias.device)

    @staticmethod
    def cell(from_input: Tensor, state: Tensor, weight: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
        raise NotImplementedError

    def forward(self, inputs: Tensor, state: Tensor, resets: Tensor | None) -> tuple[Tensor, Tensor]:
        last_states = []
        for layer, first in enumerate(state.chunk(self.layers, -1)):
            weight_ih, weight_hh, bias_ih, bias_hh = (
                getattr(self, f"{name}_l{layer}") for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
            )
            projected = nn.functional.linear(inputs, weight_ih, bias_ih)  # for all steps in one product
            weight = weight_hh.T if len(inputs) == 1 else weight_hh.T.contiguous()
            inputs, last = recurrence(self._step, _with_resets(projected, resets), first, (weight, bias_hh))
            last_states.append(last)
        return inputs, torch.cat(last_states, -1)

    def _step(self, now: Sequence[Tensor], state: Tensor, weight: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
        return self.cell(now[0], _after_reset(state, now), weight, bias)


class Lstm(Recurrent):
    """Hochreiter and Schmidhuber, 1997."""

    gates, parts = 4, 2

    @staticmethod
    def cell(from_input: Tensor, state: Tensor, weight: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
        hidden, cell = state.chunk(2, -1)
        input_gate, forget_gate, candidate, output_gate = (from_input + torch.addmm(bias, hidden, weight)).chunk(4, -1)
        cell = forget_gate.sigmoid() * cell + input_gate.sigmoid() * candidate.tanh()
        hidden = output_gate.sigmoid() * cell.tanh()
        return hidden, torch.cat([hidden, cell], -1)


class Gru(Recurrent):
    """Cho et al., 2014."""

    gates = 3

    @staticmethod
    def cell(from_input: Tensor, state: Tensor, weight: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
        reset, update, candidate = from_input.chunk(3, -1)
        own_reset, own_update, own_candidate = torch.addmm(bias, state, weight).chunk(3, -1)
        candidate = (candidate + (reset + own_reset).sigmoid() * own_candidate).tanh()
        hidden = candidate + (update + own_update).sigmoid() * (state - candidate)
        return hidden, hidden


class Transformer(Memory):
    """Each block attends to its own inputs of this step and of the last `window`, as in Transformer-XL.

    The state holds those inputs, and a flag for each that says whether it belongs to this episode.
    """

    def __init__(self, in_features: int, size: int, layers: int, window: int) -> None:
        super().__init__()
        if size % 2:
            raise UsageError(f"A transformer's memory_size must be even, not {size}.")
        self.size, self.window, self.state_size = size, window, window * (layers * size + 1)
        self.embedding = nn.Linear(in_features, size)
        self.blocks = nn.ModuleList(_Block(size, math.gcd(size // 2, 4)) for _ in range(layers))

    def forward(self, inputs: Tensor, state: Tensor, resets: Tensor | None) -> tuple[Tensor, Tensor]:
        window, steps = self.window, len(inputs)
        times = torch.arange(window + steps, dtype=inputs.dtype, device=inputs.device)
        ages = times[window:, None] - times
        # Episodes are numbered from that of the state. A place in it that is empty belongs to none.
        own = (
            torch.zeros_like(inputs[..., 0].T) if resets is None else resets.T.float() @ (ages[:, window:] <= 0).float()
        )
        episodes = torch.cat([state[:, :window] - 1, own], 1)
        is_visible = (own[:, :, None] == episodes[:, None]) & (ages >= 0) & (ages <= window)
        is_kept = (episodes[:, -window:] == episodes[:, -1:]).float()

        current, kept = self.embedding(inputs).transpose(0, 1), [is_kept]
        for block, earlier in zip(self.blocks, state[:, window:].chunk(len(self.blocks), 1), strict=True):
            seen = torch.cat([earlier.unflatten(1, (window, self.size)), current], 1)
            kept.append((seen[:, -window:] * is_kept[..., None]).flatten(1))
            current = block(current, seen, times, is_visible)
        return current.transpose(0, 1), torch.cat(kept, 1)


class _Block(nn.Module):
    """Attention with rotary positions (Su et al., 2021), which depend on distance alone, and then an MLP."""

    frequencies: Tensor

    def __init__(self, size: int, heads: int) -> None:
        super().__init__()
        self.heads, pairs = heads, size // heads // 2
        self.norm, self.query, self.out = nn.LayerNorm(size), nn.Linear(size, size), nn.Linear(size, size)
        self.key, self.value = nn.Linear(size, size), nn.Linear(size, size)
        self.mlp = nn.Sequential(nn.LayerNorm(size), nn.Linear(size, size), nn.ReLU(), nn.Linear(size, size))
        # From a quarter turn in each step down to one in a hundred steps.
        self.register_buffer("frequencies", math.pi / 2 * 0.01 ** torch.linspace(0, 1, pairs), persistent=False)

    def forward(self, current: Tensor, seen: Tensor, times: Tensor, is_visible: Tensor) -> Tensor:
        steps, normal, angles = current.shape[1], self.norm(seen), times[:, None] * self.frequencies
        queries = _rotated(self._by_head(self.query(normal[:, -steps:])), angles[-steps:])
        keys = _rotated(self._by_head(self.key(normal)), angles)
        weights = masked(queries @ keys.transpose(2, 3) * keys.shape[-1] ** -0.5, is_visible[:, None]).softmax(-1)
        current = current + self.out((weights @ self._by_head(self.value(normal))).transpose(1, 2).flatten(2))
        return current + self.mlp(current)

    def _by_head(self, values: Tensor) -> Tensor:
        return values.unflatten(2, (self.heads, -1)).transpose(1, 2)


def _rotated(values: Tensor, angles: Tensor) -> Tensor:
    (x, y), cos, sin = values.chunk(2, -1), angles.cos(), angles.sin()
    return torch.cat([x * cos - y * sin, x * sin + y * cos], -1)


class OwnMemory(Memory):
    """A user's module, which takes one step: `module(inputs, state)` returns the output and the next state."""

    def __init__(self, module: nn.Module, in_features: int) -> None:
        super().__init__()
        self.module, self.state_size = module, getattr(module, "state_size", 0)
        try:
            with torch.no_grad():
                output, state = module.cpu().eval()(torch.zeros(2, in_features), torch.zeros(2, self.state_size))
            if not self.state_size or output.ndim != 2 or state.shape != (2, self.state_size):
                raise ValueError(
                    f"it returned the shapes {list(output.shape)} and {list(state.shape)} for a batch of 2"
                )
        except (RuntimeError, AttributeError, TypeError, ValueError) as error:
            raise UsageError(
                "A custom memory module needs an attribute state_size. It is called with inputs of shape [batch, "
                f"{in_features}] and a state of shape [batch, state_size], and must return outputs of shape [batch, "
                f"features] and the next state. This one fails: {error}"
            ) from error
        self.size = output.shape[1]

    def forward(self, inputs: Tensor, state: Tensor, resets: Tensor | None) -> tuple[Tensor, Tensor]:
        named = dict(self.module.named_parameters())

        def step(now: Sequence[Tensor], state: Tensor, *weights: Tensor) -> tuple[Tensor, Tensor]:
            given = dict(zip(named, weights, strict=True))
            return torch.func.functional_call(self.module, given, (now[0], _after_reset(state, now)))

        return recurrence(step, _with_resets(inputs, resets), state, tuple(named.values()))


class NoMemory(Memory):
    """The linear layer that sb3-contrib gives a critic in place of an LSTM."""

    def __init__(self, in_features: int, size: int) -> None:
        super().__init__()
        self.size, self.state_size, self.linear = size, 0, nn.Linear(in_features, size)

    def forward(self, inputs: Tensor, state: Tensor, resets: Tensor | None) -> tuple[Tensor, Tensor]:
        return self.linear(inputs), state


def _with_resets(inputs: Tensor, resets: Tensor | None) -> tuple[Tensor, ...]:
    return (inputs,) if resets is None else (inputs, resets[..., None])


def _after_reset(state: Tensor, now: Sequence[Tensor]) -> Tensor:
    return state if len(now) == 1 else state.masked_fill(now[1], 0)

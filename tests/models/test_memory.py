"""The memories themselves, against torch's layers and against their own single steps."""

import pytest
import torch
from torch import nn
from toy_agents import Leaky

from pearl_zoo.models.memory import Gru, Lstm, OwnMemory, Transformer

MEMORIES = {
    "lstm": lambda: Lstm(3, 4, 2),
    "gru": lambda: Gru(3, 4, 2),
    "transformer": lambda: Transformer(3, 8, 2, window=3),
    "own": lambda: OwnMemory(Leaky(3), 3),
}


@pytest.fixture(params=MEMORIES)
def memory(request):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        return MEMORIES[request.param]()


def sequence():
    resets = torch.zeros(9, 2, dtype=torch.bool)
    resets[4, 0] = resets[5, 0] = resets[7, 1] = True
    return torch.randn(9, 2, 3, generator=torch.Generator().manual_seed(1)), resets


@pytest.mark.parametrize(("ours", "theirs"), [(Lstm, nn.LSTM), (Gru, nn.GRU)])
def test_cells_are_those_of_torch(ours, theirs):
    memory, layer, (inputs, _) = ours(3, 4, 2), theirs(3, 4, 2), sequence()
    memory.load_state_dict(layer.state_dict())
    torch.testing.assert_close(memory(inputs, torch.zeros(2, memory.state_size), None)[0], layer(inputs)[0])


def test_a_sequence_gives_what_single_steps_do(memory):
    (inputs, resets), state = sequence(), torch.zeros(2, memory.state_size)
    _, state = memory(inputs[:2], state, None)
    outputs, last = memory(inputs, state, resets)
    for step in range(len(inputs)):
        output, state = memory(inputs[step : step + 1], state * ~resets[step, :, None], None)
        torch.testing.assert_close(output[0], outputs[step])
    torch.testing.assert_close(state, last)


def test_gradients_reach_the_start_of_their_episode_and_no_further(memory):
    inputs, resets = sequence()
    outputs, _ = memory(inputs.requires_grad_(), torch.zeros(2, memory.state_size), resets)
    outputs[7, 0].square().sum().backward()
    assert inputs.grad.abs().sum(-1).nonzero().tolist() == [[5, 0], [6, 0], [7, 0]]


def test_a_block_attends_to_its_window_alone():
    memory, (inputs, _) = Transformer(3, 8, 1, window=3), sequence()
    memory(inputs.requires_grad_(), torch.zeros(2, memory.state_size), None)[0][6, 0].square().sum().backward()
    assert inputs.grad.abs().sum(-1).nonzero()[:, 0].tolist() == [3, 4, 5, 6]

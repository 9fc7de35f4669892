"""C functions that call one method of a `JitEnv` for the selected rows of a batch, as `CFunction` expects.

They do what `Interpreted` does. They return 0 after an exception or a result that is not finite, and leave the
explanation to Python. Their context holds the number of rows, and then the address of each part's attribute table.
"""

import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba import types
from numba.extending import intrinsic, overload

from pearl_zoo.engine.native.c_function import CONTEXT, PARTS
from pearl_zoo.envs.compiled.jit.members import OPTIONS
from pearl_zoo.envs.compiled.jit.receiver import WORD, Receiver, array_at
from pearl_zoo.envs.compiled.jit.signature import Signature
from pearl_zoo.spaces.observations import LARGEST_FEATURE

_C_SIGNATURE = types.intp(types.CPointer(types.int64), types.int64)


def compile_kernel(name: str, function: Any, receiver: Receiver, signature: Signature) -> Any:
    """Compile the simulator's method `name`, which is `function`, and return Numba's `cfunc` around it."""
    loop = _LOOPS[name](numba.njit(function, **OPTIONS), _part_reader(receiver), signature)
    compiled = numba.njit(_C_SIGNATURE, no_cpython_wrapper=True, no_cfunc_wrapper=True)(loop)

    def kernel(arguments: Any, part: int) -> int:
        try:  # around one call, because Numba takes seconds to compile a long `try` block
            return compiled(arguments, part)
        except Exception:
            return 0

    return numba.cfunc(_C_SIGNATURE)(kernel)


def _initial(method: Any, part_of: Any, signature: Signature) -> Callable[..., int]:
    size, noise_of, state_of = signature.state_size, _noise_reader(signature), _row_reader((signature.state_size,))

    def initial(arguments: Any, part: int) -> int:
        simulator, start, stop = part_of(arguments, part)
        for row in range(start, stop):
            state = state_of(arguments[3], row)
            for at in range(size):
                state[at] = 0
            if _flag_of(arguments[1], row)[0]:
                method(simulator, state, noise_of(arguments[2], row))
                for at in range(size):
                    if math.isnan(state[at]):
                        return 0
        return 1

    return initial


def _transition(method: Any, part_of: Any, signature: Signature) -> Callable[..., int]:
    size, n_rewards, n_entries = signature.state_size, math.prod(signature.agents), math.prod(signature.action)
    noise_of, state_of, rewards_of = _noise_reader(signature), _row_reader((size,)), _row_reader((n_rewards,))
    action_of = _row_reader(signature.action, signature.action_dtype, readonly=True)
    entries_of = _row_reader((n_entries,), signature.action_dtype)
    has_costs, cost_of = bool(signature.has_costs), _row_reader((1,))

    def transition(arguments: Any, part: int) -> int:
        simulator, start, stop = part_of(arguments, part)
        for row in range(start, stop):
            state, rewards = state_of(arguments[5], row), rewards_of(arguments[6], row)
            if not _flag_of(arguments[1], row)[0]:
                continue
            for at in range(n_entries):
                if math.isnan(entries_of(arguments[3], row)[at]):
                    return 0
            for at in range(size):
                state[at] = state_of(arguments[2], row)[at]
            result = method(simulator, state, action_of(arguments[3], row), noise_of(arguments[4], row))
            reward, terminated = result[0], result[1]
            if has_costs:
                cost_of(arguments[8], row)[0] = result[-1]
                if not abs(cost_of(arguments[8], row)[0]) <= LARGEST_FEATURE:
                    return 0
            _flag_of(arguments[7], row)[0] = bool(terminated)
            for at in range(n_rewards):
                rewards[at] = _reward_of(reward, at, n_rewards)
                if not abs(rewards[at]) <= LARGEST_FEATURE:
                    return 0
            for at in range(size):
                if math.isnan(state[at]):
                    return 0
        return 1

    return transition


def _observe(method: Any, part_of: Any, signature: Signature) -> Callable[..., int]:
    size, state_of = signature.observation_size, _row_reader((signature.state_size,), readonly=True)
    values_of, out_of = _row_reader((size,)), _row_reader(signature.observation, signature.observation_dtype)

    def observe(arguments: Any, part: int) -> int:
        simulator, start, stop = part_of(arguments, part)
        for row in range(start, stop):
            values = values_of(arguments[3], row)
            for at in range(size):
                values[at] = 0
            if _flag_of(arguments[1], row)[0]:
                method(simulator, state_of(arguments[2], row), out_of(arguments[3], row))
                for at in range(size):
                    if not abs(values[at]) <= LARGEST_FEATURE:
                        return 0
        return 1

    return observe


def _action_masks(method: Any, part_of: Any, signature: Signature) -> Callable[..., int]:
    size, state_of = math.prod(signature.mask), _row_reader((signature.state_size,), readonly=True)
    flags_of, out_of = _row_reader((size,), bool), _row_reader(signature.mask, bool)

    def action_masks(arguments: Any, part: int) -> int:
        simulator, start, stop = part_of(arguments, part)
        for row in range(start, stop):
            for at in range(size):
                flags_of(arguments[3], row)[at] = True
            if _flag_of(arguments[1], row)[0]:
                method(simulator, state_of(arguments[2], row), out_of(arguments[3], row))
        return 1

    return action_masks


def _current_player(method: Any, part_of: Any, signature: Signature) -> Callable[..., int]:
    n_players, state_of = math.prod(signature.agents), _row_reader((signature.state_size,), readonly=True)
    player_of = _row_reader((1,), np.int64)

    def current_player(arguments: Any, part: int) -> int:
        simulator, start, stop = part_of(arguments, part)
        for row in range(start, stop):
            player = method(simulator, state_of(arguments[2], row)) if _flag_of(arguments[1], row)[0] else 0
            if not 0 <= player < n_players or player != int(player):
                return 0
            player_of(arguments[3], row)[0] = player
        return 1

    return current_player


_LOOPS = {loop.__name__[1:]: loop for loop in (_initial, _transition, _observe, _action_masks, _current_player)}


def _part_reader(receiver: Receiver) -> Any:
    """Return a compiled function that gives a part's `self`, its first row and the end of its rows."""
    result = types.Tuple([receiver, types.int64, types.int64])

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        def word(address: Any, index: Any) -> Any:
            return builder.load(builder.gep(builder.inttoptr(address, WORD.as_pointer()), [index]))

        header, part = builder.load(values[0]), values[1]
        parts, own, following = word(header, WORD(PARTS)), word(header, WORD(CONTEXT)), builder.add(part, WORD(1))
        bounds = [builder.sdiv(builder.mul(word(own, WORD(0)), index), parts) for index in (part, following)]
        table = builder.inttoptr(word(own, following), context.get_value_type(receiver))
        return context.make_tuple(builder, result, [table, *bounds])

    return intrinsic(lambda _, arguments, part: (result(arguments, types.int64), emit))


def _row_reader(shape: tuple[int, ...], dtype: Any = np.float64, *, readonly: bool = False, pitch: int = 0) -> Any:
    """Return a compiled function that gives a row of the array at an address. A row without axes is its element.

    The shape is a constant, so LLVM removes most bounds checks. `pitch` is the size of a padded row, in bytes.
    """
    example = np.empty(shape, dtype)
    kind = types.Array(numba.from_dtype(example.dtype), len(shape), "C", readonly=readonly)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        address = builder.add(values[0], builder.mul(values[1], WORD(pitch or example.nbytes)))
        if shape:
            return array_at(context, builder, kind, address, [*map(WORD, shape)], [*map(WORD, example.strides)])
        pointer = builder.inttoptr(address, context.get_data_type(kind.dtype).as_pointer())
        return context.unpack_value(builder, kind.dtype, pointer)

    return intrinsic(lambda _, address, row: ((kind if shape else kind.dtype)(types.int64, types.int64), emit))


def _noise_reader(signature: Signature) -> Any:
    return _row_reader((signature.noise_size,), readonly=True, pitch=8 * max(1, signature.noise_size))


_flag_of = _row_reader((1,), bool)


def _reward_of(reward: Any, agent: int, n_agents: int) -> float:
    """Return an agent's part of what `transition` gave, or NaN if that has the wrong length."""
    raise NotImplementedError


@overload(_reward_of)
def _compiled_reward_of(reward, agent, n_agents):  # type: ignore[no-untyped-def]
    if isinstance(reward, types.Number | types.Boolean):
        return lambda reward, agent, n_agents: reward
    return lambda reward, agent, n_agents: reward[agent] if len(reward) == n_agents else math.nan

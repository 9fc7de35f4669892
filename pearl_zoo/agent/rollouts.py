"""Builds an on-policy learner's rollout buffer."""

from functools import partial

from pearl_zoo.agent.learner import Learner
from pearl_zoo.buffers.pixels import PixelRolloutBuffer
from pearl_zoo.buffers.rollout import RolloutBuffer
from pearl_zoo.buffers.sequences import SequenceRolloutBuffer
from pearl_zoo.errors import UsageError


def make_rollout_buffer(agent: Learner) -> RolloutBuffer:
    settings, run, runner = agent.settings, agent.run_state, agent.policy_runner
    kind, options = settings.rollout_buffer_class or RolloutBuffer, settings.rollout_buffer_kwargs or {}
    if runner.has_memory:
        if kind is not RolloutBuffer or options:
            raise UsageError("A memory needs the library's own rollout buffer. Leave rollout_buffer_class out.")

        def length() -> int:
            now = run.settings
            return min(now.n_steps, now.sequence_length or getattr(now, "batch_size", now.n_steps))

        return SequenceRolloutBuffer(agent.observation_codec, partial(runner.recall, with_critic=True), length)
    is_stock = kind is RolloutBuffer and not options and type(agent).__module__.startswith("pearl_zoo.")
    if is_stock and runner.takes_bytes:  # a subclass may have an update of its own, which expects floats
        return PixelRolloutBuffer(agent.observation_codec)
    try:
        return kind(agent.observation_codec.dtype, **options)
    except TypeError as error:
        raise UsageError(f"rollout_buffer_kwargs={options} does not fit {kind.__name__}: {error}") from None

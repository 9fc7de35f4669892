"""A run that continues without its replay buffer collects new transitions before it updates again."""

from pearl_zoo.agent.run_state import RunState
from pearl_zoo.buffers.replay import ReplayBuffer
from pearl_zoo.errors import warn

_BUDGET_FRACTION = 0.1


def plan_refill(buffer: ReplayBuffer, run: RunState) -> None:
    """Set `buffer.refill_count` at the start of `learn`. Updates on a few transitions would overfit the critic."""
    if not run.num_timesteps:  # a new run has its warm-up instead
        buffer.refill_count = 0
    elif buffer.is_empty and not buffer.refill_count:
        affordable = min(run.num_timesteps, int(_BUDGET_FRACTION * (run.total_timesteps - run.num_timesteps)))
        buffer.refill_count = min(buffer.buffer_size, max(1, run.settings.learning_starts, affordable))
        warn(
            f"The replay buffer is empty, so the agent refills it with {buffer.refill_count:,} transitions from its "
            "current policy before it updates again. To keep the buffer, save with include_replay=True."
        )

"""agent/replay.py still imports this. Assigning `replay_buffer` links the buffer, so it goes with that import."""


def attach(agent: object) -> None:
    pass

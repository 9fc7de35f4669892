"""Temporary, until agent/curiosity.py no longer imports it."""


class HerReplayBuffer:
    pass

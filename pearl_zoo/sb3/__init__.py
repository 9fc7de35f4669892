"""Everything that imitates Stable-Baselines3, opens its files or converts an agent to one of its models.

The core reaches this package through one hook, which `extension.py` implements. SB3's names are added to our classes
from here: `agents.py` does it for agents, `networks.py` for networks, and `buffers.py` for buffers.
"""

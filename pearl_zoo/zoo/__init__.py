"""Example agents that are built from the public parts alone."""

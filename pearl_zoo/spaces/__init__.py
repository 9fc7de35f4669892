"""Gymnasium spaces as flat arrays: what networks read and give, and the statistics that scale it."""

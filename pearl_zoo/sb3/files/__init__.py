"""Reads the agents of Stable-Baselines3, without unpickling."""

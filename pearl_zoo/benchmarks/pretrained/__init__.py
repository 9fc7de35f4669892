"""Trains and scores the pretrained agents, for scripts/rebuild_zoo.py."""

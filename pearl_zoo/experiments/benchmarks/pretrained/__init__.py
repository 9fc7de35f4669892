"""Trains and scores the pretrained agents, for tools/rebuild_zoo.py."""

"""Validated settings: the single source for keywords, help, YAML and the model file."""

from pearl_zoo.settings.base import Schedule, Settings, part, setting

__all__ = ["Schedule", "Settings", "part", "setting"]

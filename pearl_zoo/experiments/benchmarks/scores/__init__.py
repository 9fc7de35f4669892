"""The scores benchmark: tuned runs of pearl_zoo and of Stable-Baselines3, timed and scored under one rule."""

"""What exists only so that scripts for Stable-Baselines3 run: its names, as views of our own objects.

A view is made when one of those names is read, and holds nothing, so a script that reads none pays nothing.
`attach` tells an agent's networks and buffers where to find their views. SB3's files are in `export/sb3`.
"""

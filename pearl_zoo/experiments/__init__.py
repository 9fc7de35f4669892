"""What the command line does: configs, runs, tuning, plots, playback, publishing and the pretrained agents."""

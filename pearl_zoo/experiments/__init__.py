"""What the command line does: configs, runs, tuning, plots, playback, publishing, benchmarks and pretrained agents."""

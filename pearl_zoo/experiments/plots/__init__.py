"""Learning curves from the logs of runs."""

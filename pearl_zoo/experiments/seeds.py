"""Seeds that are kept apart, so that no score comes from the luck that chose the settings or the checkpoint."""

# Of training runs. Small seeds are left to users and to benchmarks.
FIRST_CONFIRMATION_SEED = 1001
FIRST_TRIAL_SEED = 2_000_000

# Of episodes. The evaluations that choose a run's best model draw theirs from 2**30 up.
FIRST_SCORING_EPISODE = 1_000_000
FIRST_TRIAL_EPISODE = 2**29
FIRST_BENCHMARK_EPISODE = 700_000_000  # the final scores of `benchmark scores`
FIRST_CHECKPOINT_EPISODE = 800_000_000  # and its choice of a checkpoint

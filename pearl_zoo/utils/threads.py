"""How a child process is told how many threads to use. This process's own counts are never changed."""

import os

# OpenMP, the three BLAS libraries, and XLA.
THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "NPROC")
ONE_THREAD = dict.fromkeys(THREAD_VARIABLES, "1")


def usable_cores() -> int:
    """Return the number of cores that this process may use, which a cluster's scheduler or `taskset` can limit."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

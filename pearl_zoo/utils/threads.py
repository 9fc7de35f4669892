"""How a child process is told how many threads to use. This process's own counts are never changed."""

# OpenMP, the three BLAS libraries, and XLA.
THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "NPROC")
ONE_THREAD = dict.fromkeys(THREAD_VARIABLES, "1")

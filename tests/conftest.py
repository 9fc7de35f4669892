import os
import signal

import torch
from hypothesis import settings

os.environ.setdefault("OMP_NUM_THREADS", "1")  # for subprocesses: tiny networks only lose by more threads
torch.set_num_threads(1)
# A shell starts background jobs with Ctrl-C ignored, and `train` would rightly leave it so.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("quick")

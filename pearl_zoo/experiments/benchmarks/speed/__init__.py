"""The speed benchmark: steps a second of pearl_zoo and of its peers, on the same workloads."""

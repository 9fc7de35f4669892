"""Objects that live in other processes, here or on a Ray cluster. Nothing in this package imports torch."""

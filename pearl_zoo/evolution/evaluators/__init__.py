"""Evaluators turn a matrix of members into their fitness: on a function or on episodes, here or in workers."""

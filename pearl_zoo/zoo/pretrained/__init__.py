"""The agents that ship with the package, and the record of how each was trained."""

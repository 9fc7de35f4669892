"""One file for each search: `ask` and `tell` over a matrix of members. None knows of environments."""

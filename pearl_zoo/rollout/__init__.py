"""The one loop that steps environments, for training, evaluation and evolution, and the episodes that it runs."""

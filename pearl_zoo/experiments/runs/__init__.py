"""Training runs, their folders, and the job runner."""

"""Runs the core's sampler: progress, checkpoints, and work on other processes."""

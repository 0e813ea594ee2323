"""Runs the core's sampler: progress, checkpoints, and chains on other processes."""

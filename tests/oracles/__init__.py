"""Answers worked out in NumPy and SciPy, sharing no code and no algorithm with the core."""

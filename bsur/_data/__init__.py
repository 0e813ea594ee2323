"""Prepares a study's data for the core, and new samples in the same way."""

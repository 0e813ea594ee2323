"""Fits from cross-products in place of samples."""

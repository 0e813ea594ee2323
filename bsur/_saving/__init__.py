"""Saved fits: what is kept of a fit, and the file that holds it. See docs/saved-fits.md."""

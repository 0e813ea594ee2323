"""A fit as HTML: the self-contained report, and the view that a notebook shows."""

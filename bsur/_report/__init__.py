"""A fit for reading: its summary, the self-contained HTML report, and a notebook's view."""

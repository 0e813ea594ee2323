"""Users' arrays and frames as labelled views, matched by name. Nothing here knows of a fit."""

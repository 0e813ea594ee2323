"""Bayesian seemingly unrelated regression with variable and graph selection."""

from bsur._diagnostics import ConvergenceWarning, Diagnostics
from bsur._fitting import Layout, fit
from bsur._native import vector_level
from bsur._priors import MRF, Bernoulli, BetaBernoulli, Dense, Diagonal, Hotspot, Sparse
from bsur._results import Fit

__version__ = "0.1.0"

__all__ = [
    "MRF",
    "Bernoulli",
    "BetaBernoulli",
    "ConvergenceWarning",
    "Dense",
    "Diagnostics",
    "Diagonal",
    "Fit",
    "Hotspot",
    "Layout",
    "Sparse",
    "fit",
    "vector_level",
]

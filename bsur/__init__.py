"""Bayesian seemingly unrelated regression with variable and graph selection."""

from bsur._findings.diagnostics import ConvergenceWarning, Diagnostics
from bsur._fitting import Layout, fit
from bsur._l0 import BlockL0, SizeCapWarning, block_l0
from bsur._many import JobError, fit_many
from bsur._model.priors import (
    MRF,
    Bernoulli,
    BetaBernoulli,
    Dense,
    Diagonal,
    Hotspot,
    MetaCovariates,
    Network,
    Sparse,
)
from bsur._native import cmake_dir, get_include, get_library, vector_level
from bsur._prediction.intervals import Prediction
from bsur._prediction.scores import Score, compare
from bsur._results import Fit, load
from bsur._summary_statistics.cross_products import cross_products
from bsur._summary_statistics.fitting import fit_summary
from bsur._treatment.effects import TreatmentEffects
from bsur._treatment.estimation import treatment_effects

__version__ = "0.1.0"

__all__ = [
    "MRF",
    "Bernoulli",
    "BetaBernoulli",
    "BlockL0",
    "ConvergenceWarning",
    "Dense",
    "Diagnostics",
    "Diagonal",
    "Fit",
    "Hotspot",
    "JobError",
    "Layout",
    "MetaCovariates",
    "Network",
    "Prediction",
    "Score",
    "SizeCapWarning",
    "Sparse",
    "TreatmentEffects",
    "block_l0",
    "cmake_dir",
    "compare",
    "cross_products",
    "fit",
    "fit_many",
    "fit_summary",
    "get_include",
    "get_library",
    "load",
    "treatment_effects",
    "vector_level",
]

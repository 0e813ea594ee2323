"""Fits of every shape that the plots and the report must cope with, each made once."""

from functools import cache

import numpy as np
import pandas as pd
from wrapper_cases import short_fit, study

import bsur

# Each is an error, another text or nothing at all if it is read as maths or markup.
AWKWARD = [r"$\nonsense$", "_under", "<script>alert(1)</script>"]
MARKERS = pd.DataFrame(
    {"Chromosome": ["chr10", "chrX", "chr2", "chr2"] * 2, "POSITION": [9, 8, 7, 6, 5, 4, 3, 2]},
    index=[f"snp{j}" for j in range(8)],
)


@cache
def case(name):
    X, Y, covariates = study()
    match name:
        case "usual":
            return short_fit(X, Y, covariates)
        case "one response":
            return short_fit(X.to_numpy(), Y["hdl"].to_numpy(), chains=1)
        case "no predictors":
            return short_fit(None, Y, covariates)
        case "awkward":
            X = X.rename(columns={"snp1": r"$\snp$<b>"})
            Y = Y.set_axis(AWKWARD, axis=1).mask(np.random.default_rng(0).random(Y.shape) < 0.2)
            Y.iloc[0] = np.nan
            return short_fit(X, Y, covariates.add_prefix("<i>"), weights=np.arange(60) % 7)
        case "long names":
            return short_fit(X.add_prefix("MARKER " * 9), Y.add_suffix(" measured" * 9))
        case "summary":
            X, Y = X - X.mean(), Y - Y.mean()
            return bsur.fit_summary(
                X.T @ X, X.T @ Y, Y.T @ Y, 60, draws=60, tune=30, seed=1, cores=1
            )
    raise KeyError(name)

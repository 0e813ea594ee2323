"""The coefficients of the meta-covariates, and the prior probabilities that they imply."""

from statistics import NormalDist

import numpy as np
import pandas as pd

from bsur._arrays import Doubles
from bsur._model.meta import MetaDesign
from bsur._posterior import Posterior

_TAILS = (0.025, 0.975)


def theta_table(posterior: Posterior) -> pd.DataFrame:
    from scipy.special import expit

    design = _design(posterior)
    table = _estimates(posterior, design)
    levels, slopes = np.split(table["estimate"].to_numpy(), [design.intercepts])
    means = np.array([values.mean() for values in design.values])
    typical = slopes @ means
    for name, extreme in (("prob_at_min", np.min), ("prob_at_max", np.max)):
        shifts = slopes * (np.array([extreme(values) for values in design.values]) - means)
        table[name] = expit(typical + np.r_[levels, levels.mean() + shifts])
    return table


def prior_probabilities(posterior: Posterior) -> Doubles:
    """Predictors by responses."""
    from scipy.special import expit

    design = _design(posterior)
    theta = _estimates(posterior, design)["estimate"].to_numpy()
    levels, slopes = np.split(theta, [design.intercepts])
    linear = np.zeros_like(posterior.coef) + levels
    for slope, values in zip(slopes, design.values, strict=True):
        linear += slope * values
    return np.asarray(expit(linear))


def _design(posterior: Posterior) -> MetaDesign:
    if posterior.study.meta is None:
        raise AttributeError("only a fit with selection=bsur.MetaCovariates(...) has a theta")
    return posterior.study.meta


def _estimates(posterior: Posterior, design: MetaDesign) -> pd.DataFrame:
    table = pd.DataFrame(
        np.nan, design.terms, ["estimate", "std_error", "lower", "upper", "gradient"]
    )
    if design.method == "bayes":
        traces = {trace.name: trace for trace in posterior.traces}
        for i in range(len(table)):
            trace = traces[f"theta_{i}"]
            table.iloc[i, :4] = trace.mean, trace.sd, *np.quantile(trace.draws, _TAILS)
        return table
    if found := posterior.estimated.get("theta"):
        table["estimate"], table["gradient"] = found["estimate"], found["gradient"]
    if design.theta is not None:
        return table.assign(estimate=design.theta)
    table["std_error"] = np.sqrt(np.diag(posterior.estimated["theta"]["covariance"]))
    for name, tail in zip(("lower", "upper"), _TAILS, strict=True):
        table[name] = table["estimate"] + NormalDist().inv_cdf(tail) * table["std_error"]
    return table

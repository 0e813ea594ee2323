"""The regressions of the residual graph on external networks."""

import numpy as np
import pandas as pd

from bsur._arrays import Doubles
from bsur._model.network import REGRESSIONS, NetworkDesign
from bsur._posterior import Posterior
from bsur._tables.labels import indexed


def network_design(posterior: Posterior) -> NetworkDesign:
    if posterior.study.network is None:
        raise RuntimeError("this needs a fit with covariance=bsur.Network(...)")
    return posterior.study.network


def coefficient_draws(posterior: Posterior, regression: str) -> Doubles:
    """Draws by terms, the intercept first. A regression that was fixed has one row."""
    design = network_design(posterior)
    if regression in design.fixed:
        return np.array([design.fixed[regression]])
    draws = {trace.name: trace.draws for trace in posterior.traces}
    terms = ["intercept", *design.networks]
    return np.column_stack([draws[_trace_name(regression, term)] for term in terms])


def network_table(posterior: Posterior) -> pd.DataFrame:
    design = network_design(posterior)
    traces = {trace.name: trace for trace in posterior.traces}
    regressions = REGRESSIONS if len(posterior.labels.responses) > 1 else ()
    terms = ["intercept", *design.networks]
    rows = []
    for regression in regressions:
        if regression in design.fixed:
            rows += [[value, 0, value, value, 0] for value in design.fixed[regression]]
            continue
        for trace in (traces[_trace_name(regression, term)] for term in terms):
            interval = np.quantile(trace.draws, [0.025, 0.975])
            rows.append([trace.mean, trace.sd, *interval, trace.mcse])
    index = pd.MultiIndex.from_product([regressions, terms], names=["regression", "term"])
    return pd.DataFrame(rows, index, ["estimate", "sd", "lower", "upper", "mcse"], dtype=float)


def _trace_name(regression: str, term: str) -> str:
    return indexed(f"network_{regression}", term)

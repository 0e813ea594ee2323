"""The posterior of the priors' parameters and of the random effects' variances."""

import numpy as np
import pandas as pd

from bsur._posterior import Posterior, variance_name
from bsur._tables.labels import indexed

_HYPERPARAMETERS = ("slab_variance", "o_b", "tau", "eta", "o", "omega")


def hyperparameters(posterior: Posterior) -> pd.DataFrame:
    labels = posterior.labels
    wanted = {*_HYPERPARAMETERS, *map(variance_name, posterior.study.effects)}
    traces = [trace for trace in posterior.traces if trace.name in wanted]
    names = [trace.label(labels) for trace in traces]
    rows = [[t.mean, t.sd, *np.quantile(t.draws, [0.025, 0.975])] for t in traces]
    values = np.reshape(rows, (-1, 4))
    if len(posterior.propensity):
        names += [indexed(posterior.study.propensity_name, name) for name in labels.predictors]
        no_interval = np.full((len(labels.predictors), 2), np.nan)
        values = np.block([[values], [posterior.propensity[:, :2], no_interval]])
    return pd.DataFrame(values, pd.Index(names, name="parameter"), ["mean", "sd", "lower", "upper"])

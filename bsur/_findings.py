"""What a posterior says, as tables and a graph: selected effects, hotspots, hyperparameters."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bsur._labels import Positions, indexed
from bsur._posterior import Doubles, Posterior

if TYPE_CHECKING:
    import networkx as nx

_HYPERPARAMETERS = ("slab_variance", "o_b", "tau", "eta", "o", "omega")


def control_fdr(prob: Doubles, fdr: float) -> tuple[Positions, Doubles]:
    """The largest set with a Bayesian false discovery rate of at most `fdr`, best first.

    Also gives the rate of the smallest such set that holds each member. Ties enter together.
    Nothing that is more likely false than true enters, though sure hits might leave room for it.
    """
    likely = np.flatnonzero(prob >= 0.5)
    order = likely[np.argsort(-prob[likely], kind="stable")]
    false = 1 - prob[order]
    last_tie = np.searchsorted(false, false, side="right") - 1
    rate = np.cumsum(false)[last_tie] / (last_tie + 1)
    size = np.searchsorted(rate, fdr + 1e-12, side="right")  # 1 - 0.95 is a little above 0.05.
    return order[:size], rate[:size]


def selected(posterior: Posterior, fdr: float) -> pd.DataFrame:
    pip = posterior.pip.mean
    chosen, rate = control_fdr(pip.ravel(), fdr)
    cells = np.unravel_index(chosen, pip.shape)
    return pd.DataFrame(
        {
            "predictor": posterior.labels.predictors[cells[0]],
            "response": posterior.labels.responses[cells[1]],
            "pip": pip[cells],
            "coef": posterior.coef[cells],
            "coef_sd": posterior.coef_sd[cells],
            "fdr": rate,
        }
    )


def hotspots(posterior: Posterior) -> pd.DataFrame:
    pip = posterior.pip.mean
    table = pd.DataFrame(
        {
            "predictor": posterior.labels.predictors,
            "expected_responses": pip.sum(axis=1),
            "likely_responses": (pip > 0.5).sum(axis=1),
        }
    )
    if len(posterior.propensity):
        table[["propensity", "propensity_sd", "prob_above_prior"]] = posterior.propensity
    return table.sort_values(
        "expected_responses", ascending=False, kind="stable", ignore_index=True
    )


def edges(posterior: Posterior, threshold: float) -> pd.DataFrame:
    """The pairs of responses with an edge probability above the threshold, surest first."""
    pairs = np.nonzero(np.triu(posterior.edge_prob.mean > threshold, 1))
    table = pd.DataFrame(
        {
            "response1": posterior.labels.responses[pairs[0]],
            "response2": posterior.labels.responses[pairs[1]],
            "prob": posterior.edge_prob.mean[pairs],
            "partial_corr": posterior.partial_corr[pairs],
        }
    )
    return table.sort_values("prob", ascending=False, kind="stable", ignore_index=True)


def graph(posterior: Posterior, threshold: float) -> "nx.Graph":
    import networkx as nx

    result = nx.Graph()
    result.add_nodes_from(posterior.labels.responses)
    for first, second, prob, partial_corr in edges(posterior, threshold).itertuples(index=False):
        result.add_edge(first, second, prob=prob, partial_corr=partial_corr)
    return result


def hyperparameters(posterior: Posterior) -> pd.DataFrame:
    labels = posterior.labels
    traces = [trace for trace in posterior.traces if trace.name in _HYPERPARAMETERS]
    names = [trace.label(labels) for trace in traces]
    rows = [[t.mean, t.sd, *np.quantile(t.draws, [0.025, 0.975])] for t in traces]
    values = np.reshape(rows, (-1, 4))
    if len(posterior.propensity):
        names += [indexed(posterior.study.propensity_name, name) for name in labels.predictors]
        no_interval = np.full((len(labels.predictors), 2), np.nan)
        values = np.block([[values], [posterior.propensity[:, :2], no_interval]])
    return pd.DataFrame(values, pd.Index(names, name="parameter"), ["mean", "sd", "lower", "upper"])

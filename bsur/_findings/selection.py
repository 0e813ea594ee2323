"""Single effects to report, with false discovery control, and predictors that act widely."""

import numpy as np
import pandas as pd

from bsur._arrays import Doubles, Positions
from bsur._posterior import Posterior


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
    table["prob_several"] = _prob_several(posterior)
    return table.sort_values(
        "expected_responses", ascending=False, kind="stable", ignore_index=True
    )


def _prob_several(posterior: Posterior) -> Doubles:
    """The share of the draws in which each predictor acts on two or more responses."""
    size = len(posterior.labels.predictors)
    effects = posterior.draws.effects()
    keys, counts = np.unique(effects.draw * size + effects.row, return_counts=True)
    return np.bincount(keys[counts > 1] % max(size, 1), minlength=size) / len(posterior.draws)

"""Credible sets and signals: the loci, cut to the members that carry their probability."""

import numpy as np
import pandas as pd

from bsur._findings.included import Included
from bsur._findings.loci import COVERAGE, LEAST_PROB, Locus
from bsur._findings.selection import control_fdr
from bsur._posterior import Posterior


def credible_sets(posterior: Posterior, loci: list[Locus], coverage: float) -> pd.DataFrame:
    if coverage < LEAST_PROB:
        raise ValueError(f"coverage must be at least {LEAST_PROB}, not {coverage}")
    cuts = [(locus, locus.size(coverage)) for locus in loci if locus.prob[-1] >= coverage - 1e-12]
    return _table(posterior, cuts)


def signals(posterior: Posterior, loci: list[Locus], fdr: float) -> pd.DataFrame:
    """A locus that falls short of the coverage keeps that share of the probability that it has."""
    coverage = max(COVERAGE, 1 - fdr)
    cuts = []
    for locus in loci:
        most = locus.prob[-1]
        wanted = coverage if most >= coverage else max(LEAST_PROB, coverage * most)
        cuts.append((locus, locus.size(wanted)))
    table = _table(posterior, cuts)
    chosen, rate = control_fdr(table["prob"].to_numpy(), fdr)
    return table.iloc[chosen].assign(fdr=rate).reset_index(drop=True)


def _table(posterior: Posterior, cuts: list[tuple[Locus, int]]) -> pd.DataFrame:
    labels = posterior.labels
    names = labels.predictors.tolist()
    leads = np.array([locus.members[0] for locus, _ in cuts], np.intp)
    responses = np.array([locus.response for locus, _ in cuts], np.intp)
    members = [tuple(names[j] for j in locus.members[:size]) for locus, size in cuts]
    effect = Included(posterior, leads, responses)
    return pd.DataFrame(
        {
            "predictor": labels.predictors[leads],
            "response": labels.responses[responses],
            "prob": np.array([locus.prob[size - 1] for locus, size in cuts], float),
            "size": np.array([size for _, size in cuts], int),
            "purity": np.array([locus.purity[size - 1] for locus, size in cuts], float),
            "pip": posterior.pip.mean[leads, responses],
            "mean_if_in": effect.mean,
            "sd_if_in": effect.sd,
            "members": pd.Series(members, dtype=object),
        }
    )

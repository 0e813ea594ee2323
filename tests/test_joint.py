"""Joint-distribution tests: parameters from the prior, data from the model, draws from a fit.

Given the data, the true parameters and a posterior draw are exchangeable. So any function of
parameters and data has the same distribution under both, even among data sets picked by a rule.
"""

import numpy as np
import pytest
from oracles.simulation import simulate
from oracles.wishart import partial_correlations
from sampler_cases import correlated, kept_draws, staggered_gaps
from scipy import linalg, stats

import bsur

S, REPLICATES = 4, 300
COMPLETE, GAPS = np.zeros((16, S), bool), staggered_gaps(30, S)
LIMIT = 4.8  # For the largest of some hundreds of z-scores, over all the tests.
SPARSE = bsur.Sparse(nu=7, tau=(4, 2), eta=(1, 1.5))
BASE = {"covariance": SPARSE, "slab": (3, 2)}
LINKS = [((0, 0), (1, 0), 1), ((0, 0), (0, 1), 1.5), ((0, 1), (0, 2), 1), ((2, 3), (3, 3), -1)]
CASES = {
    "hotspot": (4, {"selection": bsur.Hotspot(o=(2, 3), pi=(0.6, 0.6))}),
    "hotspot-wide-streamed": (
        70,
        {
            "selection": bsur.Hotspot(o=(2, 60), pi=(0.2, 0.3)),
            "layout": bsur.Layout(stream=True, block_size=67, panel_size=20),
        },
    ),
    "beta-by-row-dense": (
        6,
        {"selection": bsur.BetaBernoulli(0.5, 1.5), "covariance": bsur.Dense(7, (4, 2))},
    ),
    "beta-shared-diagonal": (
        6,
        {"selection": bsur.BetaBernoulli(1, 3, True), "covariance": bsur.Diagonal(7, (4, 2))},
    ),
    "mrf-fixed-graph": (
        4,
        {
            "selection": bsur.MRF(LINKS, d=-1.5, e=1),
            "covariance": bsur.Sparse(7, (4, 2), graph=[(0, 1), (1, 3), (0, 3), (2, 3)]),
        },
    ),
    "bernoulli-mixture-own-tau": (
        4,
        {"selection": bsur.Bernoulli(0.3), "covariance": bsur.Sparse(7, eta=(1, 1)), "slab": None},
    ),
}


def summaries(X, Y, draws, names):
    """Functions of the parameters and the data, each with a value per draw."""
    coef, precision = draws["coef"], draws["precision"]
    included = coef != 0
    residuals = (Y - X @ coef)[:, ~np.isnan(Y).any(axis=1)]
    residuals -= residuals.mean(axis=1, keepdims=True)
    return {
        "cells": included.sum(axis=(1, 2)),
        "rows": included.any(axis=2).sum(axis=1),
        "first row": included[:, 0].sum(axis=1),
        "first column": included[:, :, 0].sum(axis=1),
        "neighbouring cells": (included[:, 1:] & included[:, :-1]).sum(axis=(1, 2)),
        "first coef": coef[:, 0, 0],
        "coef squares": (coef**2).sum(axis=(1, 2)),
        "edges": (precision != 0).sum(axis=(1, 2)),
        "last precision": precision[:, -1, -1],
        "partial corr": partial_correlations(precision)[:, 0, 1],
        "misfit": (residuals @ precision * residuals).sum(axis=(1, 2)),
    } | {name: draws[name][:, 0] for name in names}


def z_scores(p, model, fitted_model, replicates, gaps=COMPLETE):
    """Compares the location and the spread of the truth's ranks with those of the draws."""
    rng = np.random.default_rng(1)
    X = correlated(len(gaps), p, 0.85, rng) * rng.uniform(0.6, 1.6, p)
    responses, truth = simulate(X, S, model, 40 * replicates, rng)
    responses[:, gaps] = np.nan
    # The vague prior of a response's own tau also makes data with next to no noise.
    whole = ~gaps.any(axis=1)
    design = np.column_stack([np.ones(len(X)), X[:, :4]])[whole]
    leftover = linalg.null_space(design.T).T @ responses[:, whole]
    noisy = np.flatnonzero(np.linalg.svd(leftover, compute_uv=False)[:, -1] > 0.1)[:replicates]
    assert len(noisy) == replicates

    rows = []
    for i in noisy:
        options = {"chains": 1, "tune": 120, "draws": 100, "seed": i, "cores": 1}
        fit = bsur.fit(X, responses[i], **fitted_model, standardize=False, **options)
        kept = kept_draws(fit, step=10)
        both = {name: np.concatenate([truth[name][[i]], kept[name]]) for name in truth}
        rows.append(summaries(X, responses[i], both, sorted(truth.keys() - {"coef", "precision"})))

    scores = {}
    for name in rows[0]:
        values = np.array([row[name] for row in rows])  # The truth is in column 0.
        overall = stats.rankdata(values).reshape(values.shape) / values.size - 0.5
        for kind, ranks in (
            ("location", overall),
            ("spread", overall**2),
            ("rank among draws", stats.rankdata(values, axis=1)),
        ):
            offsets = ranks[:, 0] - ranks.mean(axis=1)
            # The offsets understate their variance when the truth happens to miss a rare event, and
            # the rows understate it when draws are correlated.
            variance = max(offsets.var(), ranks.var(axis=1).mean(), 1e-12)
            scores[name, kind] = abs(offsets.mean()) / np.sqrt(variance / replicates)
    return scores


@pytest.mark.parametrize("gaps", [COMPLETE, GAPS], ids=["complete", "missing"])
@pytest.mark.parametrize("name", CASES)
def test_posterior_draws_are_exchangeable_with_the_truth(name, gaps):
    p, changes = CASES[name]
    scores = z_scores(p, BASE | changes, BASE | changes, REPLICATES, gaps)
    assert {key: z for key, z in scores.items() if not z < LIMIT} == {}


@pytest.mark.parametrize(
    ("mistake", "summary"),
    [
        ({"selection": bsur.Hotspot(o=(2, 3), pi=(0.6, 2.4))}, "cells"),
        ({"covariance": bsur.Sparse(nu=7, tau=(4, 2), eta=(1, 4))}, "edges"),
    ],
)
def test_a_wrong_prior_is_noticed(mistake, summary):
    p, changes = CASES["hotspot"]
    scores = z_scores(p, BASE | changes, BASE | changes | mistake, REPLICATES)
    assert scores[summary, "rank among draws"] > LIMIT

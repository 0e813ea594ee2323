"""Simulation-based calibration: on data from the prior, the rank of a true coefficient among the
posterior's draws is uniform."""

import numpy as np
import pytest
from oracles.simulation import simulate
from sampler_cases import correlated, kept_draws, staggered_gaps
from scipy import stats

import bsur

N, P, S = 25, 4, 3
REPLICATES, KEPT, SPACING = 800, 9, 15
LEVEL = 1e-6  # For the least of some thirty p-values.
MODEL = {
    "selection": bsur.Hotspot(o=(4, 3), pi=(2, 2)),
    "covariance": bsur.Sparse(nu=6, tau=(8, 2), eta=(2, 1)),
    "slab": (3, 1),
}


def p_values(gaps, **mistake):
    """Of uniform ranks, for every coefficient and for their sum of squares."""
    rng = np.random.default_rng(0)
    X = correlated(N, P, 0.8, rng)
    responses, truth = simulate(X, S, MODEL, REPLICATES, rng)
    run = {"standardize": False, "chains": 1, "tune": 100, "draws": KEPT * SPACING, "cores": 1}
    ranks = []
    for seed, Y in enumerate(np.where(gaps, np.nan, responses)):
        fit = bsur.fit(X, Y, **MODEL | mistake, **run, seed=seed)
        both = np.concatenate([truth["coef"][[seed]], kept_draws(fit, SPACING)["coef"]])
        both = both.reshape(1 + KEPT, -1)
        both = np.column_stack([both, (both**2).sum(axis=1)])
        below, tied = (both[1:] < both[0]).sum(axis=0), (both[1:] == both[0]).sum(axis=0)
        ranks.append(below + rng.integers(tied + 1))
    counts = [np.bincount(column, minlength=KEPT + 1) for column in np.transpose(ranks)]
    return stats.chisquare(counts, axis=1).pvalue


@pytest.mark.parametrize("gaps", [False, staggered_gaps(N, S)], ids=["complete", "missing"])
def test_ranks_of_true_coefficients_are_uniform(gaps):
    assert p_values(gaps).min() > LEVEL


def test_a_slab_that_is_too_narrow_is_noticed():
    assert p_values(False, slab=(3, 0.25)).min() < LEVEL

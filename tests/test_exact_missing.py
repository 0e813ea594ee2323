"""Missing responses against an oracle that never imputes them."""

import numpy as np
import pandas as pd
import pytest
from mixed_cases import PRIORS, assert_matches, fits, fixed_of, study
from oracles.mixed import MixedPosterior
from oracles.posterior import Posterior
from sampler_cases import kept_draws, staggered_gaps

import bsur


def with_gaps(Y):
    return np.where(staggered_gaps(*Y.shape), np.nan, Y)


def test_the_oracle_agrees_with_the_one_for_complete_data():
    X, Y = study(20, p=2)
    model = PRIORS | {"standardize": True}
    mixed, other = MixedPosterior(X, Y, **model), Posterior(X, Y, **model)
    draws = other.draws | {"pip": other.draws["coef"] != 0, "edge_prob": other.draws["edges"]}
    for name in ("pip", "coef", "edge_prob", "covariance"):
        np.testing.assert_allclose(mixed.mean(name), other.mean(draws[name]), atol=0.015)


def test_a_response_with_most_rows_missing_in_a_learned_graph():
    """So many gaps bring two more moves: selection on the observed rows alone, and graph updates
    with the gaps redrawn."""
    X, Y = study(28, p=2, s=3, correlation=0.5)
    Y = with_gaps(Y)
    oracle = MixedPosterior(X, Y, **PRIORS)
    for uncertain in (oracle.mean("pip")[:, 0], oracle.mean("edge_prob")[0, 1:]):
        assert (np.abs(uncertain - 0.5) < 0.42).all()
    for fit in fits(X=X, Y=Y):
        assert_matches(fit, oracle)


@pytest.mark.parametrize("shared", [4, 0])
def test_two_responses_that_are_seldom_or_never_seen_together(shared):
    X, Y = study(44, seed=1, correlation=0.8)
    Y[:20, 0] = Y[20 + shared :, 1] = np.nan
    model = {"standardize": True, "selection": bsur.Hotspot(o=(2, 4), pi=(1, 1))}
    oracle = MixedPosterior(X, Y * [30, 0.2], **PRIORS | model)
    for fit in fits(X=X, Y=Y * [30, 0.2], **model):
        assert_matches(fit, oracle)


def test_a_predictor_that_is_constant_where_a_response_is_seen():
    X, Y = study(36, seed=2, correlation=0.7)
    Y = with_gaps(Y)
    X[~np.isnan(Y[:, 0]), 1] = 1
    oracle = MixedPosterior(X, Y, **PRIORS)
    for fit in fits(X=X, Y=Y):
        assert_matches(fit, oracle)


@pytest.mark.parametrize("by_equation", [False, True], ids=["shared", "by-equation"])
def test_covariates_that_one_response_does_not_identify_do_not_drift(by_equation):
    X, Y = study(36, seed=3, correlation=0.7)
    site = np.arange(36) % 3
    age = np.random.default_rng(0).normal(size=36)
    covariates = np.column_stack([site == 1, site == 2, age]).astype(float)
    Y += covariates @ [[1, 2], [-1, 1], [0.5, 0.3]]
    Y[site == 2, 0] = np.nan  # The first response is never measured at the last site.
    includes = np.array([[True, not by_equation], [True, not by_equation], [True, True]])
    oracle = MixedPosterior(X, Y, covariates=covariates, includes=includes, **PRIORS)
    frame = pd.DataFrame(covariates, columns=["second", "third", "age"])
    given = {0: frame, 1: frame[["age"]]} if by_equation else frame
    known = np.ones((4, 2), bool)
    known[2, 0] = False
    for fit in fits(X=X, Y=Y, covariates=given):
        assert_matches(fit, oracle, identified=False)
        error = np.abs(fixed_of(fit) - oracle.mean("fixed"))
        np.testing.assert_array_less(error[known], 0.06 * oracle.sd("fixed")[known] + 1e-9)
        # A random walk would be some hundred standard deviations away by now.
        assert np.abs(kept_draws(fit)["fixed"][:, 2, 0]).max() < 8 * np.nanstd(Y[:, 0])


@pytest.mark.parametrize("seed", range(5))
def test_dependent_responses_are_refused_though_few_rows_are_complete(seed):
    rng = np.random.default_rng(seed)
    Y = rng.normal(size=(200, 15)) + rng.normal(size=(200, 1))
    Y[rng.random(Y.shape) < 0.2] = np.nan
    Y[:, 9] = Y[:, 1] - Y[:, 4] - Y[:, 6] / 5
    with pytest.raises(ValueError, match=r"column 9 is a linear combination of .* 1, .* 4, .* 6"):
        bsur.fit(None, Y, seed=seed)

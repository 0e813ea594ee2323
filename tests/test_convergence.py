"""The reported Monte Carlo errors are honest, and a run stops when it says it does."""

import re

import numpy as np
import pytest
from sampler_cases import MODEL, genotype_study

import bsur

X, Y = genotype_study(60, 30, 5)


def fit_study(**options):
    return bsur.fit(X, Y, **MODEL | {"seed": 1} | options)


def largest_error(fit):
    return max(fit.diagnostics.pip["mcse"].max(), fit.diagnostics.edge_prob["mcse"].max())


@pytest.fixture(scope="module")
def repeats():
    return [fit_study(draws=400, tune=150, seed=seed) for seed in range(30)]


@pytest.mark.parametrize("name", ["pip", "edge_prob", "traces"])
def test_errors_match_the_spread_between_seeds(repeats, name):
    tables = [getattr(fit.diagnostics, name) for fit in repeats]
    spread = np.std([table["mean"] for table in tables], axis=0, ddof=1)
    reported = np.sqrt(np.mean([table["mcse"] ** 2 for table in tables], axis=0))
    ratios = spread[spread > 1e-3] / reported[spread > 1e-3]
    assert len(ratios) >= 5
    assert 0.75 < np.median(ratios) < 1.3
    assert ratios.max() < 2


def test_a_short_run_has_not_converged():
    with pytest.warns(bsur.ConvergenceWarning, match="has not converged"):
        fit = fit_study(draws=20, tune=10)
    assert (fit.converged, fit.stop, fit.iterations, fit.tune) == (False, "draws", 20, 10)


def test_indicators_that_never_move_do_not_pass_for_convergence():
    still = {"selection": bsur.Bernoulli(1), "covariance": bsur.Dense(8, (2, 2))}
    fit = fit_study(**still, draws=5, tune=0)
    assert largest_error(fit) < 1e-6
    assert not fit.converged


def test_extending_shrinks_the_error_with_the_root_of_the_draws():
    fit = fit_study(draws=300, tune=150)
    before = fit.diagnostics.pip["mcse"]
    fit.extend(4500)
    assert (fit.iterations, fit.tune) == (4800, 150)
    assert 3 < (before / fit.diagnostics.pip["mcse"]).median() < 5.3


def test_a_run_stops_at_its_tolerance():
    loose, tight = fit_study(tolerance=0.02), fit_study(tolerance=0.003, seed=2)
    for fit in (loose, tight):
        assert (fit.converged, fit.stop) == (True, "tolerance")
        assert largest_error(fit) <= fit.tolerance
    assert largest_error(tight) > tight.tolerance / 3  # It did not run far longer than it had to.
    np.testing.assert_allclose(loose.pip, tight.pip, atol=4 * loose.tolerance)
    np.testing.assert_allclose(loose.edge_prob, tight.edge_prob, atol=4 * loose.tolerance)

    loose.extend(tolerance=0.004)
    assert loose.converged
    assert largest_error(loose) <= 0.004


def test_a_fit_that_is_too_large_is_refused_before_the_data_are_read():
    unreadable = np.broadcast_to(np.nan, (60, 200_000))  # Reading it would raise a ValueError.
    with pytest.raises(MemoryError, match=r"needs about [\d.]+ [MG]iB.* 10\.0 MiB"):
        bsur.fit(unreadable, Y, memory_limit=10 * 2**20)


def test_the_amount_that_a_refusal_names_is_enough():
    with pytest.raises(MemoryError) as refusal:
        fit_study(memory_limit=1000)
    needed = float(re.search(r"needs about ([\d.]+) MiB", str(refusal.value))[1])
    assert fit_study(memory_limit=(needed + 0.1) * 2**20, draws=10, tune=10).iterations == 10

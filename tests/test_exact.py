"""Twelve models against posteriors that were computed without MCMC, under every layout, with and
without missing responses."""

import json
from pathlib import Path

import numpy as np
import pytest
from oracles.posterior import Posterior
from sampler_cases import LAYOUTS, precise_fit

import bsur

PROBLEMS = {
    name: json.loads((Path(__file__).parent / "data" / "exact" / f"{name}.json").read_text())
    for name in ("complete", "missing")
}
# A case holds its problem's data and hyperparameters too.
CASES = {
    f"{name}-{case['covariance']}-{case['selection']['prior']}": problem | case
    for name, problem in PROBLEMS.items()
    for case in problem["cases"]
    if "theta" not in case
}


def arguments_of(case):
    options = dict(case["selection"])
    if "edges" in options:
        options["edges"] = [(tuple(a), tuple(b), weight) for a, b, weight in options["edges"]]
    wishart = {"nu": case["nu"], "tau": case["tau"]}
    covariances = {
        "sparse": bsur.Sparse(**wishart, eta=case["eta"]),
        "dense": bsur.Dense(**wishart),
        "diagonal": bsur.Diagonal(**wishart),
    }
    return {
        "X": np.array(case["X"]),
        "Y": np.array(case["Y"], float),
        "selection": getattr(bsur, options.pop("prior"))(**options),
        "covariance": covariances[case["covariance"]],
        "slab": case["slab"],
        "standardize": False,
    }


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", CASES)
def test_fit_matches_the_exact_posterior(name, layout):
    case = CASES[name]
    fit = precise_fit(5000, **arguments_of(case), layout=LAYOUTS[layout])
    for quantity in ("pip", "coef", "edge_prob"):
        np.testing.assert_allclose(getattr(fit, quantity), case[quantity], atol=0.02, rtol=0)


def test_many_fits_together_show_no_small_bias():
    """Each seed plans its own mix of moves, and some moves appear only in some plans."""
    case = CASES["complete-dense-BetaBernoulli"]
    pips = [bsur.fit(**arguments_of(case), draws=5000, tune=300, seed=s).pip for s in range(40)]
    np.testing.assert_allclose(np.mean(pips, axis=0), case["pip"], atol=0.0045, rtol=0)


@pytest.mark.parametrize("prior", ["Hotspot", "BetaBernoulli"])
@pytest.mark.parametrize("move", ["flips", "jumps", "marginal"])
def test_moves_that_only_hard_problems_get_keep_the_posterior(probe, move, prior):
    case = CASES[f"complete-sparse-{prior}"]
    X, Y = np.array(case["X"]), np.array(case["Y"])
    priors = [case[name] for name in ("nu", "slab", "tau", "eta")]
    sizes = [*X.shape, Y.shape[1]]
    (pip,) = probe("planned", move, 20_000, sizes, X.T, Y.T, *priors, *case["selection"].values())
    np.testing.assert_allclose(pip, np.ravel(case["pip"], "F"), atol=0.025, rtol=0)


def test_the_oracle_of_the_other_tests_matches_it_too():
    case = CASES["complete-sparse-BetaBernoulli"]
    oracle = Posterior(**arguments_of(case))
    coef, edges = oracle.draws["coef"], oracle.draws["edges"]
    for quantity, values in {"pip": coef != 0, "coef": coef, "edge_prob": edges}.items():
        np.testing.assert_allclose(oracle.mean(values), case[quantity], atol=0.015, rtol=0)

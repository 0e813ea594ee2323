"""Twelve models against posteriors that were computed without MCMC, under every layout."""

import json
from pathlib import Path

import numpy as np
import pytest
from oracles.posterior import Posterior
from sampler_cases import LAYOUTS, precise_fit

import bsur

PROBLEM = json.loads((Path(__file__).parent / "data" / "exact" / "complete.json").read_text())
X, Y = np.array(PROBLEM["X"]), np.array(PROBLEM["Y"])
CASES = {
    f"{case['covariance']}-{case['selection']['prior']}": case
    for case in PROBLEM["cases"]
    if "theta" not in case
}


def model_of(case):
    options = dict(case["selection"])
    if "edges" in options:
        options["edges"] = [(tuple(a), tuple(b), weight) for a, b, weight in options["edges"]]
    wishart = {"nu": PROBLEM["nu"], "tau": PROBLEM["tau"]}
    covariances = {
        "sparse": bsur.Sparse(**wishart, eta=PROBLEM["eta"]),
        "dense": bsur.Dense(**wishart),
        "diagonal": bsur.Diagonal(**wishart),
    }
    return {
        "selection": getattr(bsur, options.pop("prior"))(**options),
        "covariance": covariances[case["covariance"]],
        "slab": PROBLEM["slab"],
        "standardize": False,
    }


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", CASES)
def test_fit_matches_the_exact_posterior(name, layout):
    case = CASES[name]
    fit = precise_fit(5000, X=X, Y=Y, **model_of(case), layout=LAYOUTS[layout])
    for quantity in ("pip", "coef", "edge_prob"):
        np.testing.assert_allclose(getattr(fit, quantity), case[quantity], atol=0.02, rtol=0)


def test_the_oracle_of_the_other_tests_matches_it_too():
    case = CASES["sparse-BetaBernoulli"]
    oracle = Posterior(X, Y, **model_of(case))
    coef, edges = oracle.draws["coef"], oracle.draws["edges"]
    for quantity, values in {"pip": coef != 0, "coef": coef, "edge_prob": edges}.items():
        np.testing.assert_allclose(oracle.mean(values), case[quantity], atol=0.015, rtol=0)

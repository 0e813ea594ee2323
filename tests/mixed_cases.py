"""What the tests against oracles/mixed.py share: a small study and the comparison."""

import numpy as np
from sampler_cases import LAYOUTS, correlated, kept_draws, precise_fit

import bsur

PRIORS = {
    "selection": bsur.BetaBernoulli(1, 1.5),
    "covariance": bsur.Sparse(nu=5, tau=(3, 2), eta=(1, 2)),
    "slab": (4, 1.5),
    "standardize": False,
}
# One layout sweeps all predictors at once, and the others split them by block and by panel.
SOME_LAYOUTS = [LAYOUTS[name] for name in ("default", "streamed", "panel-of-one")]
DRAWS = 10_000


def study(n, p=3, s=2, seed=0, correlation=0.45):
    """Correlated predictors of unequal spread, of which the first acts weakly on every response."""
    rng = np.random.default_rng(seed)
    X = correlated(n, p, 0.7, rng) * rng.uniform(0.7, 1.5, p) + rng.normal(size=p)
    Y = correlated(n, s, correlation, rng) * rng.uniform(0.8, 1.3, s) + 3 * rng.normal(size=s)
    return X, Y + 0.45 * X[:, :1]


def fits(**arguments):
    """A fit under each layout."""
    return [precise_fit(DRAWS, **PRIORS | arguments, layout=layout) for layout in SOME_LAYOUTS]


def assert_close(found, oracle, name, limit=0.07):
    """`limit` is in posterior standard deviations: 0.07 is at most 0.035 in a probability."""
    error = np.abs(np.asarray(found) - oracle.mean(name))
    np.testing.assert_array_less(error, limit * oracle.sd(name) + 1e-3, err_msg=name)


def fixed_of(fit):
    return np.vstack([fit.intercept, fit.covariate_coef])


def assert_matches(fit, oracle, identified=True):
    """If the covariates' coefficients are not `identified`, they are left to the caller."""
    assert oracle.effective_size > 500
    for name in ("pip", "coef", "edge_prob"):
        assert_close(getattr(fit, name), oracle, name)
    # The run's length is set by the probabilities, and these two have heavier tails.
    assert_close(fit.covariance, oracle, "covariance", 0.15)
    np.testing.assert_allclose(fit.coef_sd, oracle.sd("coef"), rtol=0.12)
    if identified:
        assert_close(fixed_of(fit), oracle, "fixed")
        spread = kept_draws(fit)["fixed"].std(axis=0)
        np.testing.assert_allclose(spread, oracle.sd("fixed"), rtol=0.15, atol=1e-9)

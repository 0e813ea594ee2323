"""Each family, with a treatment under the wide slab, against quadrature on tiny problems."""

from itertools import product

import numpy as np
import pytest
from scipy import optimize, special, stats

from bsur._native import core

WIDE = 2.0
SLAB = (3.0, 0.6)
PRIOR = np.array([0.5, 0.3, 0.6])


def table(values):
    return core.Table([np.reshape(values, (len(values), -1)).astype(float)], [], None)


def predictors(rng, n):
    """A treatment and two controls, all correlated, as the core would scale them."""
    X = rng.normal(size=(n, 3)) + 1.2 * rng.normal(size=(n, 1))
    return (X - X.mean(0)) / X.std(0, ddof=1)


def model(slab, covariance=None, selection=None):
    covariance = covariance or core.Covariance(core.GraphKind.empty, [], None, None, None)
    selection = selection or core.Bernoulli(PRIOR)
    return core.Model(selection, covariance, slab, False, core.WideSlab(1, WIDE))


def fit_glm(X, y, family, offset=None, *, block_size=None, draws=50_000, spec=None):
    settings = core.Settings(3, 4, None, None, core.Layout(block_size=block_size))
    data = core.Data(table(X), table(y), core.Table([], [], None), [])
    family = getattr(core.Family, family)
    return core.fit_glm(data, family, offset, spec or model(SLAB), settings, draws, None, 1)


def average(models, log_weights, means, squares):
    weights = special.softmax(log_weights)
    mean = weights @ means
    return weights @ np.array(models), mean, np.sqrt(weights @ squares - mean**2)


def glm_posterior(X, y, family, offset, slab=SLAB):
    """Inclusion probabilities, means and standard deviations, from a grid about each mode."""
    if family == "binomial":
        baseline = offset - offset.mean() + special.logit(y.mean())
    else:
        baseline = offset + np.log(y.sum() / np.exp(offset).sum())
    models, log_weights, means, squares = list(product([False, True], repeat=3)), [], [], []
    for included in map(np.array, models):
        Z, wide = np.c_[np.ones(len(y)), X[:, included]], 1 + included[0]

        def log_density(b, Z=Z, wide=wide):
            b = np.atleast_2d(b)
            eta = baseline + b @ Z.T
            cumulant = np.logaddexp(0, eta) if family == "binomial" else np.exp(eta)
            value = (y * eta - cumulant).sum(1)
            value += stats.norm.logpdf(b[:, :wide], 0, [2.5, WIDE**0.5][:wide]).sum(1)
            if controls := b.shape[1] - wide:  # The slab's variance integrates to a t.
                shape = np.eye(controls) * slab[1] / slab[0]
                value += stats.multivariate_t(shape=shape, df=2 * slab[0]).logpdf(b[:, wide:])
            return value

        size = Z.shape[1]
        mode = optimize.minimize(
            lambda b, f=log_density: -f(b)[0], np.zeros(size), method="Powell"
        ).x
        eta = baseline + Z @ mode
        weights = special.expit(eta) * special.expit(-eta) if family == "binomial" else np.exp(eta)
        root = np.linalg.cholesky(np.linalg.inv((Z.T * weights) @ Z + np.eye(size)))
        axis = np.linspace(-3, 3, 19)  # Its sinh reaches the tails.
        grid = np.reshape(np.meshgrid(*[axis] * size), (size, -1)).T
        nodes = mode + np.sinh(grid) @ root.T
        values = log_density(nodes) + np.log(np.cosh(grid)).sum(1)
        volume = np.log(np.diag(root) * (axis[1] - axis[0])).sum()
        prior = np.log(np.where(included, PRIOR, 1 - PRIOR)).sum()
        log_weights.append(special.logsumexp(values) + volume + prior)
        for moments, power in ((means, 1), (squares, 2)):
            moments.append(np.zeros(3))
            moments[-1][included] = special.softmax(values) @ nodes[:, 1:] ** power
    return average(models, log_weights, means, squares)


def assert_matches(found, exact):
    pip, mean, sd = exact
    assert ((pip > 0.05) & (pip < 0.95)).sum() >= 2  # Or the case would show little.
    np.testing.assert_allclose(found["pip"]["mean"].ravel("F"), pip, atol=0.025)
    np.testing.assert_allclose((found["coef"].ravel("F") - mean) / sd, 0, atol=0.08)
    np.testing.assert_allclose(found["coef_sd"].ravel("F"), sd, rtol=0.2)  # Tails make it noisy.


@pytest.mark.parametrize(
    ("family", "level", "size"),
    [("binomial", 0, 0.7), ("binomial", -2, 1.2), ("poisson", -1.5, 0.5), ("poisson", 4, 0.04)],
)
def test_binomial_and_poisson_match_quadrature(family, level, size):
    rng = np.random.default_rng(2)
    X, offset = predictors(rng, 20), rng.normal(0, 0.5, 20)
    eta = level + offset + size * (X[:, 0] + X[:, 1] / 2)
    y = rng.binomial(1, special.expit(eta)) if family == "binomial" else rng.poisson(np.exp(eta))
    exact = glm_posterior(X, y, family, offset)
    for block_size in (None, 1):
        assert_matches(fit_glm(X, y, family, offset, block_size=block_size), exact)


def test_a_separated_outcome_has_the_posterior_that_the_slabs_give_it():
    X = predictors(np.random.default_rng(4), 14)
    y = (X[:, 1] > 0).astype(float)
    slab = (30.0, 15.0)  # The posterior has the slab's tail, and a heavy one needs a long run.
    found = fit_glm(X, y, "binomial", draws=60_000, spec=model(slab))
    assert_matches(found, glm_posterior(X, y, "binomial", np.zeros(14), slab))


def gaussian_posterior(X, Y, slab, nu, tau):
    """Quasi-Monte Carlo quadrature over the covariance and the slab; the rest is closed form."""
    (n, s), cells = Y.shape, 3 * Y.shape[1]
    u = stats.qmc.Sobol(4 + cells, seed=0).random(2**12).T
    root = np.zeros((u.shape[1], s, s))  # Bartlett's factor of the precision.
    for k in range(s):
        root[:, k, k] = stats.chi2.ppf(u[k], nu - k) ** 0.5
    root[:, 1:, 0] = stats.norm.ppf(u[2])[:, None]
    omega = root @ root.transpose(0, 2, 1) / tau
    a, b = slab or (1, 0.02 + 6 / (n - 1))
    scales = np.array([1, 16, 256])[np.searchsorted([0.95, 0.99], u[4:].T * (slab is None))]
    variances = stats.invgamma.ppf(u[3], a, scale=b)[:, None] * scales
    variances[:, ::3] = WIDE
    information = np.einsum("qkl,ij->qkilj", omega, X.T @ X).reshape(-1, cells, cells)
    information += np.eye(cells) / variances[:, None]
    scores = (omega @ Y.T @ X).reshape(-1, cells)
    null = ((n - 1) * np.linalg.slogdet(omega)[1] - (omega * (Y.T @ Y)).sum((1, 2))) / 2
    models, log_weights, means, squares = list(product([False, True], repeat=cells)), [], [], []
    for included in map(np.array, models):
        covariance = np.linalg.inv(information[:, included][:, :, included])
        mean = np.einsum("qij,qj->qi", covariance, scores[:, included])
        fit = (mean * scores[:, included]).sum(1) - np.log(variances[:, included]).sum(1)
        values = null + (fit + np.linalg.slogdet(covariance)[1]) / 2
        prior = np.log(np.where(included, np.tile(PRIOR, s), 1 - np.tile(PRIOR, s))).sum()
        log_weights.append(special.logsumexp(values) + prior)
        square = mean**2 + np.diagonal(covariance, axis1=1, axis2=2)
        for moments, moment in ((means, mean), (squares, square)):
            moments.append(np.zeros(cells))
            moments[-1][included] = special.softmax(values) @ moment
    return average(models, log_weights, means, squares)


@pytest.mark.parametrize("slab", [(5.0, 0.2), None])
@pytest.mark.parametrize("outcomes", [1, 2])
def test_gaussian_outcomes_match_quadrature(outcomes, slab):
    rng = np.random.default_rng(3)
    X = predictors(rng, 16)
    Y = 0.55 * X[:, :1] + 0.6 * rng.normal(size=(16, outcomes)) + 0.8 * rng.normal(size=(16, 1))
    Y -= Y.mean(0)
    nu, tau = 12.0, 9.0
    covariance = core.Covariance(core.GraphKind.complete, [], nu, (1e8 * tau, 1e8), None)
    settings = core.Settings(3, 4, None, None, core.Layout())
    data = core.Data(table(X), table(Y), core.Table([], [], None), [])
    found = core.Sampler(data, model(slab, covariance), settings).run(12_000, None, None, 1, None)
    assert_matches(found, gaussian_posterior(X, Y, slab, nu, tau))


def test_priors_with_propensities_are_refused():
    X = predictors(np.random.default_rng(1), 10)
    with pytest.raises(ValueError, match="takes Bernoulli, or MetaCovariates"):
        fit_glm(X, np.arange(10), "poisson", spec=model(SLAB, selection=core.Hotspot(None, None)))


def test_theta_keeps_its_given_prior_where_the_data_say_nothing():
    X = predictors(np.random.default_rng(1), 10)
    mean, precision = np.array([-1.0, 2.0]), 1e4 * np.array([[2.0, 1.0], [1.0, 3.0]])
    meta = core.MetaCovariates(
        [np.array([5.0, 5.5, 7.0])], theta_mean=mean, theta_precision=precision
    )
    found = fit_glm(X, np.arange(10), "poisson", draws=200, spec=model(SLAB, selection=meta))
    theta = found["estimated"]["theta"]
    np.testing.assert_allclose(theta["estimate"], mean, atol=0.01)
    np.testing.assert_allclose(theta["covariance"], np.linalg.inv(precision), rtol=0.02)
    singular = core.MetaCovariates([X[0]], theta_mean=mean, theta_precision=np.ones((2, 2)) - 2)
    with pytest.raises(ValueError, match="positive definite"):
        fit_glm(X, np.arange(10), "poisson", spec=model(SLAB, selection=singular))

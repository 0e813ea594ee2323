"""The meta-covariate prior on a tiny problem, by summing over all patterns of cells."""

import numpy as np
from scipy import optimize, stats
from scipy.special import expit

import bsur
from oracles.posterior import Posterior
from oracles.selection import all_patterns


def pattern_likelihoods(X, Y, **model):
    """p(Y | pattern) up to a factor, which is the posterior under a uniform prior."""
    oracle = Posterior(X, Y, selection=bsur.Bernoulli(0.5), **model, count=120_000)
    included = (oracle.draws["coef"] != 0).reshape(len(oracle.weights), -1)
    codes = included @ 2 ** np.arange(included.shape[1])
    return np.bincount(codes, oracle.weights, 2 ** included.shape[1])


class Enumeration:
    """`design` is predictors by responses by entries of theta, and `prior` a scipy distribution."""

    def __init__(self, likelihoods, design, prior, bounds=(0, 1), fixed=np.nan, pi=None):
        self.likelihoods, self.design, self.prior = likelihoods, design, prior
        self.bounds, self.fixed = bounds, fixed
        self.patterns = all_patterns(*design.shape[:2])
        levels = (np.arange(200) + 0.5) / 200
        self.propensities = np.ones(1) if pi is None else stats.gamma(pi[0]).ppf(levels) / pi[1]

    def probabilities(self, theta):
        lower, upper = self.bounds
        learned = lower + (upper - lower) * expit(self.design @ theta)
        return np.where(np.isnan(self.fixed), learned, self.fixed)

    def joint(self, theta):
        """Rows are independent given theta, each with its propensity averaged out."""
        p, s = self.design.shape[:2]
        chance = np.minimum(1, self.probabilities(theta)[:, :, None] * self.propensities)
        rows = np.where(all_patterns(1, s)[..., None], chance, 1 - chance).prod(axis=2).mean(axis=2)
        return self.likelihoods * rows[self.patterns @ 2 ** np.arange(s), range(p)].prod(axis=1)

    def pip(self, theta):
        joint = self.joint(theta)
        return np.tensordot(joint / joint.sum(), self.patterns, 1)

    def log_marginal(self, theta):
        return np.log(self.joint(theta).sum())

    def gradient(self, theta):
        return differences(self.log_marginal, theta)

    def mode(self, log_likelihood=None):
        score = log_likelihood or self.log_marginal
        return optimize.minimize(lambda t: -score(t) - self.prior.logpdf(t), self.prior.mean).x

    def covariance(self, theta):
        return np.linalg.inv(np.linalg.inv(self.prior.cov) - differences(self.gradient, theta))

    def full_bayes(self):
        """The mean and sd of theta and the inclusion probabilities, from quasi-random points."""
        points = stats.qmc.MultivariateNormalQMC(self.prior.mean, self.prior.cov, seed=0)
        thetas = points.random(2048)
        joint = np.array([self.joint(theta) for theta in thetas])
        joint /= joint.sum()
        mean = joint.sum(axis=1) @ thetas
        sd = np.sqrt(joint.sum(axis=1) @ (thetas - mean) ** 2)
        return mean, sd, np.tensordot(joint.sum(axis=0), self.patterns, 1)


def differences(function, at, step=0.02):
    return np.array([function(at + h) - function(at - h) for h in step * np.eye(len(at))]) / (
        2 * step
    )

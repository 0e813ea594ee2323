"""The whole posterior of a tiny problem by importance sampling, so that nothing has to mix.

The graph is summed over and the covariance integrated out. The pattern, the slab's variance and
tau come from a proposal that pilot rounds adapt, and the coefficients from a Student distribution
around their generalised least squares fit.
"""

import numpy as np
from scipy import linalg, stats
from scipy.special import gammaln, logsumexp, softmax

from oracles.defaults import slab_prior
from oracles.selection import all_patterns, pattern_prior
from oracles.wishart import Wishart, choose, partial_correlations

TAIL = 8  # The degrees of freedom of the proposals.


class Posterior:
    """Weighted `draws`, by name and in the data's units.

    The intercept and the covariates need not be identified, so draws["fixed"] holds their
    coefficients multiplied by `identified`. For eta and the selection prior's parameters the
    draws are conditional means.
    """

    def __init__(
        self, X, Y, covariates=None, *, selection, covariance, slab, standardize, count=100_000
    ):
        (n, p), s = X.shape, Y.shape[1]
        design = np.column_stack(
            [np.ones(n), np.empty((n, 0)) if covariates is None else covariates]
        )
        basis = linalg.orth(design)
        self.identified = basis.T @ design
        freedom = n - basis.shape[1]
        x, y = X - basis @ (basis.T @ X), Y - basis @ (basis.T @ Y)
        x_unit = X.std(axis=0, ddof=1) if standardize else np.ones(p)
        y_unit = np.sqrt((y**2).sum(axis=0) / freedom) if standardize else np.ones(s)

        rng = np.random.default_rng(0)
        chances, given_pattern = pattern_prior(selection, p, s)
        wishart = Wishart(covariance, s)
        sampler = _Sampler(x / x_unit, y / y_unit, freedom, chances, wishart, slab)
        for _ in range(3):
            sampler.adapt(sampler.sample(count // 12, rng))
        found = sampler.sample(count, rng)
        self.weights = found["weights"]
        self.effective_size = 1 / (self.weights**2).sum()

        graphs = choose(found["graphs"], rng)
        tau = found["scales"][:, 1:]
        precision = wishart.draw_precision(graphs, found["products"], tau, freedom, rng)
        precision /= np.outer(y_unit, y_unit)
        residual = np.linalg.inv(precision)
        coef = found["coef"] * y_unit / x_unit[:, None]
        noise = np.linalg.cholesky(residual) @ rng.normal(size=(count, s, basis.shape[1]))
        self.draws = {
            "coef": coef,
            "edges": wishart.adjacency[graphs],
            "precision": precision,
            "covariance": residual,
            "partial_corr": partial_correlations(precision),
            "fixed": basis.T @ Y - basis.T @ X @ coef + noise.swapaxes(1, 2),
            "slab_variance": found["scales"][:, :1],
            "tau": tau,
        } | {name: means[found["patterns"]] for name, means in given_pattern.items()}
        if wishart.eta:
            a, b = wishart.eta_given(wishart.edges[graphs, None])
            self.draws["eta"] = a / (a + b)

    def mean(self, values):
        return np.tensordot(self.weights, values, 1)

    def sd(self, values):
        return np.sqrt(self.mean((values - self.mean(values)) ** 2))


class _Sampler:
    """Works on the priors' scale. `scales` are the slab's variance and then tau."""

    def __init__(self, x, y, freedom, chances, wishart, slab):
        self.xx, self.xy, self.yy = x.T @ x, x.T @ y, y.T @ y
        self.freedom, self.chances, self.wishart = freedom, chances, wishart
        self.masks = all_patterns(*self.xy.shape).reshape(len(chances), -1)
        self.slab, self.components, self.shares = slab_prior(slab, freedom)
        self.offers = np.sqrt(chances) / np.sqrt(chances).sum()
        start = np.log([self.slab[1] / self.slab[0], *np.ones(wishart.tau_count)])
        self.log_scales = stats.multivariate_t(start, np.eye(len(start)), df=TAIL)

    def adapt(self, found):
        weights = found["weights"]
        flattened = np.bincount(found["patterns"], weights, len(self.chances)) ** 0.8
        self.offers = 0.75 * flattened / flattened.sum() + 0.25 * self.offers
        logs = np.log(found["scales"])
        spread = np.cov(logs.T, aweights=weights)
        self.log_scales = stats.multivariate_t(weights @ logs, spread, df=TAIL)

    def sample(self, count, rng):
        patterns = rng.choice(len(self.chances), count, p=self.offers)
        mask = self.masks[patterns]
        logs = self.log_scales.rvs(count, rng)
        scales = np.exp(logs)
        offered = np.sqrt(self.shares) / np.sqrt(self.shares).sum()
        component = rng.choice(len(offered), mask.shape, p=offered)
        variances = scales[:, :1] * self.components[component]

        matrix, linear = self._normal_equations(
            self._typical_precisions()[patterns], mask, variances
        )
        root = np.linalg.cholesky(matrix)
        z = mask * rng.normal(size=mask.shape) * np.sqrt(TAIL / rng.chisquare(TAIL, (count, 1)))
        coef = np.linalg.solve(matrix, linear + root @ z[:, :, None])[:, :, 0] * mask
        size = mask.sum(axis=1)
        log_offer = (
            np.log(self.offers[patterns])
            + self.log_scales.logpdf(logs)
            - logs.sum(axis=1)
            + (mask * np.log(offered)[component]).sum(axis=1)
            + gammaln((TAIL + size) / 2)
            - size / 2 * np.log(TAIL * np.pi)
            + np.log(np.einsum("nii->ni", root)).sum(axis=1)
            - (TAIL + size) / 2 * np.log1p((z**2).sum(axis=1) / TAIL)
        )

        shape, rate = self.wishart.tau_prior
        cells = np.log(self.shares)[component] + stats.norm.logpdf(coef, scale=np.sqrt(variances))
        log_prior = (
            np.log(self.chances[patterns])
            + stats.invgamma.logpdf(scales[:, 0], self.slab[0], scale=self.slab[1])
            + stats.gamma.logpdf(scales[:, 1:], shape, scale=1 / rate).sum(axis=1)
            + (mask * cells).sum(axis=1)
        )
        coef = coef.reshape(-1, *self.xy.shape)
        products = self._products(coef)
        by_graph = self.wishart.log_joint(products, scales[:, 1:], self.freedom)
        return {
            "weights": softmax(log_prior + logsumexp(by_graph, axis=1) - log_offer),
            "patterns": patterns,
            "scales": scales,
            "coef": coef,
            "products": products,
            "graphs": softmax(by_graph, axis=1),
        }

    def _typical_precisions(self):
        """For each pattern, by alternating between the coefficients and the precision."""
        scales = np.exp(self.log_scales.loc)
        tau = np.tile(scales[1:], (len(self.masks), 1))
        precision = np.tile(np.eye(len(self.yy)), (len(self.masks), 1, 1))
        for _ in range(6):
            system = self._normal_equations(precision, self.masks, scales[0] * self.components[-1])
            products = self._products(np.linalg.solve(*system).reshape(-1, *self.xy.shape))
            precision = self.wishart.mean_precision(products, tau, self.freedom)
        return 0.8 * precision  # A proposal should be wider than its target.

    def _normal_equations(self, precision, mask, variances):
        """Excluded cells get the equation coefficient = 0."""
        matrix = np.einsum("ij,nkl->nikjl", self.xx, precision).reshape(*mask.shape, -1)
        matrix *= mask[:, :, None] & mask[:, None, :]
        np.einsum("nii->ni", matrix)[:] += np.where(mask, 1 / variances, 1)
        return matrix, ((self.xy @ precision).reshape(mask.shape) * mask)[:, :, None]

    def _products(self, coef):
        half = coef.swapaxes(1, 2) @ (self.xy - self.xx @ coef / 2)
        return self.yy - half - half.swapaxes(1, 2)

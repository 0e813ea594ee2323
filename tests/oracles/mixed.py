"""The posterior of a tiny problem with gaps, weights, random effects, covariates by equation or
restrictions.

The observed cells are one normal vector, so nothing is imputed. Patterns and graphs are listed, all
coefficients are integrated out exactly, and the variances by quasi-random quadrature. Vectors over
cells or coefficients list one response after another.
"""

import numpy as np
from scipy import linalg, stats
from scipy.special import logsumexp, softmax

from oracles.selection import all_patterns, pattern_prior
from oracles.wishart import Wishart, families

TAIL = 7  # The degrees of freedom of the quadrature's rule.
PILOTS, POINTS = (256, 256, 256, 512), 2048


class MixedPosterior:
    """`mean` and `sd` by name, in the data's units. The slab is normal and tau is shared.

    `includes` is covariates x responses. `restrictions` is (R, r) for R c = r, where c lists each
    response's intercept and covariates. Each of `kernels` is a random effect's covariance between
    rows, up to its variance. Among coefficients that fit equally, "fixed" has the least norm.
    """

    def __init__(self, X, Y, *, selection, covariance, slab, standardize, **terms):
        cells = _Cells(X, Y, standardize, **terms)
        wishart = Wishart(covariance, Y.shape[1])
        patterns = _Patterns(selection, X.shape[1], Y.shape[1])
        parts = [_Integrand(cells, patterns, wishart, g, slab).integrate() for g in wishart.graphs]
        logs = np.array([part[0] for part in parts]) + wishart.log_prior[:, None]
        self.weights = softmax(logs).ravel()
        self.effective_size = 1 / (self.weights**2).sum()
        self.points = {
            name: np.concatenate([part[1][name] for part in parts]) for name in parts[0][1]
        } | {"edge_prob": np.repeat(wishart.adjacency, POINTS, axis=0)}

    def mean(self, name):
        return np.tensordot(self.weights, self.points[name], 1)

    def sd(self, name):
        within = self.points.get(f"{name} variance", 0)
        squares = within + (self.points[name] - self.mean(name)) ** 2
        return np.sqrt(np.tensordot(self.weights, squares, 1))


class _Cells:
    """The regression of the observed cells on flat directions and then on the candidates."""

    def __init__(
        self,
        X,
        Y,
        standardize,
        covariates=None,
        includes=None,
        restrictions=None,
        weights=None,
        kernels=(),
    ):
        n, s = Y.shape
        design = np.column_stack(
            [np.ones(n), np.empty((n, 0)) if covariates is None else covariates]
        )
        present = np.ones((design.shape[1], s), bool)
        present[1:] = True if includes is None else includes
        weights = np.ones(n) if weights is None else weights
        self.response, self.row = np.nonzero(~np.isnan(Y.T))
        seen = self.response * n + self.row

        self.spread = np.array(
            [_spread(Y[:, k], design[:, present[:, k]], weights) for k in range(s)]
        )
        self.y_unit = self.spread if standardize else np.ones(s)
        x_unit = [_spread(x, design[:, :1], weights) if standardize else 1 for x in X.T]
        self.slab_unit = (self.y_unit[:, None] / np.array(x_unit)).ravel() ** 2

        rows = np.eye(present.size)[~present.T.ravel()]
        values = np.zeros(len(rows))
        if restrictions is not None:
            rows, values = np.vstack([rows, restrictions[0]]), np.append(values, restrictions[1])
        # A row of zeros spares SciPy an empty matrix.
        rows, values = np.vstack([rows, np.zeros(present.size)]), np.append(values, 0)
        self.origin, free = np.linalg.pinv(rows) @ values, linalg.null_space(rows)
        terms = np.kron(np.eye(s), design)[seen]
        self.directions = free @ linalg.orth((terms @ free).T, rcond=1e-10)
        self.columns = np.column_stack(
            [
                terms @ self.directions,
                np.kron(np.eye(s), X)[seen],
                Y.T.ravel()[seen] - terms @ self.origin,
            ]
        )
        self.noise = np.diag(1 / weights)[np.ix_(self.row, self.row)]
        self.kernels = np.reshape(kernels, (-1, n, n))
        self.kernel_means = np.einsum("rii,i->r", self.kernels, weights) / n

    def covariance(self, residual, variances):
        total = residual[:, *np.ix_(self.response, self.response)] * self.noise
        same = self.response[:, None] == self.response
        for kernel, variance in zip(self.kernels, variances.swapaxes(0, 1), strict=True):
            total += variance[:, self.response, None] * (kernel[np.ix_(self.row, self.row)] * same)
        return total


def _spread(y, design, weights):
    """The residual standard deviation of weighted least squares on the observed rows."""
    seen = ~np.isnan(y)
    y, design = (y * np.sqrt(weights))[seen], (design * np.sqrt(weights)[:, None])[seen]
    basis = linalg.orth(design, rcond=1e-10)
    return np.linalg.norm(y - basis @ (basis.T @ y)) / np.sqrt(len(y) - basis.shape[1])


class _Patterns:
    def __init__(self, selection, p, s):
        chances = pattern_prior(selection, p, s)[0]
        self.masks = all_patterns(p, s).swapaxes(1, 2).reshape(len(chances), -1)[chances > 0]
        self.log_chances = np.log(chances[chances > 0])

    def average(self, gram, scores, slab):
        """The log Bayes factor against no effects, the pips, and the mean and covariance."""
        masks = self.masks
        root = masks * np.sqrt(slab)[:, None]
        outer = root[..., None] * root[..., None, :]
        matrix = gram[:, None] * outer + np.eye(masks.shape[1])
        covariance = np.linalg.inv(matrix) * outer
        mean = np.einsum("ngij,nj->ngi", covariance, scores)
        fit = np.einsum("ngi,ni->ng", mean, scores)
        logs = self.log_chances + (fit - np.linalg.slogdet(matrix)[1]) / 2
        shares = softmax(logs, axis=1)
        overall = np.einsum("ng,ngi->ni", shares, mean)
        mean -= overall[:, None]
        covariance += mean[..., None] * mean[..., None, :]
        spread = np.einsum("ng,ngij->nij", shares, covariance)
        return logsumexp(logs, axis=1), shares @ masks, overall, spread


class _Integrand:
    """For one graph. A point holds the logarithms of the slab's variance, of tau and of each
    response's variance given its parents; the normal scores of the random effects' standard
    deviations under their half-normal prior; and the parents' slopes."""

    def __init__(self, cells, patterns, wishart, graph, slab):
        self.cells, self.patterns, self.wishart, self.slab = cells, patterns, wishart, slab
        self.families = list(families(graph))
        self.first_slope = 2 + wishart.size * (1 + len(cells.kernels))
        self.size = self.first_slope + graph.number_of_edges()

    def integrate(self):
        """Each point's log weight, and what is expected there. Pilots move the rule into place."""
        centre, root = np.zeros(self.size), 0.7 * np.eye(self.size)
        centre[0] = np.log(self.slab[1] / self.slab[0])
        for seed, count in enumerate([*PILOTS, POINTS]):
            z = stats.t.ppf(stats.qmc.Sobol(self.size, seed=seed).random(count), TAIL)
            points = centre + z @ root.T
            log_rule = stats.t.logpdf(z, TAIL).sum(axis=1) - np.log(np.diag(root)).sum()
            logs, expected = self._evaluate(points)
            logs -= log_rule
            weights = softmax(logs)
            while (weights**2).sum() > 10 / count:  # Too few points would shrink the rule.
                weights = softmax(0.8 * np.log(weights + 1e-300))
            centre, root = weights @ points, np.linalg.cholesky(np.cov(points.T, aweights=weights))
        return logs, expected

    def _prior(self, points):
        cells, s = self.cells, self.wishart.size
        logs, scores = np.split(np.clip(points[:, : self.first_slope], -15, 15), [2 + s], axis=1)
        slab, tau, sigma2 = np.split(np.exp(logs), [1, 2], axis=1)
        shares = stats.norm.isf(stats.norm.sf(scores) / 2) ** 2
        shape, rate = self.wishart.tau_prior
        terms = [
            logs,  # The Jacobian.
            stats.invgamma.logpdf(slab, self.slab[0], scale=self.slab[1]),
            stats.gamma.logpdf(tau, shape, scale=1 / rate),
            stats.norm.logpdf(scores),
        ]
        rows, at = np.tile(np.eye(s), (len(points), 1, 1)), self.first_slope
        for node, parents in self.families:
            slopes, variance = points[:, at : at + len(parents)], sigma2[:, [node]]
            at += len(parents)
            rows[:, node, parents] = -slopes
            terms += [
                stats.invgamma.logpdf(
                    variance, (self.wishart.delta + len(parents)) / 2, scale=tau / 2
                ),
                stats.norm.logpdf(slopes, scale=np.sqrt(variance / tau)),
            ]
        root = cells.y_unit[:, None] * np.linalg.inv(rows) * np.sqrt(sigma2)[:, None]
        variances = (
            shares.reshape(len(points), -1, s) * cells.spread**2 / cells.kernel_means[:, None]
        )
        log_prior = np.hstack(terms).sum(axis=1)
        return log_prior, slab * cells.slab_unit, root @ root.swapaxes(1, 2), variances

    def _evaluate(self, points):
        cells, s = self.cells, self.wishart.size
        log_prior, slab, residual, variances = self._prior(points)
        total = cells.covariance(residual, variances)
        solved = np.linalg.solve(total, cells.columns[None])
        gram, flat = cells.columns.T @ solved, cells.directions.shape[1]
        unsure = np.linalg.inv(gram[:, :flat, :flat])
        slopes = unsure @ gram[:, :flat, flat:]
        left = gram[:, flat:, flat:] - gram[:, flat:, :flat] @ slopes
        log_factor, pip, coef, spread = self.patterns.average(
            left[:, :-1, :-1], left[:, :-1, -1], slab
        )
        log_empty = np.linalg.slogdet(unsure)[1] - np.linalg.slogdet(total)[1] - left[:, -1, -1]

        # Times the columns, these give the residuals.
        rest = np.column_stack([-coef, np.ones(len(coef))])[:, :, None]
        along = slopes @ rest
        pulls = (solved @ np.hstack([-along, rest]))[:, :, 0]
        unsure += slopes[:, :, :-1] @ spread @ slopes[:, :, :-1].swapaxes(1, 2)
        tables = {
            "pip": pip,
            "pip variance": pip * (1 - pip),
            "coef": coef,
            "coef variance": np.einsum("nii->ni", spread),
            "fixed": cells.origin + along[:, :, 0] @ cells.directions.T,
            "fixed variance": ((cells.directions @ unsure) * cells.directions).sum(axis=2),
        }
        by_response = pulls[:, :, None] * np.eye(s)[cells.response]
        return log_prior + log_factor + log_empty / 2, {
            "covariance": residual,
            "variances": variances,
            "row effects": cells.kernels[:, :, cells.row]
            @ by_response[:, None]
            * variances[:, :, None],
        } | {name: t.reshape(len(t), s, -1).swapaxes(1, 2) for name, t in tables.items()}

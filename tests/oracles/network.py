"""The network prior of docs/networks.md, drawn from directly, and its posterior by weighting."""

import numpy as np
from scipy import special, stats

REGRESSIONS = ("probability", "mean", "scale")
SHAPE, TAU = 1.5, (0.1, 0.1)


def draw_partials(prior, s, count, rng):
    """Coefficients, and the matrices I - partial correlations, of the draws that are definite."""
    pairs = np.triu_indices(s, 1)
    networks = [stats.zscore(network[pairs]) for network in (prior.networks or {}).values()]
    terms = np.column_stack([np.ones(len(pairs[0])), *networks])
    centres = np.log(2 / max(s - 3, 2)), 0, np.log(0.2)
    coefficients = {}
    for name, centre, sds in zip(
        REGRESSIONS, centres, [(1.5, 1), (0.2, 0.1), (0.5, 0.25)], strict=True
    ):
        drawn = rng.normal(0, [sds[0]] + [sds[1]] * len(networks), (count, terms.shape[1]))
        drawn[:, 0] += centre
        fixed = getattr(prior, name)
        coefficients[name] = drawn if fixed is None else np.tile(fixed, (count, 1))
    odds, mean, scale = (coefficients[name] @ terms.T for name in REGRESSIONS)
    partial = (rng.random(odds.shape) < special.expit(odds)) * rng.normal(mean, np.exp(scale))
    unit = np.tile(np.eye(s), (count, 1, 1))
    unit[:, pairs[0], pairs[1]] = unit[:, pairs[1], pairs[0]] = -partial
    definite = np.linalg.eigvalsh(unit)[:, 0] > 0
    return {name: value[definite] for name, value in coefficients.items()}, unit[definite]


def draw_diagonal(shape, rng):
    """From the prior, where its square root is within a factor of 100 of 1."""
    count = 10 * int(np.prod(shape))
    drawn = rng.gamma(SHAPE, 2 / np.maximum(rng.gamma(TAU[0], 1 / TAU[1], count), 1e-50))
    return drawn[abs(np.log10(drawn)) < 4][: count // 10].reshape(shape)


def weighted_draws(prior, Y, count, rng):
    """Weights, coefficients and I - partial correlations, for the posterior given Y as it is."""
    freedom, s = len(Y) - 1, Y.shape[1]
    scatter = np.cov(Y.T) * freedom
    coefficients, unit = draw_partials(prior, s, count, rng)
    # The diagonal is proposed near where the variances match those of the data.
    inflation = np.diagonal(np.linalg.inv(unit), axis1=1, axis2=2)
    centre = np.log(inflation * freedom / np.diag(scatter))
    noise = rng.standard_t(8, centre.shape)
    diagonal = np.exp(centre + noise * np.sqrt(2 / freedom))
    roots = np.sqrt(diagonal)
    by_response = (freedom / 2 + SHAPE) * np.log(diagonal) + 4.5 * np.log1p(noise**2 / 8)
    by_response -= (SHAPE + TAU[0]) * np.log(TAU[1] + diagonal / 2)
    log_weight = by_response.sum(axis=1) + freedom / 2 * np.linalg.slogdet(unit)[1]
    log_weight -= np.einsum("da,dab,db->d", roots, unit * scatter, roots) / 2
    return special.softmax(log_weight), coefficients, unit

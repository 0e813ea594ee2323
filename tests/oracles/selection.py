"""The selection priors: the probability of every pattern of cells, and draws from them."""

import numpy as np
from scipy import stats
from scipy.special import betaln, softmax

import bsur


def all_patterns(p, s):
    """Patterns by predictors by responses."""
    return (np.arange(2 ** (p * s))[:, None] >> np.arange(p * s) & 1).reshape(-1, p, s)


def pattern_prior(prior, p, s):
    """Each pattern's probability, and the means of the prior's parameters given the pattern."""
    patterns = all_patterns(p, s)
    match prior:
        case bsur.Bernoulli(prob):
            return np.where(patterns, prob, 1 - np.asarray(prob)).prod(axis=(1, 2)), {}
        case bsur.MRF(edges, d, e):
            links = sum(weight * patterns[:, *a] * patterns[:, *b] for a, b, weight in edges)
            return softmax(d * patterns.sum(axis=(1, 2)) + e * links), {}
        case bsur.BetaBernoulli(a, b, shared):
            groups = patterns.reshape(len(patterns), 1 if shared else p, -1)
            ones, size = groups.sum(axis=2), groups.shape[2]
            weights = softmax(betaln(a + ones, b + size - ones).sum(axis=1))
            return weights, {"omega": (a + ones) / (a + b + size)}
        case bsur.Hotspot():
            return _hotspot_prior(prior, patterns)
    raise TypeError(prior)


def _hotspot_prior(prior, patterns):
    """Given o the rows are independent. Quasi-random points cover o, and quantiles cover pi."""
    s = patterns.shape[2]
    o = stats.beta(*prior.o).ppf(stats.qmc.Sobol(s, seed=0).random(1024))
    shape, rate = prior.pi
    levels = (np.arange(256) + 0.5) / 256

    def row_prior(shape):
        chance = np.minimum(1, o[:, :, None] * stats.gamma(shape).ppf(levels) / rate)
        rows = [np.where(row.T, chance, 1 - chance).prod(axis=1) for row in all_patterns(1, s)]
        return np.mean(rows, axis=2)[patterns @ 2 ** np.arange(s)]  # patterns x rows x points

    rows = row_prior(shape)
    joint = rows.prod(axis=1)
    given = joint / joint.sum(axis=1, keepdims=True)
    # pi times a gamma density is the mean times the gamma density of the next shape.
    pi = shape / rate * row_prior(shape + 1) / np.maximum(rows, 1e-300)
    return joint.mean(axis=1), {"o": given @ o, "pi": np.einsum("gjo,go->gj", pi, given)}


def draw_patterns(prior, p, s, count, rng):
    """Patterns, and those parameters behind them of which a fit keeps draws."""
    parameters = {}
    match prior:
        case bsur.MRF():
            return rng.choice(all_patterns(p, s), count, p=pattern_prior(prior, p, s)[0]), {}
        case bsur.Bernoulli(prob):
            chance = prob
        case bsur.BetaBernoulli(a, b, shared):
            chance = rng.beta(a, b, (count, 1 if shared else p, 1))
            parameters = {"omega": chance[:, 0]} if shared else {}
        case bsur.Hotspot(o, (shape, rate)):
            parameters = {"o": rng.beta(*o, (count, s))}
            chance = parameters["o"][:, None, :] * rng.gamma(shape, 1 / rate, (count, p, 1))
    return rng.random((count, p, s)) < chance, parameters

"""Parameters from the prior, and data from the model."""

import numpy as np

from oracles.defaults import slab_prior
from oracles.selection import draw_patterns
from oracles.wishart import Wishart


def simulate(X, s, model, count, rng):
    """Responses, and the parameters behind them under the names of the kept draws."""
    included, truth = draw_patterns(model["selection"], X.shape[1], s, count, rng)
    (shape, scale), components, shares = slab_prior(model["slab"], len(X) - 1)
    truth["slab_variance"] = scale / rng.gamma(shape, size=(count, 1))
    variances = truth["slab_variance"][:, None] * rng.choice(components, included.shape, p=shares)
    truth["coef"] = included * rng.normal(0, np.sqrt(variances))

    wishart = Wishart(model["covariance"], s)
    shape, rate = wishart.tau_prior
    truth["tau"] = rng.gamma(shape, 1 / rate, (count, wishart.tau_count))
    graphs = rng.choice(len(wishart.graphs), count, p=np.exp(wishart.log_prior))
    if wishart.eta:
        truth["eta"] = rng.beta(*wishart.eta_given(wishart.edges[graphs, None]))
    # Drawn at tau = 1 and then scaled, since tau can span a hundred orders of magnitude.
    unit = wishart.draw_precision(graphs, np.zeros((count, s, s)), np.ones((count, 1)), 0, rng)
    root = np.sqrt(truth["tau"])[:, None, :]
    truth["precision"] = unit / root / root.swapaxes(1, 2)
    noise = rng.normal(size=(count, len(X), s)) @ np.linalg.inv(np.linalg.cholesky(unit)) * root
    return X @ truth["coef"] + noise, truth

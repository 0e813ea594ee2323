"""What the statistical tests share: layouts, correlated data, and a fit's kept draws as arrays."""

import numpy as np

import bsur

# Tiny problems fit in one block of one panel unless they are forced apart.
LAYOUTS = {
    "default": bsur.Layout(),
    "streamed": bsur.Layout(stream=True, block_size=2, panel_size=0),
    "single-blocks": bsur.Layout(stream=False, block_size=1, panel_size=0),
    "panel-of-one": bsur.Layout(stream=False, block_size=2, panel_size=1),
    "streamed-panel": bsur.Layout(stream=True, block_size=1, panel_size=2),
}

# With every hyperparameter spelled out, a test does not change when a default does.
MODEL = {
    "selection": bsur.Hotspot(o=(2, 10), pi=(1, 1)),
    "covariance": bsur.Sparse(nu=8, tau=(2, 2), eta=(1, 1)),
    "slab": (3, 0.5),
}


def correlated(rows, columns, correlation, rng):
    """Standard normal columns, each with this correlation to the one before."""
    values = rng.normal(size=(rows, columns))
    for j in range(1, columns):
        values[:, j] = correlation * values[:, j - 1] + np.sqrt(1 - correlation**2) * values[:, j]
    return values


def genotype_study(n, p, s, seed=0):
    """Linked markers coded 0, 1, 2. One acts on all responses and one, weakly, on the first."""
    rng = np.random.default_rng(seed)
    X = np.digitize(correlated(n, p, 0.85, rng), [-0.4, 0.8]).astype(float)
    Y = correlated(n, s, 0.6, rng) + 0.7 * X[:, [p // 4]]
    Y[:, 0] += 0.3 * X[:, -1]
    return X, Y


def staggered_gaps(n, s):
    """The first response lacks most rows, the next two a few, and one row has no response."""
    gaps = np.zeros((n, s), bool)
    most = int(0.6 * n)
    gaps[:most, 0] = gaps[most - 5 : most + 1, 1:2] = gaps[most - 2 : most + 1, 2:3] = True
    gaps[most - 1] = True
    return gaps


def precise_fit(draws, **arguments):
    """At least this many draws, and more under a layout that keeps correlated predictors apart."""
    fit = bsur.fit(**arguments, chains=4, draws=draws, tune=300, tolerance=0.0035, seed=1)
    return fit if fit.converged else fit.extend()


def kept_draws(fit, step=1):
    """By name, with the draws along the first axis. A trace has a column per response, or one."""
    posterior, draws = fit._posterior, fit._posterior.draws
    kept = np.arange(0, len(draws), step)
    draw, row, column, value = draws.effects(kept)
    coef = np.zeros((len(kept), *fit.coef.shape))
    coef[draw, row, column] = value
    fixed = draws.all_fixed[kept].transpose(0, 2, 1)
    found = {"coef": coef, "precision": draws.precisions(kept), "fixed": fixed}
    for name in {trace.name for trace in posterior.traces}:
        found[name] = np.column_stack([t.draws[::step] for t in posterior.traces if t.name == name])
    return found

"""The network prior's sampler targets its posterior."""

import numpy as np
import pytest
from oracles.network import REGRESSIONS, draw_diagonal, draw_partials, weighted_draws
from oracles.wishart import partial_correlations
from sampler_cases import correlated, kept_draws
from scipy import stats

import bsur

REPLICATES, THINNING, LIMIT = 300, 10, 4.5


def line(s):
    return {"near": -abs(np.arange(s) - np.arange(s)[:, None]).astype(float)}


def strong(s):
    """Often gives nearly singular matrices, on which the moves for correlated responses act."""
    return bsur.Network(line(s), probability=[0.3, 0.8], mean=[0.25, 0.1], scale=[-1.1, 0.2])


# Samples, responses, predictors, the share of the first response that is missing, the prior.
CASES = {
    "learned": (20, 6, 0, 0, bsur.Network(line(6))),
    "no-networks": (15, 5, 0, 0, bsur.Network()),
    "fixed": (12, 5, 0, 0, strong(5)),
    "more-responses-than-samples": (5, 7, 0, 0, strong(7)),
    "predictors-and-gaps": (20, 4, 3, 0.4, strong(4)),
}


def summaries(precision, coef, X, Y):
    partial = partial_correlations(precision)
    first, second = np.triu_indices(Y.shape[1], 1)
    residuals = Y - X @ coef
    residuals -= residuals.mean(axis=1, keepdims=True)
    return {
        "edges": (precision != 0).sum(axis=(1, 2)),
        "near pair": partial[:, 0, 1],
        "far pair": partial[:, 0, -1],
        "sum": partial[:, first, second].sum(axis=1),
        "largest": abs(partial[:, first, second]).max(axis=1),
        "first precision": precision[:, 0, 0],
        "determinant": np.linalg.slogdet(precision)[1],
        "misfit": (residuals @ precision * residuals)[:, len(Y) // 2 :].sum(axis=(1, 2)),
        "effects": (coef != 0).sum(axis=(1, 2)),
        "effect sum": coef.sum(axis=(1, 2)),
    }


def simulate_and_fit(n, s, p, missing, prior, fitted_prior):
    """For each summary, a row per data set: its true value, then its posterior draws.

    The first response has an intercept and gaps, so the misfit is taken on complete rows.
    """
    rng = np.random.default_rng(3)
    coefficients, unit = draw_partials(prior, s, 200 * REPLICATES, rng)
    roots = np.sqrt(draw_diagonal((len(unit), s), rng))
    X, gaps, rows = rng.normal(size=(n, p)), int(missing * n), []
    for i, root in enumerate(roots):
        precision = unit[i] * root * root[:, None]
        coef = (rng.random((p, s)) < 0.4) * rng.normal(0, np.sqrt(2 / rng.gamma(3)), (p, s))
        Y = X @ coef + rng.normal(size=(n, s)) @ np.linalg.inv(np.linalg.cholesky(precision))
        # Choosing by the data keeps the posterior, and this avoids where the diagonal was cut off.
        noise = Y[gaps:] - X[gaps:] @ np.linalg.lstsq(X[gaps:], Y[gaps:], rcond=None)[0]
        if noise.std(axis=0).min() < 0.15 or noise.std(axis=0).max() > 10:
            continue
        Y[:gaps, 0] = np.nan
        model = {"selection": bsur.Bernoulli(0.4), "slab": (3, 2), "covariance": fitted_prior}
        options = {"chains": 1, "tune": 100, "draws": 150, "seed": i, "cores": 1}
        fit = bsur.fit(X if p else None, Y, **model, standardize=False, **options)
        draws = fit._posterior.draws
        kept = np.arange(0, len(draws), THINNING)
        precisions = np.concatenate([[precision], draws.precisions(kept)])
        coefs = np.array([coef, *kept_draws(fit, THINNING)["coef"]])
        row = summaries(precisions, coefs, X[gaps:], Y[gaps:])
        traces = {trace.name: trace.draws[kept] for trace in fit._posterior.traces}
        for name in (name for name in REGRESSIONS if getattr(prior, name) is None):
            for j, term in enumerate(["intercept", *(prior.networks or {})]):
                row[name, term] = np.r_[coefficients[name][i, j], traces[f"network_{name}[{term}]"]]
        rows.append(row)
        if len(rows) == REPLICATES:
            return {name: np.array([row[name] for row in rows], float) for name in row}
    raise AssertionError("too few data sets were usable")


def z_scores(values_by_name):
    """Joint distribution: the truth and a draw are alike over data sets. Calibration: the truth's
    rank among the draws has the mean and the spread of a draw's."""
    scores = {}
    for name, values in values_by_name.items():
        overall = stats.rankdata(values).reshape(values.shape) / values.size - 0.5
        within = stats.rankdata(values, axis=1) - (values.shape[1] + 1) / 2
        for kind, ranks in {
            "joint location": overall,
            "joint spread": overall**2,
            "calibration location": within,
            "calibration spread": within**2,
        }.items():
            gaps = ranks[:, 0] - ranks.mean(axis=1)
            variance = max(gaps.var(), ranks.var(axis=1).mean(), 1e-12)
            scores[name, kind] = abs(gaps.mean()) / np.sqrt(variance / len(values))
    return scores


@pytest.mark.parametrize("name", CASES)
def test_joint_distribution_and_calibration(name):
    scores = z_scores(simulate_and_fit(*CASES[name], CASES[name][-1]))
    assert {key: z for key, z in scores.items() if not z < LIMIT} == {}


def test_a_wrong_prior_is_noticed():
    wrong = bsur.Network(line(5), probability=[-0.7, 0.8], mean=[0.25, 0.1], scale=[-1.1, 0.2])
    scores = z_scores(simulate_and_fit(*CASES["fixed"], wrong))
    assert scores["edges", "calibration location"] > LIMIT


@pytest.mark.parametrize(
    ("s", "correlation", "prior"),
    [(2, 0.6, bsur.Network()), (4, 0.5, bsur.Network(line(4))), (4, 0.8, strong(4))],
)
def test_estimates_match_importance_sampling(s, correlation, prior):
    rng = np.random.default_rng(5)
    Y = correlated(8, s, correlation, rng)
    weights, coefficients, unit = weighted_draws(prior, Y, 400_000, rng)
    fit = bsur.fit(None, Y, covariance=prior, standardize=False, draws=10_000, seed=1, cores=1)

    def assert_close(estimate, draws, slack):
        expected = weights @ draws
        error = np.sqrt(weights**2 @ (draws - expected) ** 2)
        assert error.max() < 0.02
        np.testing.assert_array_less(abs(estimate - expected), slack + 4.5 * error)

    first, second = np.triu_indices(s, 1)
    assert_close(fit.edge_prob.to_numpy()[first, second], unit[:, first, second] != 0, 0.015)
    assert_close(fit.partial_corr.to_numpy()[first, second], -unit[:, first, second], 0.015)
    for name in REGRESSIONS:
        table = fit.network_coef.loc[name]
        assert_close(table["estimate"], coefficients[name], 5 * table["mcse"].max() + 1e-9)

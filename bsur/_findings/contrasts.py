"""Tests linear restrictions by the posterior of their contrasts, left side less right side."""

import numpy as np
import pandas as pd

from bsur._arrays import Doubles
from bsur._model.restrictions import Restriction
from bsur._posterior import Posterior


def contrast_table(
    posterior: Posterior, restrictions: list[Restriction], level: float
) -> pd.DataFrame:
    if not restrictions:
        raise ValueError("restrictions is empty")
    draws = np.array([_contrast(posterior, restriction) for restriction in restrictions])
    lower, upper = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=1)
    positive, negative = (draws > 0).mean(axis=1), (draws < 0).mean(axis=1)
    unit = np.abs(draws).max(axis=1) + np.finfo(float).tiny  # Squares must stay in range.
    scaled = draws / unit[:, None]
    table = pd.DataFrame(
        {
            "mean": unit * scaled.mean(axis=1),
            "sd": unit * scaled.std(axis=1),
            "lower": lower,
            "upper": upper,
            "prob_positive": positive,
            "prob_zero": (draws == 0).mean(axis=1),
            "tail_prob": np.minimum(1, 2 * (1 - np.maximum(positive, negative))),
        },
        pd.Index([restriction.text for restriction in restrictions], name="restriction"),
    )
    if len(restrictions) > 1:
        table.loc["jointly", ["prob_zero", "tail_prob"]] = [
            (draws == 0).all(axis=0).mean(),
            _joint_tail(scaled),
        ]
    return table


def _contrast(posterior: Posterior, restriction: Restriction) -> Doubles:
    posterior.study.require_terms(restriction)
    draws = posterior.draws
    if (constant := _settled(restriction, posterior.study.restrictions)) is not None:
        return np.full(len(draws), constant)
    total = np.full(len(draws), 0 - restriction.value)
    effects = None
    for (candidate, term, response), weight in restriction.weights.items():
        if candidate:
            effects = effects or draws.effects()
            own = (effects.row == term) & (effects.column == response)
            total[effects.draw[own]] += weight * effects.value[own]
        else:
            total += weight * draws.all_fixed[:, response, term]
    return total


def _settled(restriction: Restriction, imposed: list[Restriction]) -> float | None:
    """The contrast's value if the imposed restrictions fix it, free of the draws' rounding."""
    if not imposed:
        return None
    every = [*imposed, restriction]
    terms = list({term: None for found in every for term in found.weights})
    matrix = np.array([[found.weights.get(term, 0.0) for found in every] for term in terms])
    matrix /= np.abs(matrix).max(axis=1, keepdims=True)
    mixture = np.linalg.lstsq(matrix[:, :-1], matrix[:, -1], rcond=None)[0]
    if np.abs(matrix[:, :-1] @ mixture - matrix[:, -1]).max() > 1e-10 * np.abs(matrix[:, -1]).max():
        return None
    values = np.array([found.value for found in every])
    gap = float(mixture @ values[:-1] - values[-1])
    return gap if abs(gap) > 1e-10 * np.abs(values).max() else 0.0


def _joint_tail(draws: Doubles) -> float:
    """The share of draws at least as far from the mean as 0 is, by Mahalanobis distance."""
    varies = np.ptp(draws, axis=1) > 0
    if draws[~varies].any():
        return 0.0
    draws = draws[varies] / draws[varies].std(axis=1, keepdims=True)
    mean = draws.mean(axis=1, keepdims=True)
    axes, spreads, _ = np.linalg.svd(draws - mean, full_matrices=False)
    kept = spreads > 1e-7 * spreads.max(initial=0)  # Some restrictions may imply others,
    if np.abs(axes[:, ~kept].T @ mean).max(initial=0) > 1e-5:  # or contradict them.
        return 0.0
    whitened = (axes[:, kept] / spreads[kept]).T @ np.c_[-mean, draws - mean]
    distance = np.sum(whitened**2, axis=0)
    return float(np.mean(distance[1:] >= distance[0] * (1 - 1e-9)))

"""Every coefficient, covariance and partial correlation, with its credible interval."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from bsur._arguments import choice, wrong_type
from bsur._arrays import Doubles, spans
from bsur._findings.included import Included
from bsur._posterior import Posterior

KINDS = ("intercept", "covariate", "predictor", "covariance", "partial_corr")
_COLUMNS = [
    *("kind", "term", "response", "mean", "sd", "lower", "upper", "pip", "median_model", "lfsr"),
    *("mean_if_in", "sd_if_in", "lower_if_in", "upper_if_in"),
]
_MATRIX_ENTRIES = 1 << 24  # Draws of all covariances are thinned to so many numbers,
_MATRIX_DRAWS = 100  # but to no fewer draws than this.


def kinds_of(kind: object) -> list[str]:
    """From one name, several, or None for all."""
    kinds = KINDS if kind is None else [kind] if isinstance(kind, str) else kind
    if not isinstance(kinds, list | tuple) or not kinds:
        raise wrong_type("kind", "a name or a list of names", kind)
    return [choice("kind", name, KINDS) for name in kinds]


def coef_table(
    posterior: Posterior, level: float, kinds: Collection[str], min_pip: float
) -> pd.DataFrame:
    tails = np.array([1 - level, 1 + level]) / 2
    parts = []
    for kind in (kind for kind in KINDS if kind in kinds):
        if kind == "predictor":
            part = _predictors(posterior, tails, min_pip)
        elif kind in ("intercept", "covariate"):
            part = _always_included(posterior, tails, kind == "intercept")
        else:
            part = _residual_pairs(posterior, tails, kind == "covariance")
        parts.append(pd.DataFrame(part).assign(kind=kind))
    table = pd.concat([part for part in parts if len(part)] or parts, ignore_index=True)
    return table.assign(median_model=table["pip"] > 0.5).reindex(columns=_COLUMNS)


def _described(draws: Doubles, tails: Doubles) -> dict[str, Any]:
    """Of each column of the draws."""
    found = np.empty((4, draws.shape[1]))
    for span in spans(draws.shape[1], len(draws)):
        part = draws[:, span]
        unit = np.abs(part).max(axis=0) + np.finfo(float).tiny  # Squares must not overflow.
        wrong_sign = 1 - np.maximum((part > 0).mean(axis=0), (part < 0).mean(axis=0))
        found[:, span] = unit * (part / unit).std(axis=0), *np.quantile(part, tails, 0), wrong_sign
    return dict(zip(("sd", "lower", "upper", "lfsr"), found, strict=True))


def _always_included(posterior: Posterior, tails: Doubles, intercepts: bool) -> dict[str, Any]:
    labels = posterior.labels
    responses, terms = np.nonzero(posterior.study.in_equation.T)
    chosen = (terms == 0) == intercepts
    responses, terms = responses[chosen], terms[chosen]
    return {
        "term": "intercept" if intercepts else labels.covariates[terms - 1],
        "response": labels.responses[responses],
        "mean": posterior.fixed[terms, responses],
        "pip": 1.0,
    } | _described(posterior.draws.all_fixed[:, responses, terms], tails)


def _residual_pairs(posterior: Posterior, tails: Doubles, covariances: bool) -> dict[str, Any]:
    names = posterior.labels.responses
    first, second = np.triu_indices(len(names), 0 if covariances else 1)
    kept = posterior.draws.spaced(max(_MATRIX_DRAWS, _MATRIX_ENTRIES // max(1, len(first))))
    draws = np.empty((len(kept), len(first)))
    for span in spans(len(kept), len(names) ** 2):
        precision = posterior.draws.precisions(kept[span])
        if covariances:
            draws[span] = np.linalg.inv(precision)[:, first, second]
        else:
            root = np.sqrt(np.einsum("dkk->dk", precision))
            draws[span] = 0 - precision[:, first, second] / root[:, first] / root[:, second]
    mean = posterior.covariance if covariances else posterior.partial_corr
    return {
        "term": names[first],
        "response": names[second],
        "mean": mean[first, second],
        "pip": np.nan if covariances else posterior.edge_prob.mean[first, second],
    } | _described(draws, tails)


def _predictors(posterior: Posterior, tails: Doubles, min_pip: float) -> dict[str, Any]:
    """Each is 0, or with probability pip like the draws that include it."""
    labels = posterior.labels
    responses, predictors = np.nonzero(min_pip <= posterior.pip.mean.T)
    pip = posterior.pip.mean[predictors, responses]
    slab = Included(posterior, predictors, responses)
    negative = pip * slab.negative_share
    bounds = []
    for tail in tails:
        with np.errstate(divide="ignore", invalid="ignore"):
            within = np.where(tail <= negative, tail, tail - (1 - pip)) / pip
        at_zero = (slab.count == 0) | ((tail > negative) & (tail <= negative + 1 - pip))
        bounds.append(np.where(at_zero, 0.0, slab.quantile(np.where(at_zero, 0, within))))
    return {
        "term": labels.predictors[predictors],
        "response": labels.responses[responses],
        "mean": posterior.coef[predictors, responses],
        "sd": posterior.coef_sd[predictors, responses],
        "lower": bounds[0],
        "upper": bounds[1],
        "pip": pip,
        "lfsr": 1 - np.maximum(negative, pip - negative),
        "mean_if_in": slab.mean,
        "sd_if_in": slab.sd,
        "lower_if_in": slab.quantile(tails[0]),
        "upper_if_in": slab.quantile(tails[1]),
    }

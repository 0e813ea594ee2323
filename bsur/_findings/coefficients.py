"""Every coefficient, covariance and partial correlation, with its credible interval."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from bsur._labels import Positions
from bsur._posterior import Doubles, Posterior
from bsur._tables import spans

KINDS = ("intercept", "covariate", "predictor", "covariance", "partial_corr")
_COLUMNS = [
    *("kind", "term", "response", "mean", "sd", "lower", "upper", "pip", "median_model", "lfsr"),
    *("mean_if_in", "sd_if_in", "lower_if_in", "upper_if_in"),
]
_MATRIX_ENTRIES = 1 << 24  # Draws of all covariances are thinned to so many numbers,
_MATRIX_DRAWS = 100  # but to no fewer draws than this.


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
    slab = _Slab(posterior, responses * len(labels.predictors) + predictors)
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


class _Slab:
    """The draws that include each of some cells. What no draw tells is NaN."""

    def __init__(self, posterior: Posterior, cells: Positions) -> None:
        effects = posterior.draws.effects()
        keys = effects.column.astype(np.intp) * len(posterior.labels.predictors) + effects.row
        wanted = np.isin(keys, cells)
        owner, values = np.searchsorted(cells, keys[wanted]), effects.value[wanted]
        self.count = np.bincount(owner, minlength=len(cells))
        self._first = np.cumsum(self.count) - self.count
        self._sorted = np.append(values[np.lexsort((values, owner))], np.nan)
        with np.errstate(divide="ignore", invalid="ignore"):
            self.mean = np.bincount(owner, values, len(cells)) / self.count
            squares = np.bincount(owner, (values - self.mean[owner]) ** 2, len(cells))
            self.sd = np.where(self.count > 1, np.sqrt(squares / (self.count - 1)), np.nan)
            negative = np.bincount(owner, values < 0, len(cells)) / self.count
        self.negative_share = np.where(self.count > 0, negative, 0.5)

    def quantile(self, share: Doubles | float) -> Doubles:
        at = self._first + np.clip(share, 0, 1) * np.maximum(self.count - 1, 0)
        below, above = self._sorted[np.floor(at).astype(int)], self._sorted[np.ceil(at).astype(int)]
        return np.where(self.count > 0, below + (at % 1) * (above - below), np.nan)

"""The distribution of each row's responses in each draw, a bounded tile at a time."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bsur._arrays import Doubles, Positions, spans
from bsur._data.samples import Samples
from bsur._posterior import Posterior, variance_name
from bsur._prediction.conditioning import Gaps, alike
from bsur._prediction.means import MeanDraws

_TILE = 1 << 21  # Entries.
_ROWS = 1024


class _Kind(NamedTuple):
    """Rows that share their residual covariance at unit weight."""

    rows: Positions | slice
    gaps: Gaps
    novelty: Doubles


class Predictive:
    def __init__(self, posterior: Posterior, samples: Samples, kept: Positions) -> None:
        self._posterior, self._samples, self._kept = posterior, samples, kept
        self._responses = len(posterior.labels.responses)
        self._means = MeanDraws(posterior, samples, kept)
        novelty = [loading.novelty * samples.weights for loading in samples.loadings]
        self._novelty = np.reshape(novelty, (len(novelty), len(samples.index))).T  # At unit weight.

    def responses(self, rows: Positions) -> Doubles:
        """Rows by responses, with NaN for those not observed."""
        if self._samples.y.length is None:
            return np.full((len(rows), self._responses), np.nan)
        return self._samples.y.take(rows)

    def batches(self, rows: Positions, entries_each: int) -> Iterator[Positions]:
        """Positions among the rows, few enough at a time, and with like gaps together."""
        gaps = np.empty((len(rows), self._responses), bool)
        for span in spans(len(rows), self._responses):
            gaps[span] = np.isnan(self.responses(rows[span]))
        order = np.concatenate(alike(gaps))
        width = max(entries_each, len(self._means.columns), 4 * _TILE // _ROWS)
        return (order[span] for span in spans(len(rows), width, 4 * _TILE))

    def log_density(self, rows: Positions) -> Doubles:
        """Of the observed responses, draws by rows."""
        result = np.empty((len(self._kept), len(rows)))
        y, weights = self.responses(rows), self._samples.weights[rows]
        constant = np.sum(~np.isnan(y), axis=1) * np.log(weights / (2 * np.pi))
        kinds = self._kinds(rows, y)
        for span, mean in self._tiles(rows):
            residuals = _residuals(y, mean)
            for (at, gaps, _), precision in zip(kinds, self._precisions(span, kinds), strict=True):
                distance, log_det = gaps.observed(precision, residuals[:, :, at])
                result[span, at] = (constant[at] + log_det - weights[at] * distance) / 2
        return result

    def gaps(self, rows: Positions) -> tuple[Doubles, Doubles]:
        """The mean and variance of each missing response given the observed ones of its row.

        Both are draws by gaps, with the gaps in order of rows. Variances are at unit weight.
        """
        y = self.responses(rows)
        missing = np.isnan(y)
        row, response = np.nonzero(missing)
        place = np.cumsum(missing).reshape(y.shape) - 1
        means, variances = np.empty((2, len(self._kept), len(row)))
        kinds = self._kinds(rows, y)
        for span, mean in self._tiles(rows):
            means[span] = mean[:, response, row]
            residuals = _residuals(y, mean)
            for (at, gaps, _), precision in zip(kinds, self._precisions(span, kinds), strict=True):
                cells = place[at][missing[at]]
                shift, variances[span, cells] = gaps.missing(precision, residuals[:, :, at])
                means[span, cells] += shift
        return means, variances

    def blank(self, rows: Positions) -> tuple[Doubles, Doubles]:
        """The same for rows without responses, as draws by responses by rows.

        Where all rows have the same variances, those have one entry along the last axis.
        """
        means = np.empty((len(self._kept), self._responses, len(rows)))
        for span, mean in self._tiles(rows):
            means[span] = mean
        novelty = self._novelty[rows]
        novelty = novelty[:1] if (novelty == novelty[0]).all() else novelty
        return means, self._residual_variances[:, :, None] + self._variances @ novelty.T

    def _tiles(self, rows: Positions) -> Iterator[tuple[slice, Doubles]]:
        predictors = self._means.predictors(rows)
        levels = self._posterior.draws.all_random.shape[2]
        each = self._responses * max(len(rows), self._responses, levels)
        for span in spans(len(self._kept), each, _TILE):
            yield span, self._means(span, rows, predictors)

    def _kinds(self, rows: Positions, y: Doubles) -> list[_Kind]:
        novelty = self._novelty[rows]
        sets = alike(novelty)
        if len(sets) == 1:  # A slice spares copies.
            return [_Kind(slice(None), Gaps(np.isnan(y)), novelty[0])]
        return [_Kind(at, Gaps(np.isnan(y[at])), novelty[at[0]]) for at in sets]

    def _precisions(self, span: slice, kinds: list[_Kind]) -> Iterator[Doubles]:
        """Random effects that the fit has not seen add their variances to the residuals'."""
        precision = self._posterior.draws.precisions(self._kept[span])
        if not any(kind.novelty.any() for kind in kinds):
            yield from [precision] * len(kinds)
            return
        covariance, diagonal = np.linalg.inv(precision), np.eye(self._responses)
        for kind in kinds:
            added = self._variances[span] @ kind.novelty
            yield np.linalg.inv(covariance + added[:, None] * diagonal)

    @cached_property
    def _variances(self) -> Doubles:
        """Of the random effects: draws by responses by effects."""
        names = [variance_name(effect) for effect in self._posterior.study.effects]
        result = np.zeros((len(self._kept), self._responses, len(names)))
        for trace in self._posterior.traces:
            if trace.name in names:
                result[:, trace.response, names.index(trace.name)] = trace.draws[self._kept]
        return result

    @cached_property
    def _residual_variances(self) -> Doubles:
        result = np.empty((len(self._kept), self._responses))
        for span in spans(len(result), self._responses**2, _TILE):
            covariance = np.linalg.inv(self._posterior.draws.precisions(self._kept[span]))
            result[span] = np.einsum("dkk->dk", covariance)
        return result


def _residuals(y: Doubles, mean: Doubles) -> Doubles:
    """They take the place of the mean, and are 0 at the gaps."""
    np.subtract(np.ascontiguousarray(y.T), mean, out=mean)
    mean[:, np.isnan(y.T)] = 0
    return mean

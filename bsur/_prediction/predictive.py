"""The distribution of each row's responses in each draw, a bounded tile at a time."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from bsur._data.samples import Samples
from bsur._labels import Positions
from bsur._posterior import Doubles, Posterior, variance_name
from bsur._prediction.conditioning import Conditional, alike, conditionals
from bsur._prediction.means import MeanDraws
from bsur._tables import spans

_TILE = 1 << 21  # Entries.
_ROWS = 1024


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
        for span, mean in self._tiles(rows):
            for part in self._conditionals(span, rows, y, mean):
                at = part.rows
                twice = constant[at] + part.log_det[:, None] - weights[at] * part.distance
                result[span, at] = twice / 2
        return result

    def gaps(self, rows: Positions) -> tuple[Doubles, Doubles]:
        """The mean and variance of each missing response given the observed ones of its row.

        Both are draws by gaps, with the gaps in order of rows.
        """
        y = self.responses(rows)
        gaps = np.isnan(y)
        place = np.cumsum(gaps).reshape(gaps.shape).T - 1
        means, variances = np.empty((2, len(self._kept), gaps.sum()))
        for span, mean in self._tiles(rows):
            if gaps.all():
                novel = np.einsum("dke,ie->dik", self._variances[span], self._novelty[rows])
                means[span] = mean.transpose(0, 2, 1).reshape(len(mean), -1)
                variances[span] = (novel + self._residual_variances[span, None]).reshape(
                    len(mean), -1
                )
                continue
            for part in self._conditionals(span, rows, y, mean):
                cells = np.ix_(part.missing, part.rows)
                means[span, place[cells]] = mean[:, cells[0], cells[1]] + part.shift
                variances[span, place[cells]] = part.variance[:, :, None]
        variances /= self._samples.weights[rows][np.nonzero(gaps)[0]]
        return means, variances

    def _tiles(self, rows: Positions) -> Iterator[tuple[slice, Doubles]]:
        predictors = self._means.predictors(rows)
        levels = self._posterior.draws.all_random.shape[2]
        each = self._responses * max(len(rows), self._responses, levels)
        for span in spans(len(self._kept), each, _TILE):
            yield span, self._means(span, rows, predictors)

    def _conditionals(
        self, span: slice, rows: Positions, y: Doubles, mean: Doubles
    ) -> Iterator[Conditional]:
        """Random effects that the fit has not seen add their variances to the residuals'."""
        gaps = np.isnan(y)
        residuals = y.T - mean
        residuals[:, gaps.T] = 0
        precision = self._posterior.draws.precisions(self._kept[span])
        novelty = self._novelty[rows]
        if not novelty.any():
            yield from conditionals(precision, residuals, gaps)
            return
        covariance, diagonal = np.linalg.inv(precision), np.eye(self._responses)
        for same in alike(novelty):
            added = self._variances[span] @ novelty[same[0]]
            widened = np.linalg.inv(covariance + added[:, None] * diagonal)
            for part in conditionals(widened, residuals[:, :, same], gaps[same]):
                yield part._replace(rows=same[part.rows])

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

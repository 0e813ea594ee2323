"""The linear predictor of some rows: its posterior mean, and its value in each draw."""

from typing import Any

import numpy as np
import pandas as pd

from bsur._arrays import Doubles, Positions, spans
from bsur._data.samples import Coding, Samples
from bsur._posterior import Posterior


def posterior_mean(posterior: Posterior, samples: Samples) -> Doubles:
    """Rows by responses."""
    rows = np.arange(len(samples.index))
    mean = np.zeros((len(rows), len(posterior.labels.responses)))
    for span in spans(len(rows), mean.shape[1]):
        always = posterior.fixed.T[None], posterior.random.T[None]
        _add_always_included(mean[span].T[None], posterior, samples, rows[span], *always)
    for columns, block in samples.x.blocks():
        mean += block @ posterior.coef[columns]
    return mean


def random_effects(posterior: Posterior, coding: Coding) -> dict[str, pd.DataFrame]:
    responses = posterior.labels.responses
    means = [posterior.random[span] for span in posterior.study.effect_spans()]
    indexes = list(coding.groups.levels)
    if (kinship := coding.kinship) is not None:
        means[-1] = kinship.design @ means[-1]
        indexes.append(kinship.index[kinship.used])
    return {
        name: pd.DataFrame(mean, index, responses, copy=True)
        for name, mean, index in zip(posterior.study.effects, means, indexes, strict=True)
    }


class MeanDraws:
    """The linear predictor in some of the kept draws."""

    def __init__(self, posterior: Posterior, samples: Samples, kept: Positions) -> None:
        from scipy.sparse import csr_array

        self._posterior, self._samples, self._kept = posterior, samples, kept
        self._responses = len(posterior.labels.responses)
        effects = posterior.draws.effects(kept)
        self.columns, column = np.unique(effects.row.astype(np.intp), return_inverse=True)
        self._coef: Any = csr_array(
            (effects.value, (effects.draw * self._responses + effects.column, column)),
            shape=(len(kept) * self._responses, len(self.columns)),
        )

    def predictors(self, rows: Positions) -> Doubles:
        """Those that some draw includes, by rows."""
        return np.ascontiguousarray(self._samples.x.take(rows, self.columns).T)

    def __call__(self, span: slice, rows: Positions, predictors: Doubles) -> Doubles:
        """Draws by responses by rows."""
        draws, kept = self._posterior.draws, self._kept[span]
        always = draws.all_fixed[kept], draws.all_random[kept]
        coef = self._coef[span.start * self._responses : span.stop * self._responses]
        mean: Doubles = (coef @ predictors).reshape(len(kept), self._responses, len(rows))
        _add_always_included(mean, self._posterior, self._samples, rows, *always)
        return mean


def _add_always_included(
    mean: Doubles,
    posterior: Posterior,
    samples: Samples,
    rows: Positions,
    fixed: Doubles,
    random: Doubles,
) -> None:
    """From draws by responses by terms, to a mean of draws by responses by rows."""
    mean += fixed[:, :, :1]
    for values, terms, responses in samples.covariates:
        coef = fixed[:, responses[:, None], 1 + terms]
        where = slice(None) if len(responses) == mean.shape[1] else responses
        mean[:, where] += np.tensordot(coef, values[rows], (2, 1))
    for loading, span in zip(samples.loadings, posterior.study.effect_spans(), strict=True):
        mean += loading.times(random[:, :, span], rows)

"""The X of a restored fit: absent, or given again and checked against the fitted values."""

from dataclasses import replace
from typing import NoReturn

import numpy as np

from bsur._arrays import Doubles, Positions
from bsur._data.predictors import filled
from bsur._data.samples import Coding, Samples, as_fitted
from bsur._posterior import Posterior
from bsur._prediction.means import posterior_mean
from bsur._tables.labels import match
from bsur._tables.table import Table


class AbsentTable(Table):
    """Has the shape and names of X, and explains itself to whatever reads its values."""

    def take(self, rows: Positions, columns: Positions | None = None) -> NoReturn:
        self.blocks()

    def blocks(self) -> NoReturn:
        raise RuntimeError(
            "this needs the data in X, which a loaded, pickled or copied fit does not hold: use "
            "the original fit, or give the saved one its X with bsur.load(path, X=X)"
        )


def with_predictors(
    X: object, posterior: Posterior, coding: Coding, samples: Samples, fitted: Doubles
) -> tuple[Coding, Samples]:
    if posterior.study.from_summary:
        raise ValueError("X cannot be given to a fit that was made from summary statistics")
    x, index = as_fitted(X, coding.labels.predictors), samples.index
    if x.ids is None or not x.ids.equals(index):
        rows = match(x.size if x.ids is None else x.ids, index.to_flat_index(), "X", "sample")
        x = x.subset(rows)
    if coding.predictor_means is not None:
        x = filled(x, coding.predictor_means)
    samples = replace(samples, x=x)
    theirs, ours = posterior_mean(posterior, samples)[samples.used], fitted[samples.used]
    rounding = 1e-9 * np.ptp(ours, axis=0) + 1e-11 * np.abs([*ours, posterior.fixed[0]]).max(axis=0)
    if not (np.abs(theirs - ours) <= rounding).all():
        raise ValueError("X is not the one that was fitted: it gives other fitted values")
    if coding.kinship is not None and coding.kinship.from_markers:
        coding = replace(coding, kinship=replace(coding.kinship, markers=x))
    return coding, samples

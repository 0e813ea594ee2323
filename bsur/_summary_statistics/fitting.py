"""The entry point for summary statistics."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from bsur._arguments import flag, integer, wrong_type
from bsur._fitting import fit
from bsur._results import Fit
from bsur._summary_statistics.pseudo_rows import pseudo_rows
from bsur._tables.conversion import TableLike
from bsur._tables.ids import ids_settled
from bsur._tables.labels import locate

_NEED_ROWS = ("formula", "weights", "groups", "kinship", "missing_predictors", "align")


def fit_summary(
    xx: TableLike,
    xy: TableLike,
    yy: TableLike,
    n: int,
    *,
    x_mean: TableLike | None = None,
    y_mean: TableLike | None = None,
    centered: bool = True,
    covariates: Sequence[Hashable] = (),
    **options: Any,
) -> Fit:
    """Gives the posterior of `bsur.fit` from the cross-products of complete data.

    Args:
        xx, xy, yy: X'X, X'Y and Y'Y, as arrays or as data frames that are matched by name.
        n: The number of samples behind them.
        x_mean, y_mean: The column means, which only the intercepts need. None stands for 0.
        centered: Whether the cross-products are about the means. If not, the means are needed.
        covariates: The columns of X that every equation has; the others are the candidates.
        options: The priors, restrictions and run options of `bsur.fit`.

    Raises:
        ValueError: No data have these statistics. The message gives the reason.
    """
    for name in _NEED_ROWS:
        if name in options:
            raise TypeError(f"{name} needs the samples themselves, so fit_summary cannot take it")
    if isinstance(covariates, str | dict) or np.ndim(np.array(covariates, object)) != 1:
        raise wrong_type("covariates", "a list of columns of xx", covariates)
    n = integer("n", n, range(-(2**53), 2**53))
    X, Y = pseudo_rows(xx, xy, yy, n, x_mean, y_mean, flag("centered", centered))
    always = X.columns[locate(list(covariates), X.columns, "covariates", "column of xx")]
    responses: Any = Y
    with ids_settled():  # The rows are artificial.
        if not len(always):
            return fit(X, responses, **options)
        return fit(X.drop(columns=always), responses, X[always], **options)

"""Builds a few rows that have given means and cross-products, so that they can stand for data."""

import numpy as np
import pandas as pd

from bsur._arrays import Doubles, spans
from bsur._data.samples import Condensed
from bsur._tables.conversion import as_table
from bsur._tables.labels import are_positions, match
from bsur._tables.table import require_finite
from bsur._wording import shown

# On the scale of correlations. Rounded statistics need the coarser cut between signal and noise.
_PIVOT_LIMITS = (1e-11, 1e-6)
_ROUNDING = 1e-4


def pseudo_rows(
    xx: object, xy: object, yy: object, n: int, x_mean: object, y_mean: object, centered: bool
) -> tuple[pd.DataFrame, Condensed]:
    """X and Y, in which each row counts n / rows times."""
    if n < 3:
        raise ValueError(f"too few samples: n is {n}, and 3 are needed")
    if not centered and (x_mean is None or y_mean is None):
        raise ValueError("cross-products that are not centered need x_mean and y_mean")
    products, predictors, responses = _joined(xx, xy, yy)
    p = len(predictors)
    mean = np.r_[_means("x_mean", x_mean, predictors), _means("y_mean", y_mean, responses)]
    names = [f"predictor {shown(name)}" for name in predictors]
    names += [f"response {shown(name)}" for name in responses]
    # What rounding alone leaves of a constant's sum of squares about its mean.
    noise = n * mean**2 * (1e-26 if centered else 1e-13)
    if not centered:
        for span in spans(len(mean), len(mean)):
            products[span] -= n * np.outer(mean[span], mean)
    scale = _to_correlations(products, noise, names)
    factor = _factor(products, n - 1)
    if factor is None:
        raise ValueError(f"no data have these statistics: {_cause(products, p, n)}")
    del products
    rows = _centered_rows(factor, min(n, len(factor) + 3))
    rows *= scale * np.sqrt(len(rows) / n)
    rows += mean
    x = pd.DataFrame(rows[:, :p], columns=predictors, copy=False)
    return x, Condensed(pd.DataFrame(rows[:, p:], columns=responses), n)


def _joined(xx: object, xy: object, yy: object) -> tuple[Doubles, pd.Index, pd.Index]:
    """The cross-products of [X, Y], and the names of both."""
    if isinstance(yy, int | float | np.number):
        yy = [yy]
    tables = [as_table(name, data) for name, data in (("xx", xx), ("xy", xy), ("yy", yy))]
    cross = tables[1]
    cross_rows = pd.RangeIndex(cross.size) if cross.index is None else cross.index
    predictors, responses = (
        other if are_positions(own) and len(own) == len(other) else own
        for own, other in ((tables[0].columns, cross_rows), (tables[2].columns, cross.columns))
    )
    p = len(predictors)
    axes = {"predictor": (predictors, slice(p)), "response": (responses, slice(p, None))}
    products = np.empty((p + len(responses),) * 2)
    roles = (("predictor", "predictor"), ("predictor", "response"), ("response", "response"))
    for table, (down, across) in zip(tables, roles, strict=True):
        (row_names, row_span), (column_names, column_span) = axes[down], axes[across]
        rows = match(table.row_axis, row_names, table.argument, down)
        columns = match(table.column_axis, column_names, table.argument, across)
        part = products[row_span, column_span]
        for span in spans(len(rows), len(table.columns)):
            part[span] = table.take(rows[span])[:, columns]
            require_finite(table.argument, part[span], column_names, row_names[span])
    products[p:, :p] = products[:p, p:].T
    return products, predictors, responses


def _means(argument: str, data: object, names: pd.Index) -> Doubles:
    if data is None:
        return np.zeros(len(names))
    table = as_table(argument, [data] if isinstance(data, int | float | np.number) else data)
    if table.length == 1 and len(table.columns) > 1:  # As Polars and sparse matrices give means.
        table = as_table(argument, pd.Series(table.to_numpy()[0], table.columns))
    if len(table.columns) != 1:
        raise ValueError(f"{argument} must be a vector")
    values = table.take(match(table.row_axis, names, argument, "column"))
    require_finite(argument, values, table.columns, names)
    return values[:, 0]


def _to_correlations(products: Doubles, noise: Doubles, names: list[str]) -> Doubles:
    """Scales in place, and gives each column's norm, which is 0 for a constant."""
    squares = np.diag(products).copy()
    if (negative := squares < -1e6 * noise).any():
        raise ValueError(
            f"no data have these statistics: {names[np.argmax(negative)]} has a negative sum of "
            "squares about its mean"
        )
    for j in np.flatnonzero((squares == 0) & (noise == 0)):
        if products[j].any():
            raise ValueError(
                f"no data have these statistics: {names[j]} has a sum of squares of 0, but "
                "cross-products that are not 0. If it was rounded to 0, rescale that column."
            )
    varies = squares > noise
    scale: Doubles = np.sqrt(np.where(varies, squares, 0))
    divisor = np.where(varies, scale, np.where(noise > 0, np.inf, 1))
    products /= divisor
    products /= divisor[:, None]
    for span in spans(len(names), len(names)):
        block = products[span]
        for excess, fault in (
            (np.abs(block - products[:, span].T), "the matrix is not symmetric at"),
            (np.abs(block) - 1, "the correlation is beyond 1 between"),
        ):
            if excess.max() > _ROUNDING:
                i, j = np.unravel_index(np.argmax(excess), excess.shape)
                raise ValueError(
                    f"no data have these statistics: {fault} {names[span.start + i]} and {names[j]}"
                )
    return scale


def _factor(correlation: Doubles, most_rows: int) -> Doubles | None:
    """F with F'F equal to the matrix, by pivoted Cholesky; None if there is none that short."""
    from scipy.linalg.lapack import dpstrf

    size = len(correlation)
    for limit in _PIVOT_LIMITS:
        triangle, pivots, rank, _ = dpstrf(correlation.T, tol=limit)
        rank, order = min(rank, most_rows), pivots - 1
        for column in range(rank):
            triangle[column + 1 : rank, column] = 0
        rest, tail = order[rank:], triangle[:rank, rank:]
        if all(
            np.abs(correlation[np.ix_(rest[span], rest)] - tail[:, span].T @ tail).max() < _ROUNDING
            for span in spans(len(rest), len(rest))
        ):
            factor = np.empty((rank, size), order="F")
            factor[:, order] = triangle[:rank]
            return factor
    return None


def _cause(correlation: Doubles, p: int, n: int) -> str:
    size = len(correlation)
    if (factor := _factor(correlation, size)) is not None:
        return (
            f"their rank is {len(factor)}, but {n} samples allow at most {n - 1} about the means. "
            "Check n, and whether the cross-products are centered."
        )
    for name, part in (("xx", slice(p)), ("yy", slice(p, None))):
        if correlation[part].size and _factor(correlation[part, part], size) is None:
            return f"{name} is not positive semidefinite"
    return (
        "xy does not agree with xx and yy, as the predictors would explain more than all of the "
        "responses. All three must come from the same samples."
    )


def _centered_rows(factor: Doubles, count: int) -> Doubles:
    """Pads with zero rows, and reflects the last of them onto the constant direction."""
    rows = np.zeros((count, factor.shape[1]), order="F")
    rows[: len(factor)] = factor
    normal = np.full(count, count**-0.5)
    normal[-1] -= 1
    along = 2 * (normal @ rows) / (normal @ normal)
    for span in spans(len(along), count):
        rows[:, span] -= np.outer(normal, along[span])
    return rows

"""Predicts responses for new samples."""

import numpy as np
import pandas as pd

from bsur._alignment import align_samples
from bsur._labels import match
from bsur._posterior import Doubles, Posterior
from bsur._tables import Table, as_table
from bsur._wording import shown


def predict_mean(posterior: Posterior, X: object, covariates: object) -> pd.DataFrame:
    labels = posterior.labels
    tables = [
        _as_fitted("X", X, labels.predictors, "predictor"),
        _as_fitted("covariates", covariates, labels.covariates, "covariate"),
    ]
    tables, ids = align_samples(tables, "exact")
    lengths = [table.length for table in tables if table.length is not None]
    if len(set(lengths)) > 1:
        raise ValueError(f"X has {lengths[0]} rows but covariates has {lengths[1]}")
    mean = np.tile(posterior.fixed[0], (lengths[0] if lengths else 1, 1))
    for table, coef in zip(tables, (posterior.coef, posterior.fixed[1:]), strict=True):
        for columns, block in table.blocks():
            _require_finite(table.argument, block, table.columns[columns], ids)
            mean += block @ coef[columns]
    return pd.DataFrame(mean, ids, labels.responses)


def _as_fitted(argument: str, data: object, names: pd.Index, role: str) -> Table:
    """The columns of `data` that the model has, in the model's order."""
    if data is None and len(names):
        raise ValueError(f"{argument} is needed: the model has {len(names)} {role}s")
    if isinstance(data, pd.Series):
        data = data.to_frame()
    if isinstance(data, pd.DataFrame) and len(names) and not data.columns.equals(names):
        data = data.iloc[:, match(data.columns, names, argument, role)]
    table = as_table(argument, data)
    match(len(table.columns), names, argument, role)
    return table


def _require_finite(argument: str, block: Doubles, names: pd.Index, ids: pd.Index | None) -> None:
    if not np.isfinite(block).all():
        row, column = np.argwhere(~np.isfinite(block))[0]
        raise ValueError(
            f"column {shown(names[column])} of {argument} holds {block[row, column]} in row "
            f"{shown(row if ids is None else ids[row])}"
        )

"""Reads NumPy's .npy files, in place, and Parquet files."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bsur._cli import compact, ids
from bsur._cli.labels import as_field, as_label
from bsur._cli.records import LOOKAHEAD
from bsur._cli.source import HEADER, Sheet, Source
from bsur._optional import require
from bsur._tables.labels import are_positions, require_unique
from bsur._wording import shown


def read_npy(source: Source) -> Sheet:
    try:
        values: NDArray[Any] = np.lib.format.open_memmap(source.path, mode="r")
    except ValueError as error:
        raise ValueError(f"it is not a whole .npy file of numbers or text ({error})") from None
    if values.ndim not in (1, 2) or values.dtype.kind not in "biufU" or not values.size:
        raise ValueError(
            f"it holds {values.dtype} values in the shape {values.shape}, not a table of numbers"
        )
    if not values.dtype.isnative:
        values = values.astype(values.dtype.newbyteorder("="))
    turned = "columns" in source.layout and values.ndim == 2
    matrix = values.T if turned else values.reshape(len(values), -1)
    table = pd.DataFrame(matrix, columns=source.numbered(matrix.shape[1]), copy=False)
    return Sheet(_typed(source.subset(table), source))


def read_parquet(source: Source) -> Sheet:
    parquet, arrow = require("pyarrow.parquet", "parquet"), require("pyarrow", "parquet")
    with source.path.open("rb") as file:
        try:
            table = parquet.ParquetFile(file).read(use_threads=False).to_pandas(use_threads=False)
        except arrow.ArrowException as error:
            raise ValueError(str(error)) from None
    if table.empty:
        raise ValueError("the table is empty")
    table.columns = table.columns.to_flat_index().map(str)
    # An index that pandas stored is a column like any other.
    stored = table.index.name is not None or not are_positions(table.index)
    if stored:
        labels = table.index.to_frame(index=False)
        labels.columns = pd.Index([str(name or "") for name in table.index.names])
        table = pd.concat([labels, table.reset_index(drop=True)], axis=1)
    names = table.columns.tolist()
    first_rows = [list(map(as_field, row)) for row in table[:LOOKAHEAD].to_numpy(object)]
    if ids.samples_in_columns(names, first_rows, source):
        table = table.iloc[:, 1:].T.infer_objects().set_axis(_texts(table.iloc[:, 0]), axis=1)
        table.index = ids.checked_ids(names[1:], HEADER, source)
        return Sheet(_compact(source.subset(table), source), ("samples in columns",))
    labelling, used, skipped = ids.roles(names, first_rows, source, [0] * stored)
    data = table.iloc[:, used]
    if labelling:
        column = table.iloc[:, labelling[-1]]
        if column.hasnans:
            raise ValueError(f"row {column.isna().argmax() + 1} has no {source.unit} id")
        data.index = ids.checked_ids(_texts(column), names[labelling[-1]], source)
    else:
        ids.refuse_unrecognised_ids(data, source)
    return Sheet(_compact(data, source), skipped)


def _compact(table: pd.DataFrame, source: Source) -> pd.DataFrame:
    table = _typed(table, source)
    return compact.narrowed(table) if source.holds == "predictors" else table


def _texts(column: pd.Series) -> list[str]:
    return [as_field(value) for value in column]


def _typed(table: pd.DataFrame, source: Source) -> pd.DataFrame:
    """Makes labels of the columns that hold them, and refuses those where numbers are due."""
    require_unique(table.columns, "the column names")
    for name, dtype in table.dtypes.items():
        if dtype.kind in "biuf" and not source.takes_words:
            continue
        column = table[name]
        numeric = dtype.kind in "biuf" or pd.api.types.infer_dtype(column) in ("decimal", "boolean")
        if isinstance(dtype, pd.CategoricalDtype) and source.takes_words:
            table[name] = column.cat.rename_categories(as_label)
        elif numeric and source.holds != "labels" and name not in source.categorical:
            table[name] = column.astype(float)
        elif source.takes_words:
            texts = [None if t in ("", *source.missing) else t for t in map(as_label, column)]
            table[name] = pd.Categorical(texts)
        else:
            raise ValueError(
                f"column {shown(name)} holds {dtype} values, not numbers: "
                + source.skip_advice(str(name))
            )
    return table

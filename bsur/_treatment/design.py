"""Aligns and codes the inputs, and puts treatments and controls on one scale."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bsur._arguments import wrong_type
from bsur._arrays import Doubles, Positions
from bsur._tables.alignment import align_rows
from bsur._tables.categories import Indicators, require_present
from bsur._tables.conversion import as_frame, as_table
from bsur._tables.ids import refuse_id_columns
from bsur._tables.labels import are_positions, require_unique
from bsur._tables.table import Table, require_finite
from bsur._wording import shown, some

_ROUNDING = 1e-13  # A column whose spread is below this share of its size is constant.
_LEFT_OVER = 1e-6  # The same for what the covariates leave of a column.


@dataclass(frozen=True)
class Design:
    """Effects are the treatments, then their interactions. All columns but y's are standardised."""

    rows: pd.Index
    outcomes: pd.Index
    effects: pd.Index
    controls: pd.Index
    y: Doubles
    d: Doubles
    x: Doubles
    covariates: Doubles
    offset: Doubles | None
    units: Doubles
    """Each effect's column has this standard deviation in the user's units."""
    treatment_of: Positions
    """For each effect, the position of its treatment."""

    @property
    def treatments(self) -> pd.Index:
        return self.effects[: self.treatment_of.max() + 1]


def read_design(given: dict[str, object], align: object) -> Design:
    """`given` holds the arguments that have a row per sample, by name."""
    for argument in ("y", "treatments", "controls"):
        if given[argument] is None:
            raise wrong_type(argument, "an array or a data frame", None)
    framed = {
        argument: as_frame(argument, given[argument])
        for argument in ("treatments", "covariates", "interactions")
        if given[argument] is not None
    }
    numeric = [as_table(argument, given[argument]) for argument in ("y", "controls", "offset")]
    refuse_id_columns(*numeric)
    tables, rows = align_rows([*numeric, *(outline for _, outline in framed.values())], align)
    if len(rows) < 3:
        raise ValueError(f"too few samples: y has {len(rows)} rows, and at least 3 are needed")
    for argument in ("y", "controls"):
        if tables[argument].columns.empty:
            raise ValueError(f"{argument} has no columns")
    frames = {name: tables[name].arranged(frame, rows) for name, (frame, _) in framed.items()}
    _require_one_role(frames, tables["controls"].columns)
    coded = {argument: _coded(argument, frame) for argument, frame in frames.items()}

    nothing = pd.DataFrame(index=rows)
    modifiers = coded.get("interactions", nothing)
    names, d, units, treatment_of = _effect_columns(coded["treatments"], modifiers)
    always = [coded.get("covariates", nothing).to_numpy(float), modifiers.to_numpy(float)]
    return Design(
        rows=rows,
        outcomes=tables["y"].columns,
        effects=names,
        controls=tables["controls"].columns,
        y=tables["y"].take(np.arange(len(rows))),
        d=d,
        x=standardized(_finite(tables["controls"], rows))[0],
        covariates=standardized(np.hstack(always))[0],
        offset=None if given["offset"] is None else _offset(tables["offset"], rows),
        units=units,
        treatment_of=treatment_of,
    )


def beyond_covariates(design: Design) -> Design:
    """Standardises what the covariates leave of each column, since that is what shows an effect."""
    if design.covariates.size == 0:
        return design
    left, values, _ = np.linalg.svd(design.covariates, full_matrices=False)
    basis = left[:, values > 1e-9 * values[0]]
    d, d_spread = standardized(design.d - basis @ (basis.T @ design.d))
    x, x_spread = standardized(design.x - basis @ (basis.T @ design.x))
    return replace(design, d=d, x=x * (x_spread > _LEFT_OVER), units=design.units * d_spread)


def standardized(columns: Doubles) -> tuple[Doubles, Doubles]:
    """The columns with mean 0 and standard deviation 1, and their own. Constants become 0."""
    size = np.abs(columns).max(axis=0)
    scaled = columns / np.where(size > 0, size, 1)
    scaled -= scaled.mean(axis=0)
    spread = scaled.std(axis=0, ddof=1)
    varies = spread > _ROUNDING
    scaled /= np.where(varies, spread, np.inf)
    return scaled, spread * size * varies


def _finite(table: Table, rows: pd.Index) -> Doubles:
    values = table.take(np.arange(len(rows)))
    require_finite(table.argument, values, table.columns, rows)
    return values


def _offset(table: Table, rows: pd.Index) -> Doubles:
    if len(table.columns) != 1:
        raise ValueError(f"offset must have one column, not {len(table.columns)}")
    return _finite(table, rows)[:, 0]


def _require_one_role(frames: dict[str, pd.DataFrame], controls: pd.Index) -> None:
    treatments = frames["treatments"].columns
    if treatments.empty:
        raise ValueError("treatments has no columns")
    others = {name: frame.columns for name, frame in frames.items() if name != "treatments"}
    for argument, names in (others | {"controls": controls}).items():
        named = not (are_positions(treatments) or are_positions(names))
        if named and (both := treatments[treatments.isin(names)].tolist()):
            raise ValueError(
                f"the column {some(both)} is in both treatments and {argument}: "
                f"drop it from {argument}"
            )


def _coded(argument: str, frame: pd.DataFrame) -> pd.DataFrame:
    require_present(argument, frame)
    indicators = Indicators.learn(argument, frame)
    single = [name for name, levels in indicators.levels.items() if len(levels) == 1]
    coded = indicators.code(argument, frame)
    refuse_id_columns(as_table(argument, coded))
    values = coded.to_numpy(float)
    require_finite(argument, values, coded.columns, frame.index)
    if argument != "covariates" and (
        constant := single or coded.columns[standardized(values)[1] == 0].tolist()
    ):
        raise ValueError(
            f"column {shown(constant[0])} of {argument} is constant, so the data cannot show "
            "its effect"
        )
    return coded


def _effect_columns(
    treatments: pd.DataFrame, modifiers: pd.DataFrame
) -> tuple[pd.Index, Doubles, Doubles, Positions]:
    """Modifiers are centred, so that a treatment's own effect is that at their means."""
    d, d_units = standardized(treatments.to_numpy(float))
    m, m_units = standardized(modifiers.to_numpy(float))
    treatment, modifier = np.divmod(np.arange(d.shape[1] * m.shape[1]), max(m.shape[1], 1))
    products, spreads = standardized(d[:, treatment] * m[:, modifier])
    pairs = [f"{t}:{other}" for t in treatments.columns for other in modifiers.columns]
    names = pd.Index([*treatments.columns, *pairs], name="treatment", tupleize_cols=False)
    require_unique(names, "the names of the treatments and their interactions")
    units = np.r_[d_units, spreads * d_units[treatment] * m_units[modifier]]
    return names, np.hstack([d, products]), units, np.r_[np.arange(d.shape[1]), treatment]

"""The always-included terms of each equation: how they are coded, and their union for the core."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bsur._arrays import Doubles, Positions
from bsur._data.formulas import Formula, formulas_by_response
from bsur._tables.categories import Indicators, require_present
from bsur._tables.conversion import as_frame, as_table
from bsur._tables.ids import refuse_id_columns
from bsur._tables.labels import Labels, locate, match, require_unique
from bsur._tables.table import Table, require_finite
from bsur._wording import shown


class Source(NamedTuple):
    """A table of covariates as the user gave it."""

    frame: pd.DataFrame
    outline: Table

    def aligned(self, tables: dict[str, Table], index: pd.Index) -> pd.DataFrame:
        return tables[self.outline.argument].arranged(self.frame, index)


def sources_by_response(covariates: object, responses: pd.Index) -> list[Source | None]:
    if not isinstance(covariates, Mapping):
        shared = None if covariates is None else Source(*as_frame("covariates", covariates))
        return [shared] * len(responses)
    sources: list[Source | None] = [None] * len(responses)
    positions = locate(list(covariates), responses, "covariates", "response")
    require_unique(responses[positions], "the responses of covariates")
    for k, table in zip(positions, covariates.values(), strict=True):
        if table is not None:
            sources[k] = Source(*as_frame(f"covariates[{shown(responses[k])}]", table))
    return sources


class Block(NamedTuple):
    """The coded covariates that some responses share."""

    values: Doubles  # A row per sample.
    terms: Positions  # Among all covariates.
    responses: Positions


class Union(NamedTuple):
    """The distinct columns of all equations. A name has several if its values differ."""

    table: Table
    terms: Positions  # Of each column.
    in_equation: NDArray[np.bool_]  # Columns by responses.

    def places(self, labels: Labels) -> Positions:
        """The core's term for the intercept and each covariate, by responses."""
        places = np.zeros((1 + len(labels.covariates), len(labels.responses)), np.intp)
        columns, responses = np.nonzero(self.in_equation)
        places[1 + self.terms[columns], responses] = 1 + columns
        return places


class Coder(Protocol):
    """Turns the variables of a table of covariates into numbers."""

    @property
    def variables(self) -> pd.Index: ...

    @property
    def intercept(self) -> bool: ...

    def code(self, argument: str, frame: pd.DataFrame) -> pd.DataFrame: ...


@dataclass(frozen=True)
class Design:
    coder: Coder
    terms: Positions
    responses: Positions


@dataclass(frozen=True)
class Equations:
    names: pd.Index  # Of the covariates of all equations.
    responses: pd.Index
    designs: list[Design]

    @classmethod
    def learn(
        cls,
        sources: list[Source | None],
        formula: object,
        responses: pd.Index,
        tables: dict[str, Table],
        index: pd.Index,
        used: Positions,
    ) -> tuple[Self, list[Block]]:
        """Learns the coding from the rows in use, and codes all rows."""
        sharing: dict[tuple[int, str | None], list[int]] = {}
        for k, text in enumerate(formulas_by_response(formula, responses)):
            if sources[k] is not None or text is not None:
                sharing.setdefault((id(sources[k]), text), []).append(k)
        known: dict[Hashable, int] = {}
        designs, blocks = [], []
        for (_, text), members in sharing.items():
            argument, frame = _frame_of(sources[members[0]], tables, index)
            fitted = frame.iloc[used]
            coder = (
                Indicators.learn(argument, fitted)
                if text is None
                else Formula.learn(argument, fitted, text)
            )
            coded = _code(coder, argument, fitted[coder.variables])
            require_unique(coded.columns, f"the coded column names of {argument}")
            refuse_id_columns(as_table(argument, coded))
            values = np.full((len(frame), coded.shape[1]), np.nan)
            values[used] = coded
            complete = np.flatnonzero(frame[coder.variables].notna().all(axis=1))
            _code_what_can_be(coder, frame[coder.variables], np.setdiff1d(complete, used), values)
            terms = np.array([known.setdefault(name, len(known)) for name in coded], np.intp)
            designs.append(Design(coder, terms, np.array(members)))
            blocks.append(Block(values, terms, np.array(members)))
        names = pd.Index(list(known), tupleize_cols=False) if known else pd.RangeIndex(0)
        return cls(names, responses, designs), blocks

    @property
    def in_equation(self) -> NDArray[np.bool_]:
        """The intercept and then the covariates, by responses."""
        result = np.zeros((1 + len(self.names), len(self.responses)), bool)
        result[0] = True
        for design in self.designs:
            result[0, design.responses] = design.coder.intercept
            result[np.ix_(1 + design.terms, design.responses)] = True
        return result

    def code(
        self, sources: list[Source | None], tables: dict[str, Table], index: pd.Index
    ) -> list[Block]:
        """Codes new rows as the fitted ones were."""
        if not self.designs and sources[0] is not None:
            match(sources[0].frame.shape[1], self.names, "covariates", "covariate")
        blocks = []
        for design in self.designs:
            sharing: dict[int, list[int]] = {}
            for k in design.responses:
                sharing.setdefault(id(sources[k]), []).append(k)
            for members in sharing.values():
                source, wanted = sources[members[0]], design.coder.variables
                if source is None and len(wanted):
                    name = shown(self.responses[members[0]])
                    raise ValueError(f"covariates is needed for the equation of {name}")
                argument, frame = _frame_of(source, tables, index)
                offered = source.outline.column_axis if source and len(wanted) else 0
                frame = frame.iloc[:, match(offered, wanted, argument, "covariate")]
                frame = frame.set_axis(wanted, axis=1)
                values = _code(design.coder, argument, frame).to_numpy()
                blocks.append(Block(values, design.terms, np.array(members)))
        return blocks

    def union(self, blocks: list[Block], used: Positions) -> Union:
        columns: list[Doubles] = []
        versions: dict[int, list[int]] = {}
        terms, members = [], []
        for block in blocks:
            for term, column in zip(block.terms.tolist(), block.values[used].T, strict=True):
                earlier = versions.setdefault(term, [])
                at = next((j for j in earlier if np.array_equal(columns[j], column)), len(columns))
                if at == len(columns):
                    earlier.append(at)
                    columns.append(column)
                    terms.append(term)
                    members.append(np.zeros(len(self.responses), bool))
                members[at][block.responses] = True
        parts = [column[:, None] for column in columns]
        table = Table("covariates", parts, self.names[terms], None, len(used))
        in_equation = np.array(members, bool).reshape(len(columns), len(self.responses))
        return Union(table, np.array(terms, np.intp), in_equation)


def _frame_of(
    source: Source | None, tables: dict[str, Table], index: pd.Index
) -> tuple[str, pd.DataFrame]:
    if source is None:
        return "covariates", pd.DataFrame(index=index)
    return source.outline.argument, source.aligned(tables, index)


def _code(coder: Coder, argument: str, frame: pd.DataFrame) -> pd.DataFrame:
    require_present(argument, frame)
    coded = coder.code(argument, frame)
    require_finite(argument, coded.to_numpy(), coded.columns, frame.index)
    return coded


def _code_what_can_be(coder: Coder, frame: pd.DataFrame, rows: Positions, out: Doubles) -> None:
    """Rows that were left out must do no harm, so those that cannot be coded are passed over."""
    if not len(rows):
        return
    try:
        out[rows] = _code(coder, "covariates", frame.iloc[rows])
    except ValueError:
        for half in np.array_split(rows, 2) if len(rows) > 1 else ():
            _code_what_can_be(coder, frame, half, out)

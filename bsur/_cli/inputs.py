"""Reads the files that a command was given, each in the light of those before it."""

from argparse import Namespace
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from bsur._cli.options import given_tables, value_of
from bsur._cli.ownership import is_same_file
from bsur._cli.reading import read_table
from bsur._cli.source import HEADER, Holds, Source
from bsur._cli.status import note
from bsur._wording import counted, some


class Inputs:
    def __init__(
        self,
        arguments: Namespace,
        categories: Iterable[str] = (),
        needed: Mapping[str, Iterable[Hashable]] | None = None,
    ) -> None:
        self._needed = needed or {}  # The columns that a fit has, by option.
        self._categorical = [*arguments.categorical, *categories]
        self._arguments = arguments
        self._tables: dict[str, pd.DataFrame] = {}
        self._samples: dict[str, pd.DataFrame] = {}  # Those with sample ids.
        self.markers: dict[str, pd.DataFrame] = {}
        for option, _ in (*arguments.layout, *arguments.missing):
            if not self._given(option):
                raise ValueError(f"--layout or --missing refers to --{option}, which is not given")

    def source(self, option: str, holds: Holds, **details: Any) -> Source:
        arguments = self._arguments
        path, *columns = self._given(option)
        source = Source(
            option,
            Path(path),
            holds,
            [name for name in columns if not name.startswith("^")],
            [name[1:] for name in columns if name.startswith("^")],
            needed={name for name in self._needed.get(option, ()) if isinstance(name, str)},
            listed={
                name
                for _, other, names in given_tables(arguments)
                if is_same_file(Path(path), other)
                for name in names
            },
            layout=[value for name, value in arguments.layout if name == option],
            missing=[value for name, value in arguments.missing if name == option],
            id_columns=arguments.id_column,
            data_columns=arguments.data_column,
            categorical=self._categorical,
            genotypes=arguments.genotypes,
            decimal=arguments.decimal,
        )
        return replace(source, **details)

    def samples(self, holds: Mapping[str, Holds]) -> dict[str, pd.DataFrame]:
        """The tables of those options that were given."""
        tables = {}
        for option in filter(self._given, holds):
            known = {name for table in self._samples.values() for name in table.index}
            table = tables[option] = self.read(self.source(option, holds[option], known=known))
            if table.index.name is not None:
                self._check_orientation(option, table)
                self._samples[option] = table
        if len(tables) > 1 and (bare := [name for name in tables if name not in self._samples]):
            note(f"samples are matched by position: there are no ids in --{', --'.join(bare)}")
        return tables

    def by_predictor(self, option: str, holds: Holds, predictors: pd.Index) -> pd.DataFrame:
        return self.read(self.source(option, holds, unit="predictor", known=set(predictors)))

    def read(self, source: Source) -> pd.DataFrame:
        table, remarks, markers = read_table(source)
        ids = table.index.name
        facts = [counted(len(table), source.unit), counted(table.shape[1], "column")]
        if ids != HEADER:
            facts.append("no ids" if ids is None else f"ids in {repr(ids) if ids else 'column 1'}")
        if source.holds == "both" and (words := _categorical(table)):
            remarks += (f"categorical: {some(words)}",)
        note(f"read {source.path}: " + "; ".join([", ".join(facts), *remarks]))
        if markers is not None:
            self.markers[source.option] = markers
        self._tables[source.option] = table
        return table

    def check_hints(self) -> None:
        """Call after the last file: a hint that applied to none is likely misspelt."""
        words = {name for table in self._tables.values() for name in _categorical(table)}
        if unused := [name for name in self._arguments.categorical if name not in words]:
            raise ValueError(f"no file of covariates has the --categorical column {some(unused)}")
        found = {table.index.name for table in self._tables.values()}
        if unused := [name for name in self._arguments.id_column if name not in found]:
            raise ValueError(f"no file has the --id-column {some(unused)}")

    def _given(self, option: str) -> list[str]:
        value = value_of(self._arguments, option)
        return value if isinstance(value, list) else []

    def _check_orientation(self, option: str, table: pd.DataFrame) -> None:
        """Names the layout that would make two files share their samples, if they share none."""
        for other, earlier in self._samples.items():
            if table.index.isin(earlier.index).any():
                continue
            for turned, ours, theirs in (
                ([other], table.index, earlier.columns),
                ([option], table.columns, earlier.index),
                ([other, option], table.columns, earlier.columns),
            ):
                if 2 * ours.isin(theirs).sum() > min(len(ours), len(theirs)) > 2:
                    raise ValueError(
                        f"--{other} and --{option} have no sample id in common. They would with "
                        f"--layout {' '.join(map(self._turned, turned))}"
                    )

    def _turned(self, option: str) -> str:
        return f"{option}={'rows' if self._tables[option].index.name == HEADER else 'columns'}"


def _categorical(table: pd.DataFrame) -> list[str]:
    return table.select_dtypes("category").columns.tolist()

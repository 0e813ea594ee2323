"""An input file with what the user said about it, and what comes of reading it."""

import csv
import shlex
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

import pandas as pd

from bsur._tables.labels import require_unique
from bsur._wording import shown, some

# Predictors are numbers that are kept in 8 bits if they can be. A matrix has ids on both axes.
Holds: TypeAlias = Literal["predictors", "numbers", "matrix", "labels", "both"]
HEADER = "(header)"  # The name of ids that head the columns.
LAYOUTS = ("rows", "columns", "header", "no-header", "row-names", "plink", "rqtl")
_PREFIXES = {"given": "y", "fitted-x": "x", "xx": "x", "yy": "y"}  # They hold columns of those.


@dataclass(frozen=True)
class Source:
    option: str  # Without its dashes.
    path: Path
    holds: Holds = "numbers"
    columns: Sequence[str] = ()  # Those to use; none for all.
    skipped: Sequence[str] = ()  # Those to leave out.
    needed: Collection[str] = ()  # Those of a fit, beside which others are passed over.
    listed: Collection[str] = ()  # Those that any option takes from this file.
    unit: Literal["sample", "predictor", "response"] = "sample"  # What the ids name.
    known: Collection[str] = ()  # Such ids from other files.
    layout: Collection[str] = ()
    missing: Sequence[str] = ()
    id_columns: Sequence[str] = ()
    data_columns: Sequence[str] = ()
    categorical: Sequence[str] = ()
    genotypes: Sequence[str] = ()
    decimal: str | None = None

    @property
    def suffix(self) -> str:
        return format_suffix(self.path)

    @property
    def takes_words(self) -> bool:
        return self.holds in ("labels", "both")

    def flag(self, layout: str) -> str:
        return f"--layout {self.option}={layout}"

    def name_at(self, position: int) -> str:
        """The name of a column in a file that has none."""
        return f"{_PREFIXES.get(self.option, self.option)}{position + 1}"

    def numbered(self, count: int) -> list[str]:
        return list(map(self.name_at, range(count)))

    def is_unnamed(self, table: pd.DataFrame) -> bool:
        return table.columns.tolist() == self.numbered(table.shape[1])

    def chosen(self, names: Sequence[str]) -> list[int]:
        """The positions of the columns to use, which the user gave by name or counted from 1."""
        places = {str(j + 1): j for j in range(len(names))} | {n: j for j, n in enumerate(names)}
        if absent := [name for name in (*self.columns, *self.skipped) if name not in places]:
            raise ValueError(f"there is no column {some(absent)}, only {some(names, 8)}")
        unwanted = {places[name] for name in self.skipped}
        if not self.columns:
            kept = [j for j in range(len(names)) if j not in unwanted]
            return [j for j in kept if names[j] in self.needed] or kept
        found = [places[name] for name in self.columns if places[name] not in unwanted]
        require_unique(pd.Index([names[j] for j in found]), "the chosen columns")
        index = pd.Index(names)
        require_unique(index[index.isin(self.columns)], "the column names")
        return found

    def subset(self, table: pd.DataFrame) -> pd.DataFrame:
        chosen = self.chosen(table.columns.tolist())
        return table if chosen == list(range(table.shape[1])) else table.iloc[:, chosen]

    def skip_advice(self, name: str) -> str:
        return f"leave the column out with --{self.option} FILE {shlex.quote(f'^{name}')}"


class Sheet(NamedTuple):
    table: pd.DataFrame  # The index holds the ids as text, and has a name only if there are any.
    remarks: tuple[str, ...] = ()  # On how the file was understood.
    markers: pd.DataFrame | None = None  # By column: what it says of their map and alleles.


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def format_suffix(path: Path) -> str:
    """That of the format, whether or not the file is gzipped."""
    return Path(path.stem if is_gzipped(path) else path).suffix.lower()


def in_doubt(name: object, reason: str) -> ValueError:
    return ValueError(
        f"column {shown(name)} {reason}: say which it is with --id-column {shown(name)} or "
        f"--data-column {shown(name)}"
    )


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Reports what goes wrong in reading a file with the file's name."""
    try:
        yield
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text: save it as CSV in UTF-8") from None
    except OSError as error:
        culprit = error.filename or path
        raise ValueError(f"cannot read {culprit}: {error.strerror or error}") from None
    except (ValueError, EOFError, csv.Error, zlib.error) as error:
        raise ValueError(f"{path}: {error}") from None

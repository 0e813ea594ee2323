"""PLINK's files: .bed with its .bim and .fam, .raw, and tables that start with FID and IID."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from bsur._cli import compact
from bsur._cli.header import Records, open_records
from bsur._cli.missing import without_codes
from bsur._cli.numerals import is_word
from bsur._cli.source import Sheet, Source, naming
from bsur._cli.text import from_rows
from bsur._optional import require
from bsur._tables.labels import require_unique
from bsur._wording import counted, shown

_FAM = ["FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE"]
_BIM = ["chromosome", "predictor", "cM", "position", "allele", "other_allele"]
_BED_START = b"\x6c\x1b"


def read_bed(source: Source) -> Sheet:
    """The number of copies of each marker's first allele, or for other uses, the .fam."""
    fam = replace(source, path=source.path.with_suffix(".fam"))
    if source.holds != "predictors":
        with naming(fam.path):
            return read_fam(fam)
    reader = require("bed_reader", "plink")
    with naming(source.path), source.path.open("rb") as file:
        start = file.read(3)
    markers = read_bim(source.path.with_suffix(".bim"))
    with naming(fam.path):
        people = _columns(fam.path, [_FAM])
        samples = _sample_ids(people["IID"].tolist(), people["FID"].tolist())
    with naming(source.path):
        if not start.startswith(_BED_START):
            raise ValueError("it does not start as PLINK's .bed files do")
        lines, length = len(markers), len(samples)
        if start.endswith(b"\0"):  # An old layout, by sample.
            lines, length = length, lines
        if (size := source.path.stat().st_size) != (due := 3 + lines * -(-length // 4)):
            raise ValueError(
                f"it has {size:,} bytes, but the {counted(len(samples), 'sample')} of its .fam "
                f"and the {counted(len(markers), 'marker')} of its .bim take {due:,}"
            )
        chosen = source.chosen(markers.index.tolist())
        with reader.open_bed(source.path, len(samples), len(markers), count_A1=True) as bed:
            values = bed.read(np.s_[:, chosen], dtype="int8", num_threads=1)
        markers = markers.iloc[chosen]
        require_unique(markers.index, "the marker names of its .bim")
    table = compact.as_frame(values, samples, markers.index.rename(None))
    return Sheet(table, ("counts of the first allele in the .bim",), markers)


def read_bim(path: Path) -> pd.DataFrame:
    """The markers of a .bim or .map file. One without a name is named by its place."""
    with naming(path):
        table = _columns(path, [_BIM, _BIM[:4]])
        place = table["chromosome"] + ":" + table["position"]
        table["predictor"] = table["predictor"].where(table["predictor"] != ".", place)
        bases = pd.to_numeric(table["position"])
        table["position"] = bases if bases.any() else pd.to_numeric(table["cM"])
        table["chromosome"] = table["chromosome"].where(table["chromosome"] != "0")
        return table.drop(columns="cM").set_index("predictor")


def read_fam(source: Source) -> Sheet:
    with open_records(replace(source, layout=["no-header"])) as records:
        if (width := len(records.names)) < len(_FAM):
            raise ValueError(f"it has {counted(width, 'column')}, but a .fam file has 6")
        names = _FAM + [f"PHENOTYPE{k + 2}" for k in range(width - len(_FAM))]
        return read_plink_table(replace(records, names=names, headed=True), source)


def is_plink_table(records: Records, source: Source) -> bool:
    """Whether rows start with a family and an id, under those names or without a header."""
    if "plink" in source.layout:
        return True
    if len(records.names) < 3 or {"rows", "columns"} & {*source.layout} or source.unit != "sample":
        return False
    if records.headed:
        return _upper(records.names[:2]) == _FAM[:2] and not {*records.names[:2]} & {
            *source.id_columns,
            *source.data_columns,
        }
    pairs = [(fields[0], fields[1]) for fields in records.first_rows]
    distinct = len({own for _, own in pairs}) == len(pairs) > 3
    return distinct and all(is_word(own) or (own == kin and own.isdigit()) for kin, own in pairs)


def read_plink_table(records: Records, source: Source) -> Sheet:
    if not records.headed:
        records = replace(records, names=_FAM[:2] + records.names[2:])
    names = records.names
    is_pedigree = _upper(names[:6]) == _FAM
    is_raw = is_pedigree and len(names) > 6 and source.suffix != ".fam"
    if is_pedigree and source.holds == "predictors":
        return _read_raw(records, source)
    used = source.chosen(names)
    if not source.columns:
        if is_pedigree and source.takes_words:
            raise ValueError(f"list the columns to use, as in --{source.option} FILE SEX")
        usual = range(5 if is_pedigree else 2, 6 if is_raw else len(names))
        used = [j for j in used if j in usual]
    coded = replace(source, missing=source.missing or ["-9"])
    if sexes := [j for j in used if is_pedigree and j == 4]:  # There, 0 is unknown.
        records = records.mapped(
            names, lambda row: ["NA" if j in sexes and f == "0" else f for j, f in enumerate(row)]
        )
    table = _with_ids(records, coded, used)
    table = without_codes(table, coded)
    if source.missing:
        return Sheet(table)
    for name, column in table.items() if source.holds == "numbers" else ():
        if set(column.dropna()) == {0, 1, 2}:
            raise ValueError(
                f"column {shown(name)} holds 0, 1 and 2, and PLINK takes 0 for a missing case "
                f"status: pass --missing {source.option}=0 {source.option}=-9 if it is, or "
                f"--missing {source.option}=-9 if 0 is a value"
            )
    return Sheet(table, ("-9 is missing",))


def _read_raw(records: Records, source: Source) -> Sheet:
    """A column such as rs1_T, or rs1_T(/C), counts the allele T of the marker rs1."""
    given = pd.Series(records.names[6:], dtype=str)
    markers = given.str.extract(r"^(.+)_(?!HET$)([^_(]+)(?:\(/(.+)\))?$")
    markers.columns = pd.Index(["predictor", *_BIM[4:]])
    if markers["predictor"].dropna().duplicated().any():  # The endings are not alleles, then.
        markers[:] = None
    markers = markers.fillna({"predictor": given}).set_index("predictor")
    used = [6 + j for j in source.chosen(markers.index.tolist())]
    table = _with_ids(replace(records, names=_FAM + markers.index.tolist()), source, used)
    return Sheet(table, ("counts of the alleles in the header",), markers.loc[table.columns])


def _with_ids(records: Records, source: Source, used: list[int]) -> pd.DataFrame:
    table, (families, own) = from_rows(records, source, used, [0, 1])
    table.index = _sample_ids(own, families)
    return table


def _sample_ids(own: Sequence[str], families: Sequence[str]) -> pd.Index:
    """The ids within families, unless it takes the family to tell samples apart."""
    if (index := pd.Index(own, name="IID")).is_unique:
        return index
    index = pd.Index([f"{f}_{i}" for f, i in zip(families, own, strict=True)], name="FID_IID")
    require_unique(index, "the sample ids")
    return index


def _columns(path: Path, forms: list[list[str]]) -> pd.DataFrame:
    """The text of a file without a header, under the first list of names that it can fill."""
    with open_records(Source("x", path, layout=["no-header"])) as records:
        width = len(records.names)
        if (names := next((form for form in forms if len(form) <= width), None)) is None:
            raise ValueError(f"it has {counted(width, 'column')}, not {len(forms[0])}")
        return pd.DataFrame([row.fields[: len(names)] for row in records.rows], columns=names)


def _upper(names: list[str]) -> list[str]:
    return [name.upper().lstrip("#") for name in names]

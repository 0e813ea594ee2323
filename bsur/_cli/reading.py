"""Reads a table in any format and layout, and a list of edges."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from bsur._cli import plink, rqtl
from bsur._cli.binary import read_npy, read_parquet
from bsur._cli.header import Records, open_records
from bsur._cli.labels import refuse_two_spellings
from bsur._cli.missing import without_codes
from bsur._cli.source import HEADER, Sheet, Source, is_gzipped, naming
from bsur._cli.text import from_rows, read_text
from bsur._wording import some

_READERS = {".npy": read_npy, ".parquet": read_parquet, ".pq": read_parquet, ".fam": plink.read_fam}
BINARY_SUFFIXES = (".npy", ".parquet", ".pq", ".bed")
_OTHER_FORMATS = {
    **dict.fromkeys((".xlsx", ".xls", ".ods"), "save the sheet as CSV"),
    **dict.fromkeys((".vcf", ".bcf", ".pgen", ".bgen", ".ped"), "convert it with plink --make-bed"),
    **dict.fromkeys((".rds", ".rdata", ".rda"), "save the table with write.csv"),
    **dict.fromkeys((".zip", ".bz2", ".xz", ".zst"), "unpack it, or compress it with gzip"),
    ".npz": "save the array with numpy.save",
    ".bim": "pass the .bed file",
}


def read_table(source: Source) -> Sheet:
    if advice := _OTHER_FORMATS.get(source.suffix):
        raise ValueError(f"{source.path}: bsur reads no table from {source.suffix} files: {advice}")
    if source.suffix in BINARY_SUFFIXES and is_gzipped(source.path):
        raise ValueError(f"{source.path}: only text files may be gzipped: unpack it")
    if source.suffix == ".bed":  # Three files, and the one at fault is to be named.
        return plink.read_bed(source)
    with naming(source.path):
        sheet = _READERS.get(source.suffix, _read_delimited)(source)
        if source.takes_words and source.option != "markers":  # A map has columns of all kinds.
            refuse_two_spellings(sheet.table, source)
        if source.holds != "matrix":
            return sheet._replace(table=without_codes(sheet.table, source))
    table = sheet.table
    if source.is_unnamed(table):
        table.columns = pd.RangeIndex(table.shape[1])
    elif (
        table.index.name is None
        and len(table) == table.shape[1]
        and any(name in source.known for name in table.columns)
    ):  # The header names the rows too.
        table.index = table.columns.rename(HEADER)
    return sheet


def _read_delimited(source: Source) -> Sheet:
    with open_records(source) as records:
        if plink.is_plink_table(records, source):
            return plink.read_plink_table(records, source)
        if rqtl.is_cross(records, source):
            return rqtl.read_cross(records, source)
        return read_text(records, source)


def read_edges(source: Source, ends: Sequence[str]) -> pd.DataFrame:
    with naming(source.path), open_records(replace(source, layout=["header"])) as records:
        return edges_of(records, source, ends)


def edges_of(records: Records, source: Source, ends: Sequence[str]) -> pd.DataFrame:
    """The names at the ends of each edge, and any weight. Other columns are ignored."""
    names = [name.lower() for name in records.names]
    if absent := [name for name in ends if name not in names]:
        raise ValueError(f"the header lacks the columns {some(absent, 4)}")
    wanted = [*ends, "weight"] if "weight" in names else ends
    source = replace(source, holds="numbers", columns=wanted, skipped=())
    used = source.chosen(names)
    records = replace(records, names=names)
    if "weight" not in names:
        records = records.mapped([*names, "weight"], lambda fields: [*fields, "1"])
        used.append(len(names))
    weights, labels = from_rows(records, source, used[-1:], used[:-1])
    return weights.assign(**dict(zip(ends, labels, strict=True)))

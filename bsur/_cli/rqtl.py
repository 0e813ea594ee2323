"""R/qtl's csv layout: phenotypes and coded genotypes, with the map in the rows below the header."""

import re
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from bsur._cli.header import Records
from bsur._cli.numerals import Numerals, is_missing, is_word
from bsur._cli.source import Sheet, Source
from bsur._cli.text import read_text
from bsur._tables.ids import is_id_name
from bsur._wording import shown

# Of AA, AB, BB, "not BB" and "not AA": the expected copies of B in an intercross.
_COPIES = ("0", "1", "2", repr(2 / 3), repr(4 / 3))
_USUAL_CODES = (("A", "H", "B", "D", "C"), ("AA", "AB", "BB", "NOT BB", "NOT AA"))
_CHROMOSOME = re.compile(r"(chr)?(\d+[a-z]?|[xym]|mt|un|[ivx]+)", re.IGNORECASE)
_DESIGN = ("sex", "pgm")  # R/qtl keeps these among the phenotypes.


def is_cross(records: Records, source: Source) -> bool:
    if "rqtl" in source.layout:
        return True
    start, depth = _map_shape(records)
    if source.layout or not depth or not records.headed or len(records.names) < start + 2:
        return False
    rows = [[field.strip() for field in fields[start:]] for fields in records.first_rows]
    if not all(map(_CHROMOSOME.fullmatch, rows[0])):
        return False
    codes = {code for row in rows[depth:] for code in row if code != "-" and not is_missing(code)}
    coded = any(map(is_word, codes)) or (depth == 2 and not codes.issuperset(rows[1]))
    return coded and 0 < len(codes) <= 2 * len(_COPIES)


def read_cross(records: Records, source: Source) -> Sheet:
    """The genotypes if the file is read for predictors, and otherwise the phenotypes."""
    start, depth = _map_shape(records)
    if not depth:
        raise ValueError(
            "R/qtl's layout has a row of chromosomes below the header, empty under the phenotypes"
        )
    names = records.names
    chromosomes, *positions = islice(records.rows, depth)
    records = replace(records, first_rows=records.first_rows[depth:])
    if not records.first_rows:
        raise ValueError("there are no samples below the map")
    source = replace(source, layout=["rows"])
    if source.holds != "predictors":
        asked = source.columns or source.takes_words
        kept = [j for j in range(start) if asked or names[j].lower() not in _DESIGN]
        records = records.mapped([names[j] for j in kept], lambda row: [row[j] for j in kept])
        if not kept:
            raise ValueError(f"list the columns to use, as in --{source.option} FILE {names[0]}")
        table = read_text(records, replace(source, missing=[*source.missing, "-"])).table
        return Sheet(table, ("the phenotypes of an R/qtl cross",))

    markers = pd.DataFrame(index=pd.Index(names[start:], name="predictor"))
    markers["chromosome"] = [field.strip() for field in chromosomes.fields[start:]]
    for line, fields, _ in positions:
        numerals = Numerals(names[start:], records.delimiter, source)
        markers["position"] = np.concatenate([*numerals.blocks([(line, fields[start:])])])[0]
    kept = [j for j in range(start) if is_id_name(names[j]) or names[j] in source.id_columns]
    copies = dict.fromkeys(["-", *(code.upper() for code in source.missing)], "NA")
    for codes in [source.genotypes] if source.genotypes else _USUAL_CODES:
        copies |= {code.upper(): count for code, count in zip(codes, _COPIES, strict=False)}

    def counts(row: list[str]) -> list[str]:
        calls = row[start:]
        for code in sorted(set(calls) - copies.keys()):
            if (key := code.strip().upper()) not in copies and not is_missing(code):
                raise ValueError(
                    f"marker {shown(names[row.index(code, start)])} has the genotype "
                    f"{shown(code)}: list the codes of AA, AB and BB after --genotypes, and pass "
                    f"any code for a gap to --missing {source.option}=CODE"
                )
            copies[code] = copies.get(key, "NA")
        return [*(row[j] for j in kept), *map(copies.__getitem__, calls)]

    records = records.mapped([names[j] for j in kept] + names[start:], counts)
    # The counts are written with a point, and may look like the codes that they replace.
    table = read_text(records, replace(source, missing=(), decimal=".")).table
    return Sheet(table, ("copies of B in an R/qtl cross",), markers.loc[table.columns])


def _map_shape(records: Records) -> tuple[int, int]:
    """The number of phenotypes, and that of the rows which are empty just under those."""
    filled = [[bool(field.strip()) for field in fields] for fields in records.first_rows[:2]]
    start = filled[0].index(True)
    if not start or not all(filled[0][start:]):
        return 0, 0
    has_positions = filled[1:] == filled[:1] and not is_word(records.first_rows[1][start])
    return start, 1 + has_positions

"""Marker maps, and counting the same allele in two sets of genotypes."""

import re

import numpy as np
import pandas as pd

from bsur._cli.inputs import Inputs
from bsur._cli.plink import read_bim
from bsur._cli.status import note
from bsur._wording import counted, shown, some

_NAMES = {
    "chromosome": r"#?chr(om(osome)?)?(_name)?",
    "position": r"pos(ition)?|bp|mbp?|cm",
    "allele": r"allele",
    "other_allele": r"other_allele",
}
_UNKNOWN = ("0", ".", "")  # Alleles that were never seen.


def read_map(inputs: Inputs, predictors: pd.Index) -> pd.DataFrame:
    """The rows of --markers for the predictors; empty for those that it lacks."""
    source = inputs.source("markers", "labels", unit="predictor", known=set(predictors))
    if source.suffix in (".bim", ".map"):
        table = read_bim(source.path)
    else:
        given = inputs.read(source)
        table = pd.DataFrame(index=given.index)
        if len(source.columns) == 2:
            given.columns = pd.Index(["chromosome", "position"])
        for name, pattern in _NAMES.items():
            found = [other for other in given if re.fullmatch(pattern, str(other), re.IGNORECASE)]
            if len(found) == 1:
                table[name] = given[found[0]].astype(object)
            elif name in ("chromosome", "position"):
                raise ValueError(
                    f"{source.path}: which column holds the {name}? Name those of the chromosome "
                    f"and the position after --markers FILE, from {some(given.columns.tolist(), 8)}"
                )
        table["position"] = _positions(table["position"], source.decimal)
    table = table[table.index.isin(predictors)]
    if table.empty:
        raise ValueError(
            f"{source.path} has none of the predictors, such as {shown(predictors[0])}"
        )
    if not table.index.is_unique:
        raise ValueError(
            f"{source.path} lists {shown(table.index[table.index.duplicated()][0])} twice"
        )
    return table.reindex(predictors).rename_axis("predictor")


def _positions(texts: pd.Series, decimal: str | None) -> pd.Series:
    plain = texts.replace(",", ".", regex=True) if decimal == "," else texts
    values = pd.to_numeric(plain, errors="coerce")
    if len(wrong := texts[values.isna() & texts.notna()]):
        raise ValueError(
            f"the position of {shown(wrong.index[0])} in --markers is {shown(wrong.iloc[0])}: use "
            "plain numbers, and for a decimal comma pass --decimal ','"
        )
    return values


def has_alleles(markers: pd.DataFrame | None) -> bool:
    return markers is not None and "allele" in markers and bool(markers["allele"].notna().any())


def recounted(
    x: pd.DataFrame, ours: pd.DataFrame, theirs: pd.DataFrame, whose: str
) -> pd.DataFrame:
    """Genotypes that count the alleles of `theirs`, where they counted those of `ours`."""
    pairs = (m.reindex(x.columns, columns=["allele", "other_allele"]) for m in (ours, theirs))
    (a, b), (c, d) = (
        pair.mask(pair.isin(_UNKNOWN)).to_numpy(object, na_value="").T for pair in pairs
    )
    same, swapped = (
        ((a == first) & (a != "")) | ((b == second) & (b != ""))
        for first, second in ((c, d), (d, c))
    )
    distinct = np.array([len(set(four) - {""}) for four in zip(a, b, c, d, strict=True)])
    listed = ((c != "") | (d != "")) & ours.reindex(x.columns)["allele"].notna().to_numpy()
    if len(unclear := np.flatnonzero(listed & ((same == swapped) | (distinct > 2)))):
        j = unclear[0]
        raise ValueError(
            f"marker {shown(x.columns[j])} has the alleles {a[j] or '?'}/{b[j] or '?'} in --x but "
            f"{c[j] or '?'}/{d[j] or '?'} in {whose}, the counted one first: use genotypes of the "
            "same strand, in a .bed file if an allele is unknown"
        )
    if not (swapped := swapped & listed).any():
        return x
    note(f"counted the other allele of {counted(int(swapped.sum()), 'marker')}, as in {whose}")
    joined: pd.DataFrame = pd.concat([x.loc[:, ~swapped], 2 - x.loc[:, swapped]], axis=1)
    return joined[x.columns]


def with_map(x: pd.DataFrame, inputs: Inputs) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The genotypes and what is known of their markers, after --markers has had its say."""
    given, own = read_map(inputs, x.columns), inputs.markers.get("x")
    if own is None or not has_alleles(own):
        return x, given
    if has_alleles(given):
        x = recounted(x, own, given, "--markers")
    alleles = own[["allele", "other_allele"]]
    return x, given.combine_first(alleles).loc[x.columns, list(_NAMES)].rename_axis("predictor")

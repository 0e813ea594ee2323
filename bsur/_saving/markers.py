"""The optional part of the format that holds the predictors' map and counted alleles."""

import pandas as pd

from bsur._saving.archive import Record

_TEXTS = ("chromosome", "allele", "other_allele")


def describe_markers(markers: pd.DataFrame, predictors: pd.Index) -> Record:
    table = markers.reindex(predictors, columns=["position", *_TEXTS])
    texts = {name: pd.Index(table[name].to_numpy(object, na_value="")) for name in _TEXTS}
    return {"position": table["position"].to_numpy(float), **texts}


def restore_markers(record: Record, predictors: pd.Index) -> pd.DataFrame:
    texts = {name: record[name].where(record[name] != "") for name in _TEXTS}
    return pd.DataFrame({"position": record["position"], **texts}, predictors)

"""The parts of the format that describe the samples, and how their covariates were coded."""

import numpy as np
import pandas as pd

from bsur._arrays import Doubles, Positions
from bsur._data.equations import Block, Coder, Design, Equations
from bsur._data.formulas import Formula
from bsur._data.groups import Groups, Loading
from bsur._data.kinship import Kinship
from bsur._data.samples import Coding, Samples
from bsur._saving.archive import Record
from bsur._saving.formulas import SavedFormula
from bsur._saving.predictors import AbsentTable
from bsur._tables.categories import Indicators
from bsur._tables.labels import Labels
from bsur._tables.table import Table


def describe_data(coding: Coding, samples: Samples) -> Record:
    groups, kinship = coding.groups, None
    if coding.kinship is not None:
        kinship = {
            "from_markers": coding.kinship.from_markers,
            "design": samples.loadings[-1].design,
            "unexplained": samples.loadings[-1].novelty,
        }
    return {
        "ids": samples.index,
        "used": samples.used,
        "responses": samples.y.take(np.arange(len(samples.index))),
        "weights": samples.weights,
        "predictor_means": coding.predictor_means,
        "equations": [
            {"responses": block.responses, "covariates": block.terms, "values": block.values}
            | _describe_coder(design.coder)
            for design, block in zip(coding.equations.designs, samples.covariates, strict=True)
        ],
        "group_columns": groups.columns,
        "groups": [
            {"levels": levels, "codes": loading.level}
            for levels, loading in zip(groups.levels, samples.loadings, strict=False)
        ],
        "kinship": kinship,
    }


def restore_data(record: Record, labels: Labels, trusted: bool) -> tuple[Coding, Samples]:
    index, used, weights = record["ids"], record["used"], record["weights"]
    designs, blocks = [], []
    for equation in record["equations"]:
        block = Block(equation["values"], equation["covariates"], equation["responses"])
        coder = _restore_coder(equation, block.values, used, trusted)
        designs.append(Design(coder, block.terms, block.responses))
        blocks.append(block)
    equations = Equations(labels.covariates, labels.responses, designs)

    groups = Groups(record["group_columns"], [group["levels"] for group in record["groups"]])
    loadings, kinship = [Loading.of_levels(group["codes"]) for group in record["groups"]], None
    if (related := record["kinship"]) is not None:
        design = related["design"]
        kinship = Kinship(index, used, weights[used], design[used], related["from_markers"], None)
        loadings.append(Loading(None, design, related["unexplained"]))

    x = AbsentTable("X", [], labels.predictors, None, len(index))
    y = Table("Y", [record["responses"]], labels.responses, None, len(index))
    return (
        Coding(labels, equations, record["predictor_means"], groups, kinship),
        Samples(index, used, x if len(x.columns) else Table("X"), y, blocks, weights, loadings),
    )


def is_trusted(coding: Coding) -> bool:
    """Whether the formulas are the user's own, or came from a file that the user trusts."""
    coders = (design.coder for design in coding.equations.designs)
    return all(coder.trusted for coder in coders if isinstance(coder, SavedFormula))


def _describe_coder(coder: Coder) -> Record:
    common = {"variables": coder.variables, "intercept": coder.intercept}
    if isinstance(coder, Indicators):
        levels = [coder.levels.get(name) for name in coder.variables]
        return common | {"formula": None, "levels": levels}
    assert isinstance(coder, Formula | SavedFormula)
    columns = [_describe_column(column) for _, column in coder.rows.items()]
    return common | {"formula": coder.text, "columns": columns}


def _describe_column(column: pd.Series) -> object:
    """Numbers keep their precision, in which the formula's transforms were computed."""
    if column.dtype.kind in "biuf":
        return column.to_numpy()
    return pd.Index(column.array, dtype=column.dtype, tupleize_cols=False)


def _restore_coder(record: Record, values: Doubles, used: Positions, trusted: bool) -> Coder:
    variables = record["variables"]
    if record["formula"] is None:
        pairs = zip(variables, record["levels"], strict=True)
        return Indicators(variables, {name: found for name, found in pairs if found is not None})
    columns = {j: pd.Series(found, dtype=found.dtype) for j, found in enumerate(record["columns"])}
    rows = pd.DataFrame(columns, pd.RangeIndex(len(used))).set_axis(variables, axis=1)
    return SavedFormula(record["formula"], rows, record["intercept"], values[used], trusted)

"""`bsur block-l0`: the best subset for one response, with a penalty per block of predictors."""

from argparse import Namespace
from typing import Any

import pandas as pd

import bsur
from bsur._cli.inputs import Inputs
from bsur._cli.numerals import parse_number
from bsur._cli.options import run_options
from bsur._cli.ownership import check_folder
from bsur._cli.status import Status
from bsur._cli.writing import write_results
from bsur._l0 import RULES
from bsur._wording import shown, some

_FILES = ["selected.csv", "coef.csv", "blocks.csv"]
_FACTS = ("seed", "score", "intercept", "noise_sd", "max_size", "at_cap", "perfect_fit")


def run_block_l0(arguments: Namespace) -> Status:
    penalty = _penalty(arguments.penalty)
    check_folder(arguments, _FILES)
    inputs = Inputs(arguments)
    tables = inputs.samples({"y": "numbers", "x": "predictors"})
    x, y = tables["x"], _one_column("y", tables["y"])
    blocks = None
    if arguments.blocks:
        blocks = _one_column("blocks", inputs.by_predictor("blocks", "labels", x.columns))
    inputs.check_hints()
    best = bsur.block_l0(
        x, y, blocks, penalty, max_size=arguments.max_size, **run_options(arguments)
    )
    columns = [best.support, best.coef, *([] if best.pilot_pip is None else [best.pilot_pip])]
    table = pd.concat(columns, axis=1).rename_axis("predictor")
    selected = table[best.support].drop(columns="support")
    contents = dict(zip(_FILES, [selected, table, best.blocks], strict=True))
    summary = repr(best) + f"\n\n{selected.to_string(float_format='%.3g')}" * (len(selected) > 0)
    write_results(arguments, contents, summary, {name: getattr(best, name) for name in _FACTS})
    return Status.DONE


def _one_column(option: str, table: pd.DataFrame) -> pd.Series:
    if table.shape[1] > 1:
        raise ValueError(
            f"--{option} has the columns {some(table.columns.tolist())}: choose one, as in "
            f"--{option} FILE {table.columns[0]}"
        )
    return table.iloc[:, 0]


def _penalty(texts: list[str]) -> Any:
    """A rule, one number for all blocks, or a number by block."""
    if len(texts) == 1 and texts[0] in RULES:
        return texts[0]
    pairs = [text.rpartition("=") for text in texts]
    penalties = {block: parse_number(value) for block, _, value in pairs}
    if None in penalties.values() or len(penalties) < len(texts) or ("" in penalties and pairs[1:]):
        raise ValueError(
            f"--penalty takes one of {', '.join(RULES)}, a number, or BLOCK=NUMBER once for each "
            f"block, not {shown(' '.join(texts))}"
        )
    return penalties.get("", penalties)

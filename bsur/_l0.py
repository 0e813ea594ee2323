"""Block L0: check the arguments, run the core's search, label what it returns."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bsur._arguments import choice, given_or_new_seed, integer, number, optional, wrong_type
from bsur._arrays import Positions
from bsur._data.handover import native_names, native_table
from bsur._native import core
from bsur._tables.alignment import align_rows
from bsur._tables.conversion import TableLike, as_table
from bsur._tables.foreign import as_pandas
from bsur._tables.ids import refuse_id_columns
from bsur._tables.labels import match, require_unique
from bsur._wording import counted, shown, some, warn

Blocks: TypeAlias = TableLike | Sequence[Hashable] | Mapping[Any, Hashable]
Rule: TypeAlias = Literal["adaptive", "eb", "bic", "ebic"]
RULES: tuple[Rule, ...] = get_args(Rule)
Numbers: TypeAlias = float | Sequence[float] | NDArray[Any] | Mapping[Any, float] | pd.Series


class SizeCapWarning(UserWarning):
    """The search ended at the cap on the model's size, so the cap chose the size."""


@dataclass(frozen=True, eq=False, repr=False)
class BlockL0:
    """The model of lowest score that `block_l0` found."""

    support: pd.Series
    """Whether each predictor is selected."""
    coef: pd.Series
    """Least-squares coefficients in the data's units; 0 outside the support."""
    intercept: float
    noise_sd: float
    """The standard deviation of the residuals, on n - 1 - size degrees of freedom."""
    score: float
    """(n / 2) log(RSS / n) plus the penalties."""
    blocks: pd.DataFrame
    """A row per block: predictors, selected, expected, penalty and smallest_signal."""
    pilot_pip: pd.Series | None
    """The inclusion probabilities behind estimated penalties; None for other penalties."""
    max_size: int
    at_cap: bool
    """Whether the search ended at `max_size` with predictors left out."""
    perfect_fit: bool
    """Whether the residuals are too small to tell from rounding errors."""
    seed: int

    @property
    def penalties(self) -> pd.Series:
        """What one predictor of each block adds to the score."""
        return self.blocks["penalty"]

    @property
    def smallest_signal(self) -> pd.Series:
        """Each block's smallest recoverable coefficient, for standardised X and unit noise."""
        return self.blocks["smallest_signal"]

    def __repr__(self) -> str:
        notes = ", at the size cap" * self.at_cap + ", a perfect fit" * self.perfect_fit
        return (
            f"Block L0: {self.support.sum():,} of {counted(len(self.support), 'predictor')} "
            f"selected, score {self.score:.2f}{notes}\n{self.blocks.round(3)}"
        )


def block_l0(
    X: TableLike,
    y: TableLike,
    blocks: Blocks | None = None,
    penalty: Rule | Numbers = "adaptive",
    seed: int | None = None,
    *,
    max_size: int | None = None,
    align: Literal["exact", "inner"] = "exact",
) -> BlockL0:
    """Selects the predictors of one response, with an L0 penalty for each block of predictors.

    Args:
        X: Candidate predictors, a sample per row. It is read in place.
        y: The response, without missing values.
        blocks: A label per predictor; a Series or a dict is matched by name. None for one block.
        penalty: "adaptive" and "eb" estimate each block's penalty; "bic" and "ebic" ignore the
            blocks. Numbers go by block label in a dict or a Series, and by sorted label in a list.
        seed: Fixes the search. None draws one, which the result records.
        max_size: The most predictors to select; None for min(n / 2, 2 n / log p).
        align: "inner" uses the samples common to data frames whose ids only partly overlap.

    Raises:
        TypeError, ValueError: An input cannot be used. The message names it.

    Warns:
        SizeCapWarning: The search ended at `max_size`.
    """
    seed = given_or_new_seed(seed)
    max_size = optional(integer, "max_size", max_size)
    for argument, data in (("X", X), ("y", y)):
        if data is None:
            raise wrong_type(argument, "an array or a data frame", data)
    tables, rows = align_rows([as_table("X", X), as_table("y", y)], align)
    refuse_id_columns(*tables.values())
    x = tables["X"]
    if x.columns.empty:
        raise ValueError("X has no columns")
    codes, labels = _block_codes(blocks, x.columns)
    found = core.block_l0(
        native_table(x),
        native_table(tables["y"]),
        native_names(rows),
        codes,
        _native_penalty(penalty, labels),
        max_size,
        seed,
        core.L0Effort(),
    )
    best = _labelled(found, x.columns, labels, seed)
    if best.at_cap:
        warn(
            f"The search ended at the size cap of {counted(best.max_size, 'predictor')}, so the "
            "cap and not the penalty chose the size. Use a larger penalty, or raise max_size if "
            "more predictors may be active.",
            SizeCapWarning,
        )
    return best


def _block_codes(blocks: Any, predictors: pd.Index) -> tuple[Positions, pd.Index]:
    """Each predictor's position among the sorted labels, and those labels."""
    if blocks is None:
        return np.zeros(len(predictors), np.intp), pd.Index(["all"], name="block")
    blocks = as_pandas("blocks", blocks)
    if isinstance(blocks, Mapping):
        blocks = pd.Series(dict(blocks))
        if predictors.isin(blocks.index).all():  # Keys are names even if they are 0, 1, 2, ...
            blocks = blocks.set_axis(blocks.index.to_flat_index()).reindex(predictors)
    if isinstance(blocks, pd.DataFrame) and blocks.shape[1] == 1:
        blocks = blocks.iloc[:, 0]
    if not pd.api.types.is_list_like(blocks, allow_sets=False) or getattr(blocks, "ndim", 1) != 1:
        raise wrong_type("blocks", "one label per predictor", blocks)
    given = pd.Series(blocks)
    axis = given.index if isinstance(blocks, pd.Series) else len(given)
    given = given.iloc[match(axis, predictors, "blocks", "predictor")]
    if given.hasnans:
        unlabelled = predictors[given.isna().to_numpy()].tolist()
        raise ValueError(f"blocks has no label for the predictor {some(unlabelled)}")
    try:
        codes, labels = pd.factorize(given, sort=True)
    except TypeError:
        raise wrong_type("blocks", "labels that can be sorted", given.tolist()) from None
    return codes, pd.Index(labels.tolist(), name="block", tupleize_cols=False)


def _native_penalty(penalty: Any, labels: pd.Index) -> "core.PenaltyRule | list[float]":
    if isinstance(penalty, str):
        name = choice("penalty", penalty, RULES)
        rule: core.PenaltyRule = getattr(core.PenaltyRule, name)
        return rule
    if isinstance(penalty, pd.Series):
        require_unique(penalty.index, "the block labels of penalty")
        penalty = penalty.to_dict()
    if isinstance(penalty, Mapping):
        if lacking := [label for label in labels if label not in penalty]:
            raise ValueError(f"penalty lacks the block {some(lacking)}")
        return [number(f"penalty[{shown(label)}]", penalty[label]) for label in labels]
    if isinstance(penalty, np.ndarray):
        penalty = penalty.tolist()
    if isinstance(penalty, list | tuple):
        return [number(f"penalty[{i}]", value) for i, value in enumerate(penalty)]
    return [number("penalty", penalty)] * len(labels)


def _labelled(found: dict[str, Any], predictors: pd.Index, labels: pd.Index, seed: int) -> BlockL0:
    support = np.zeros(len(predictors), bool)
    support[found["support"]] = True
    pip = found["pilot_pip"]
    tables: dict[str, Any] = {
        "support": pd.Series(support, predictors, name="support"),
        "coef": pd.Series(found["coef"], predictors, name="coef"),
        "blocks": pd.DataFrame(found["blocks"], labels),
        "pilot_pip": pd.Series(pip, predictors, name="pilot_pip") if len(pip) else None,
    }
    return BlockL0(**found | tables, seed=seed)

"""Refuses data in which nothing but the prior would decide a treatment's effect."""

import numpy as np

from bsur._arrays import Doubles, Positions
from bsur._treatment.design import Design
from bsur._wording import shown, some, warn

_EXPLAINED = 1e-12  # The share of a column's sum of squares that is rounding error.
_AFFORDABLE = 2e9  # Operations for a regression on all controls.


def require_own_variation(design: Design) -> None:
    """Checks against the covariates, each control and, if there are few enough, all controls."""
    rows, controls = design.x.shape
    if (effect := _first_explained(design.d, design.covariates)) is not None:
        raise _no_variation(design, effect, "the covariates and the other treatments explain")
    overlap = np.abs(design.x.T @ design.d) / (rows - 1)
    if overlap.max() > 1 - _EXPLAINED:
        control, effect = np.argwhere(overlap == overlap.max())[0]
        raise ValueError(
            f"the treatment {shown(design.effects[effect])} is also a control: it equals column "
            f"{shown(design.controls[control])} of controls, up to units. Drop that column."
        )
    if rows * controls**2 <= _AFFORDABLE:
        require_not_explained(design, np.arange(controls))


def require_not_explained(design: Design, controls: Positions) -> None:
    """So many controls that they would explain any column prove nothing, and pass."""
    others = np.hstack([design.x[:, controls], design.covariates])
    if others.shape[1] + design.d.shape[1] >= len(others):
        return
    if (effect := _first_explained(design.d, others)) is None:
        return
    coef = np.linalg.lstsq(np.c_[others, design.d[:, :effect]], design.d[:, effect], rcond=None)[0]
    used = design.controls[controls[np.abs(coef[: len(controls)]) > 1e-6]].tolist()
    raise _no_variation(design, effect, f"the controls ({some(used)}) explain")


def require_no_separation(design: Design, family: str) -> None:
    """Checks whether one effect alone could raise the likelihood without end."""
    y = design.y[:, 0]
    zero = y == 0
    in_range = np.isin(y, (0, 1)) if family == "binomial" else y >= 0
    if design.y.shape[1] > 1 or not in_range.all() or zero.all() or not zero.any():
        return  # The core refuses those that it cannot use.
    for name, column in zip(design.effects, design.d.T, strict=True):
        if _separates(column, zero) and (family == "binomial" or np.ptp(column[~zero]) == 0):
            raise ValueError(
                f"the treatment {shown(name)} separates the outcome perfectly: beyond one of its "
                "values the outcome never varies, so the data put no bound on its effect"
            )


def warn_if_separated(design: Design, coef: Doubles) -> None:
    """For a binary outcome, given the estimates for the effects and then the controls."""
    if _separates(np.hstack([design.d, design.x]) @ coef, design.y[:, 0] == 0, strictly=True):
        warn(
            "The treatments and the kept controls separate the outcome perfectly, so the sizes "
            "of the effects depend on the prior."
        )


def _separates(score: Doubles, group: np.ndarray, strictly: bool = False) -> bool:
    gap = max(score[group].min() - score[~group].max(), score[~group].min() - score[group].max())
    return bool(gap > 0 if strictly else gap >= 0)


def _first_explained(columns: Doubles, others: Doubles) -> int | None:
    """The first column that the others and the columns before it explain. All are centred."""
    left = columns - others @ np.linalg.lstsq(others, columns, rcond=None)[0]
    squares = np.zeros(columns.shape[1])
    diagonal = np.diag(np.linalg.qr(left, mode="r"))
    squares[: len(diagonal)] = diagonal**2
    explained = np.flatnonzero(squares <= _EXPLAINED * len(columns))
    return int(explained[0]) if len(explained) else None


def _no_variation(design: Design, effect: int, cause: str) -> ValueError:
    return ValueError(
        f"{cause} the treatment {shown(design.effects[effect])} exactly, so its effect cannot be "
        "told from theirs"
    )

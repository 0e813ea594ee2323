"""The entry point: check the arguments, start the core, label what it returns."""

import secrets
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from bsur._alignment import align_samples
from bsur._arguments import flag, integer, number, optional, wrong_type
from bsur._labels import Labels, are_positions
from bsur._model import native_model
from bsur._native import core
from bsur._posterior import Study
from bsur._priors import CovariancePrior, Hotspot, Pair, SelectionPrior
from bsur._results import Fit
from bsur._running import RunOptions
from bsur._tables import Table, TableLike, as_table


@dataclass(frozen=True)
class Layout:
    """Overrides how the predictors are laid out, which changes speed but not the posterior."""

    stream: bool | None = None
    """Read X in blocks instead of holding X'X."""
    block_size: int | None = None
    """The most predictors that are updated together."""
    panel_size: int | None = None
    """The size of the panel of uncertain predictors that is swept more often."""


def fit(
    X: TableLike | None,
    Y: TableLike,
    covariates: TableLike | None = None,
    *,
    selection: SelectionPrior = Hotspot(),
    covariance: Literal["sparse", "dense", "diagonal"] | CovariancePrior = "sparse",
    slab: Pair | None = None,
    standardize: bool = True,
    chains: int = 4,
    draws: int | None = None,
    tune: int | None = None,
    seed: int | None = None,
    cores: int | None = None,
    progress: bool | None = None,
    align: Literal["exact", "inner"] = "exact",
    tolerance: float | None = None,
    max_time: float | None = None,
    memory_limit: float | None = None,
    layout: Layout | None = None,
) -> Fit:
    """Selects the predictors of each response and the graph of their residuals, jointly.

    Args:
        X: Candidate predictors, a sample per row, or None. It is read in place.
        Y: One or more responses.
        covariates: Predictors that every equation has, beside its intercept.
        selection: The prior on which predictors act on which responses.
        covariance: The prior on the residual covariance, or its name.
        slab: (a, b) for a normal slab with an inverse gamma variance; None for a scale mixture.
        standardize: Apply the priors to scaled data. Results are in the data's units either way.
        chains: The number of chains.
        draws: Draws per chain; None to run until the Monte Carlo error is within `tolerance`.
        tune: Warm-up iterations per chain; None to warm up until the chains settle.
        seed: Fixes the draws, whatever `cores` is. None draws one, which `Fit.seed` records.
        cores: The most threads to use; None for all cores.
        progress: Show a bar after a second; None does so on a terminal or in a notebook.
        align: "inner" uses the samples common to data frames whose ids only partly overlap.
        tolerance: The largest Monte Carlo error allowed in an inclusion or edge probability.
        max_time: Seconds after which to stop with the draws so far.
        memory_limit: Bytes that the fit may use; None for what the machine has.
        layout: Overrides how the predictors are laid out.

    Raises:
        TypeError, ValueError: An input cannot be used. The message names it.
        MemoryError: The fit would not fit. The message gives the amount it needs.
        TimeoutError: `max_time` ran out before the first draw.

    Warns:
        ConvergenceWarning: The chains do not agree yet, or Ctrl-C stopped them.
    """
    options = RunOptions.checked(draws, tolerance, max_time, cores, progress)
    seed = secrets.randbits(32) if seed is None else integer("seed", seed, range(2**64))
    chains = integer("chains", chains)
    settings = core.Settings(
        seed,
        chains,
        optional(integer, "tune", tune),
        optional(number, "memory_limit", memory_limit),
        _native_layout(layout),
    )
    if Y is None:
        raise wrong_type("Y", "an array or a data frame", Y)
    tables = [as_table("X", X), as_table("Y", Y), as_table("covariates", covariates)]
    (x, y, x0), ids = align_samples(tables, align)
    labels = Labels(x.columns, y.columns, x0.columns)
    model = native_model(selection, covariance, slab, standardize, labels)
    samples = (y.length or 0) if y.rows is None else len(y.rows)
    sample_names = _native_names(ids) if ids is not None and len(ids) == samples else []
    sampler = core.Sampler(
        _native_table(x), _native_table(y), _native_table(x0), sample_names, model, settings
    )
    propensity = "pi" if isinstance(selection, Hotspot) else "omega"
    return Fit(Study(labels, samples, chains, seed, propensity), sampler, options)


def _native_names(names: pd.Index) -> list[bytes]:
    if are_positions(names):
        return []
    return [str(name).encode(errors="replace") for name in names.tolist()]


def _native_table(table: Table) -> "core.Table":
    return core.Table(table.parts, _native_names(table.columns), table.rows)


def _native_layout(layout: object) -> "core.Layout":
    if layout is None:
        return core.Layout()
    if not isinstance(layout, Layout):
        raise wrong_type("layout", "a bsur.Layout", layout)
    return core.Layout(
        optional(flag, "Layout stream", layout.stream),
        optional(integer, "Layout block_size", layout.block_size),
        optional(integer, "Layout panel_size", layout.panel_size),
    )

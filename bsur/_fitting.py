"""The entry point: check the arguments, start the core, label what it returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from bsur._arguments import flag, given_or_new_seed, integer, number, optional, wrong_type
from bsur._atomic import PathLike
from bsur._data.handover import hand_over
from bsur._data.predictors import require_complete
from bsur._data.samples import Condensed, Inputs, fitted_samples
from bsur._findings.diagnostics import warn_if_short
from bsur._model.meta import MetaDesign
from bsur._model.network import NetworkDesign
from bsur._model.priors import (
    CovariancePrior,
    Hotspot,
    MetaCovariates,
    Network,
    Pair,
    SelectionPrior,
)
from bsur._model.restrictions import parse_restrictions
from bsur._model.study import Study
from bsur._model.translation import native_model
from bsur._native import core
from bsur._posterior import Posterior
from bsur._results import Fit
from bsur._running.checkpoint import Checkpoint
from bsur._running.executors import ExecutorLike
from bsur._running.remote import Delegate
from bsur._running.run import RunOptions, run
from bsur._tables.conversion import Covariates, TableLike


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
    covariates: Covariates | None = None,
    *,
    formula: str | Sequence[str] | Mapping[Any, str] | None = None,
    restrictions: str | Sequence[str] | None = None,
    weights: TableLike | None = None,
    groups: TableLike | None = None,
    kinship: Literal["markers"] | TableLike | None = None,
    missing_predictors: Literal["error", "mean"] = "error",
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
    checkpoint: PathLike | None = None,
    executor: "ExecutorLike | None" = None,
) -> Fit:
    """Selects the predictors of each response and the graph of their residuals, jointly.

    Args:
        X: Candidate predictors, a sample per row, or None. It is read in place.
        Y: One or more responses. Missing values are integrated over.
        covariates: Terms that are always in, beside the intercept: a table for all equations, or
            a dict from response to its own table. Columns may be categorical.
        formula: The terms to make of the covariates: a right-hand side for all equations, a list
            of "response ~ terms", or a dict from response to its right-hand side.
        restrictions: Linear equalities to impose, such as "price[beef] = 2 * price[pork]".
        weights: Precisions: a row's residual covariance is divided by its weight.
        groups: Labels. Each column is a random effect, with a learned variance per response.
        kinship: The covariance of a random effect, samples by samples, or "markers" to compute
            it from X.
        missing_predictors: "mean" replaces a gap in X by its column's mean.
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
        checkpoint: A file in which the run keeps its state. If it exists, the run goes on from it.
        executor: A Dask client or a `concurrent.futures` executor on which the chains run.

    Raises:
        TypeError, ValueError: An input cannot be used. The message names it.
        MemoryError: The fit would not fit. The message gives the amount it needs.
        TimeoutError: `max_time` ran out before the first draw.

    Warns:
        ConvergenceWarning: The chains do not agree yet, or Ctrl-C stopped them.
    """
    options = RunOptions.checked(draws, tolerance, max_time, cores, progress)
    if checkpoint is not None:
        file = Checkpoint(checkpoint)
        options, seed = replace(options, checkpoint=file), file.seed() if seed is None else seed
    seed = given_or_new_seed(seed)
    chains = integer("chains", chains)
    memory_limit = optional(number, "memory_limit", memory_limit)
    settings = core.Settings(
        seed, chains, optional(integer, "tune", tune), memory_limit, _native_layout(layout)
    )
    responses, stand_for = Y if isinstance(Y, Condensed) else (Y, None)
    inputs = Inputs(X, responses, covariates, weights, groups, kinship)
    samples, coding = fitted_samples(inputs, formula, missing_predictors, align, memory_limit)
    labels = coding.labels
    meta = MetaDesign.resolve(selection, labels) if isinstance(selection, MetaCovariates) else None
    network = None
    if isinstance(covariance, Network):
        network = NetworkDesign.resolve(covariance, labels.responses)
    model = native_model(meta or selection, network or covariance, slab, standardize, labels)
    union = coding.equations.union(samples.covariates, samples.used)
    study = Study(
        labels=labels,
        samples=stand_for or len(samples.used),
        left_out=len(samples.index) - len(samples.used),
        from_summary=stand_for is not None,
        chains=chains,
        seed=seed,
        propensity_name="pi" if meta or isinstance(selection, Hotspot) else "omega",
        in_equation=coding.equations.in_equation,
        places=union.places(labels),
        effects=coding.effects,
        restrictions=[] if restrictions is None else parse_restrictions(restrictions, labels),
        meta=meta,
        network=network,
    )
    data = hand_over(study, samples, coding, union)
    sampler = core.Sampler(data.native(), model, settings)
    delegate = None if executor is None else Delegate(executor, data)
    try:
        result = run(sampler, replace(options, delegate=delegate))
    except ValueError:
        require_complete(samples.x, samples.used, samples.index)  # Its message has advice.
        raise
    finally:
        if delegate is not None:
            delegate.close()
    posterior = Posterior.from_core(study, result)
    warn_if_short(posterior)
    return Fit(posterior, samples, coding, sampler, options)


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

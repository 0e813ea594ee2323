"""The core's runs: a short one for each treatment, and the one for the outcomes."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from bsur._arrays import Doubles
from bsur._data.handover import native_names
from bsur._native import core
from bsur._running.run import RunOptions, run
from bsur._treatment.design import Design

# The inverse gamma prior on the variance of a control's standardised effect. Whatever a slab
# shrinks off a confounder goes to the treatment, so this one stays wider than the default of `fit`.
_CONTROL_SLAB = (3.0, 1.5)

# Associations only shape a prior, so a rough estimate serves. A long run follows a short one only
# if that leaves a larger error in an inclusion probability. Each is (warm-up, draws) per chain.
_PILOTS = ((40, 100), (None, 1500))
_PILOT_CHAINS = 4
_PILOT_ERROR = 0.08


@dataclass(frozen=True)
class Effort:
    seed: int
    chains: int
    options: RunOptions


def sample_treatment(design: Design, effect: int, effort: Effort) -> dict[str, Any]:
    """The linear regression of one effect's column on the controls."""
    model = core.Model(core.BetaBernoulli(None, None, True), _covariance(1), None, True)
    response = _table([design.d[:, [effect]]], design.effects[[effect]])
    data = core.Data(_table([design.x]), response, _table([design.covariates]), [])
    for tune, draws in _PILOTS:
        settings = core.Settings(effort.seed, _PILOT_CHAINS, tune, None, core.Layout())
        options = replace(effort.options, draws=draws, tolerance=None)
        found = _finished(core.Sampler(data, model, settings), options)
        if found["pip"]["mcse"].max() <= _PILOT_ERROR:
            break
    return found


def sample_outcomes(
    design: Design, family: str, effect_sd: float, selection: "core.MetaCovariates", effort: Effort
) -> dict[str, Any]:
    """The predictors are the effects and then the controls."""
    wide = core.WideSlab(len(design.effects), effect_sd**2)
    model = core.Model(selection, _covariance(len(design.outcomes)), _CONTROL_SLAB, True, wide)
    settings = core.Settings(effort.seed, effort.chains, None, None, core.Layout())
    data = core.Data(
        _table([design.d, design.x], pd.Index([*design.effects, *design.controls], dtype=object)),
        _table([design.y], design.outcomes),
        _table([design.covariates]),
        native_names(design.rows),
    )
    options = effort.options
    if family == "gaussian":
        return _finished(core.Sampler(data, model, settings), options)
    stopping = options.draws, options.tolerance, options.cores
    return core.fit_glm(
        data, getattr(core.Family, family), design.offset, model, settings, *stopping
    )


def _finished(sampler: "core.Sampler", options: RunOptions) -> dict[str, Any]:
    found = run(sampler, options)
    if found["stop"] == "cancelled":
        raise KeyboardInterrupt
    return found


def _covariance(outcomes: int) -> "core.Covariance":
    graph = core.GraphKind.learned if outcomes > 1 else core.GraphKind.empty
    return core.Covariance(graph, [], None, None, None)


def _table(parts: list[Doubles], names: pd.Index | None = None) -> "core.Table":
    parts = [part for part in parts if part.shape[1]]
    return core.Table(parts, [] if names is None else native_names(names), None)

"""The entry point: check the arguments, learn the prior, sample, label."""

from dataclasses import replace
from typing import Any, Literal

from bsur._arguments import choice, given_or_new_seed, integer, number
from bsur._findings.diagnostics import ConvergenceWarning
from bsur._running.run import RunOptions
from bsur._tables.conversion import TableLike
from bsur._treatment.design import beyond_covariates, read_design
from bsur._treatment.effects import TreatmentEffects
from bsur._treatment.identification import (
    require_no_separation,
    require_own_variation,
    warn_if_separated,
)
from bsur._treatment.prior import CONFOUNDER_ODDS, ConfounderPrior, checked_odds
from bsur._treatment.sampling import Effort, sample_outcomes
from bsur._wording import warn

# Per standard deviation of a treatment, 95% of the slab is within two standard deviations of a
# Gaussian outcome, or between odds or rate ratios of 1/4 and 4.
_EFFECT_SD = {"gaussian": 1.0, "binomial": 0.7, "poisson": 0.7}


def treatment_effects(
    y: TableLike,
    treatments: TableLike,
    controls: TableLike,
    covariates: TableLike | None = None,
    family: Literal["gaussian", "binomial", "poisson"] = "gaussian",
    seed: int | None = None,
    *,
    interactions: TableLike | None = None,
    offset: TableLike | None = None,
    effect_sd: float | None = None,
    confounder_odds: tuple[float, float] = CONFOUNDER_ODDS,
    chains: int = 4,
    draws: int | None = None,
    tolerance: float | None = None,
    cores: int | None = None,
    align: Literal["exact", "inner"] = "exact",
) -> TreatmentEffects:
    """Estimates the effects of a few treatments, averaging over which controls to adjust for.

    The fit learns whether controls that predict a treatment tend to act on the outcome, and favours
    or avoids them accordingly.

    Args:
        y: The outcome. Gaussian ones may be several, fitted jointly, and may have missing values.
        treatments: Continuous, binary or categorical. Levels are compared with the first.
        controls: Candidate confounders, as numbers. There may be more than rows.
        covariates: Controls that are always in, beside the intercept. They may be categorical.
        family: "binomial" is 0 or 1 with the logit link, and "poisson" counts with the log link.
        seed: Fixes the draws, whatever `cores` is. None draws one, which the result records.
        interactions: Covariates that may modify each treatment's effect. They are always in.
        offset: Added to the linear predictor, such as the logarithm of an exposure.
        effect_sd: The prior standard deviation of an effect per standard deviation of its
            treatment. None is 1 standard deviation of a Gaussian outcome, or 0.7 on the link.
        confounder_odds: The prior mean and standard deviation of the log odds of including the
            control that predicts a treatment best.
        chains: The number of chains.
        draws: Draws per chain; None to run until the Monte Carlo error is within `tolerance`.
        tolerance: The largest Monte Carlo error allowed in an inclusion probability.
        cores: The most threads to use; None for all cores.
        align: "inner" uses the samples common to data frames whose ids only partly overlap.

    Raises:
        TypeError, ValueError: An input cannot be used, or the data cannot show an effect.

    Warns:
        ConvergenceWarning: The chains do not agree yet.
    """
    choice("family", family, _EFFECT_SD)
    effect_sd = _EFFECT_SD[family] if effect_sd is None else number("effect_sd", effect_sd)
    if not 1e-3 <= effect_sd <= 1e3:
        raise ValueError(f"effect_sd must be from 0.001 to 1000, not {effect_sd}")
    odds = checked_odds(confounder_odds)
    seed = given_or_new_seed(seed)
    options = RunOptions.checked(draws, tolerance, None, cores, False)
    effort = Effort(seed, integer("chains", chains), options)
    given = {"y": y, "treatments": treatments, "controls": controls}
    extras = {"covariates": covariates, "interactions": interactions, "offset": offset}
    design = read_design({**given, **extras}, align)
    require_own_variation(design)
    if family != "gaussian":
        require_no_separation(design, family)
    elif design.offset is not None:
        design = replace(design, y=design.y - design.offset[:, None])

    design = beyond_covariates(design)
    prior = ConfounderPrior.learn(design, effort)
    found = sample_outcomes(design, family, effect_sd, prior.native(odds), effort)
    if family == "binomial":
        warn_if_separated(design, found["coef"][:, 0])
    if not found["converged"]:
        warn(_not_converged(found), ConvergenceWarning)
    return TreatmentEffects(design, prior, found, family, seed)


def _not_converged(found: dict[str, Any]) -> str:
    start = f"The fit has not converged after {found['iterations']:,} draws per chain: "
    if not found["estimated"]["theta"]["settled"]:
        return start + (
            "the estimate of theta had not settled when warm-up ended. The data may leave open "
            "whether there is confounding: compare the results of other seeds."
        )
    return start + (
        "the chains do not agree yet, and the largest Monte Carlo error of an inclusion "
        f"probability is {found['pip']['mcse'].max():.3f}. Fit again with more draws."
    )

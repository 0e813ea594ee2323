"""A fit in words: one line for its repr, one screen for its summary."""

import textwrap
from typing import TYPE_CHECKING

from bsur._findings.diagnostics import shortfall
from bsur._posterior import Posterior
from bsur._report import tables
from bsur._wording import counted

if TYPE_CHECKING:
    from bsur._results import Fit

_ROWS = 10
_COEFFICIENT_ROWS = 30


class Summary(str):
    """Text that a prompt or a notebook shows as it would print."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


def dimensions(posterior: Posterior) -> str:
    labels = posterior.labels
    sizes = {
        "sample": posterior.study.samples,
        "predictor": len(labels.predictors),
        "response": len(labels.responses),
        "covariate": len(labels.covariates),
        "random effect": len(posterior.study.effects),
        "restriction": len(posterior.study.restrictions),
    }
    return ", ".join(counted(size, noun) for noun, size in sizes.items() if size)


def facts(posterior: Posterior) -> str:
    study = posterior.study
    return f"{dimensions(posterior)}; {counted(study.chains, 'chain')}, seed {study.seed}"


def left_out(posterior: Posterior) -> str:
    return f"{counted(posterior.study.left_out, 'row')} with no response or a weight of 0"


def summarise(fit: "Fit", fdr: float) -> Summary:
    posterior, signals = fit._posterior, tables.signals(fit, fdr=fdr)
    sections = [f"{facts(posterior)}\n{textwrap.fill(shortfall(posterior), 100)}"]
    if posterior.study.left_out:
        sections[0] += f"\nThe fit leaves out {left_out(posterior)}."
    if len(posterior.labels.predictors):
        sections.append(signals.without("members").text(_ROWS))
    else:
        terms = tables.coefficients(fit).rows
        title = f"{counted(len(terms), 'coefficient')} with 95% intervals"
        sections.append(tables.Table(title, terms).text(_COEFFICIENT_ROWS))
    if len((hotspots := tables.hotspots(fit, last="propensity")).rows):
        sections.append(hotspots.text(_ROWS))
    if len(posterior.labels.responses) > 1:
        sections.append(tables.residual_edges(fit).text(_ROWS))
    return Summary("\n\n".join(sections))

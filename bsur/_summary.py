"""A fit in words: one line for its repr, one screen for its summary."""

import textwrap

import pandas as pd

from bsur import _findings as findings
from bsur._diagnostics import shortfall
from bsur._posterior import Posterior
from bsur._wording import counted

_ROWS = 10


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
    }
    return ", ".join(counted(size, noun) for noun, size in sizes.items() if size)


def summarise(posterior: Posterior, fdr: float) -> Summary:
    study = posterior.study
    sections = [
        f"{dimensions(posterior)}; {counted(study.chains, 'chain')}, seed {study.seed}\n"
        + textwrap.fill(shortfall(posterior), 100)
    ]
    if len(study.labels.predictors):
        effects = findings.selected(posterior, fdr)
        sections.append(_section(effects, "effect", f"at a false discovery rate of {fdr:g}"))
    hotspots = findings.hotspots(posterior)
    if len(hotspots := hotspots[hotspots["likely_responses"] > 1]):
        sections.append(_section(hotspots.iloc[:, :4], "predictor", "with several responses"))
    if len(study.labels.responses) > 1:
        edges = findings.edges(posterior, 0.5)
        sections.append(_section(edges, "residual edge", "with a probability above 0.5"))
    return Summary("\n\n".join(sections))


def _section(table: pd.DataFrame, noun: str, condition: str) -> str:
    title = f"{counted(len(table), noun)} {condition}"
    if table.empty:
        return title
    shown = f" (the first {_ROWS})" if len(table) > _ROWS else ""
    three_decimals = dict.fromkeys(("pip", "prob", "fdr", "partial_corr"), "{:.3f}".format)
    body = table.head(_ROWS).to_string(
        index=False, formatters=three_decimals, float_format="{:.3g}".format
    )
    return f"{title}{shown}:\n{body}"

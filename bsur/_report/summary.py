"""A fit in words: one line for its repr, one screen for its summary."""

import textwrap

import pandas as pd

from bsur._findings import graph, selection
from bsur._findings.coefficients import coef_table
from bsur._findings.diagnostics import shortfall
from bsur._posterior import Posterior
from bsur._wording import counted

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


def summarise(posterior: Posterior, signals: pd.DataFrame, fdr: float) -> Summary:
    study = posterior.study
    sections = [
        f"{dimensions(posterior)}; {counted(study.chains, 'chain')}, seed {study.seed}\n"
        + textwrap.fill(shortfall(posterior), 100)
    ]
    if study.left_out:
        rows = counted(study.left_out, "row")
        sections[0] += f"\nThe fit leaves out {rows} with no response or a weight of 0."
    if len(study.labels.predictors):
        weakness = (signals["sd_if_in"] / signals["mean_if_in"]).abs().sort_values(kind="stable")
        leading = signals.loc[weakness.index].drop(columns=["members", "fdr"])
        sections.append(_section(leading, "signal", f"at a false discovery rate of {fdr:g}"))
    else:
        terms = coef_table(posterior, 0.95, ["intercept", "covariate"], 0)
        terms = terms[["term", "response", "mean", "sd", "lower", "upper"]]
        sections.append(_section(terms, "coefficient", "with 95% intervals", _COEFFICIENT_ROWS))
    hotspots = selection.hotspots(posterior)
    if len(hotspots := hotspots[hotspots["likely_responses"] > 1]):
        sections.append(
            _section(
                hotspots.drop(columns="prob_several").iloc[:, :4],
                "predictor",
                "with several responses",
            )
        )
    if len(study.labels.responses) > 1:
        edges = graph.edges(posterior, 0.5)
        sections.append(_section(edges, "residual edge", "with a probability above 0.5"))
    return Summary("\n\n".join(sections))


def _section(table: pd.DataFrame, noun: str, condition: str, rows: int = _ROWS) -> str:
    title = f"{counted(len(table), noun)} {condition}"
    if table.empty:
        return title
    shown = f" (the first {rows})" if len(table) > rows else ""
    three_decimals = dict.fromkeys(("pip", "prob", "purity", "partial_corr"), "{:.3f}".format)
    body = table.head(rows).to_string(
        index=False, formatters=three_decimals, float_format="{:.3g}".format
    )
    return f"{title}{shown}:\n{body}"

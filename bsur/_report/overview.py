"""What was fitted and whether it converged, which opens a report and a notebook's view of a fit."""

from html import escape
from typing import TYPE_CHECKING

from bsur._findings.diagnostics import shortfall
from bsur._posterior import Posterior
from bsur._report import tables
from bsur._report.summary import facts, left_out

if TYPE_CHECKING:
    from bsur._results import Fit

_ROWS = 10


def overview(posterior: Posterior) -> str:
    text = f"{facts(posterior)}."
    if posterior.study.left_out:
        text += f" Left out: {left_out(posterior)}."
    colour = "#15803d" if posterior.converged else "#c2410c"
    box = f"border-left: 5px solid {colour}; background: {colour}18; padding: 0.5em 0.8em"
    return f'<p>{escape(text)}</p><p style="{box}">{escape(shortfall(posterior))}</p>'


def notebook_view(fit: "Fit") -> str:
    labels = fit._posterior.labels
    if len(labels.predictors):
        shown = [tables.signals(fit)]
        if len((hotspots := tables.hotspots(fit)).rows):
            shown.append(hotspots)
    else:
        shown = [tables.coefficients(fit)]
    if len(labels.responses) > 1:
        shown.append(tables.residual_edges(fit))
    body = overview(fit._posterior) + "".join(table.html(_ROWS) for table in shown)
    # The classes keep MathJax from reading names with dollar signs as formulas.
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'

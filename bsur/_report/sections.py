"""The sections of a report: the tables and pictures that a fit can give, with how to read them."""

from base64 import b64encode
from collections.abc import Iterator
from html import escape
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bsur._plots import chains, checks, graphs, heat_maps, profiles
from bsur._plots.figures import Drawing, NothingToPlot, P, png
from bsur._plots.genome import Genome, marker_map
from bsur._plots.networks import against_networks
from bsur._report import tables
from bsur._report.tables import Table

if TYPE_CHECKING:
    from bsur._results import Fit

_ROWS = 1000


def sections(fit: "Fit", markers: pd.DataFrame | None) -> dict[str, str]:
    """HTML by heading. Sections with nothing to show are left out."""
    parts = {
        "Signals": _signals(fit, markers),
        "Residual graph": _graph(fit),
        "Other parameters": _parameters(fit),
        "Convergence": _convergence(fit),
        "Predictive checks": _checks(fit),
    }
    return {heading: body for heading, part in parts.items() if (body := "".join(part))}


def _picture(caption: str, draw: Drawing[P], *args: P.args, **kwargs: P.kwargs) -> str:
    try:
        data = b64encode(png(draw, *args, **kwargs)).decode()
    except NothingToPlot:
        return ""
    image = f'<img alt="{escape(caption.partition(".")[0])}" src="data:image/png;base64,{data}">'
    return f"<figure>{image}<figcaption>{escape(caption)}</figcaption></figure>"


def _signals(fit: "Fit", markers: pd.DataFrame | None) -> Iterator[str]:
    posterior = fit._posterior
    predictors, responses = posterior.labels.predictors, posterior.labels.responses
    if not len(predictors):
        return
    places = None if markers is None else marker_map(markers, predictors)
    cells = posterior, Genome.of(predictors, markers, None), np.arange(len(responses))
    signals = fit.signals(tables.FDR)
    yield (
        "<p>A signal is a set of correlated predictors of which at least one acts on a response, "
        "with the probability <code>prob</code>. Its likeliest member leads it: <code>pip</code> "
        "is that predictor's own inclusion probability, and <code>mean_if_in</code> its "
        "coefficient when it is included.</p>"
    )
    yield tables.signals(fit, places).html(_ROWS)
    yield _picture(
        "Manhattan plot. Correlated predictors share their evidence, so a sure signal may stand "
        "above low dots.",
        profiles.manhattan,
        *cells,
        signals,
    )
    if len(responses) > 1:
        yield tables.hotspots(fit, places).html(_ROWS)
        caption = "Hotspots. Each height is the sum of a predictor's inclusion probabilities."
        yield _picture(caption, profiles.hotspots, *cells)
    yield _picture("Inclusion probabilities.", heat_maps.inclusion, *cells)
    yield _picture("Coefficients, averaged over models.", heat_maps.coefficients, *cells, True)
    if len(signals) and len(responses) > 1:
        caption = "The network of predictors and responses."
        yield _picture(caption, graphs.signal_network, posterior, signals)


def _graph(fit: "Fit") -> Iterator[str]:
    posterior = fit._posterior
    if (count := len(posterior.labels.responses)) == 1:
        return
    edges = tables.residual_edges(fit)
    yield edges.html(_ROWS)
    if len(edges.rows):
        yield _picture(
            "The response graph. An edge joins responses that stay linked given the predictors "
            "and all other responses. Its width grows with their partial correlation.",
            graphs.response_graph,
            posterior,
            np.arange(count),
            tables.EDGE_THRESHOLD,
        )
    if posterior.study.network is not None:
        yield Table("Coefficients of the networks", fit.network_coef.reset_index()).html(_ROWS)
        yield _picture("The graph against each network.", against_networks, posterior)


def _parameters(fit: "Fit") -> Iterator[str]:
    yield tables.coefficients(fit).html(_ROWS)
    if fit._posterior.study.meta is not None:
        theta = fit.theta.rename_axis("term").reset_index()
        yield Table("Coefficients of the meta-covariates", theta).html(_ROWS)
    if len(hyper := fit.hyper.dropna(subset="lower")):
        yield Table("Hyperparameters, with 95% intervals", hyper.reset_index()).html(_ROWS)


def _convergence(fit: "Fit") -> Iterator[str]:
    title = "The quantities furthest from convergence; an excess above 1 is past the limit"
    yield Table(title, fit.diagnostics.worst().reset_index()).html(_ROWS)
    caption = "Traces. Chains that have converged overlap and do not drift."
    yield _picture(caption, chains.traces, fit._posterior, None)
    yield _picture(
        "Chain agreement. On the left, chains that agree lie along the diagonal. On the right, "
        "every error should be below the tolerance.",
        chains.agreement,
        fit._posterior,
    )


def _checks(fit: "Fit") -> Iterator[str]:
    try:
        observed = checks.Observed.of(fit)
    except NothingToPlot:
        return
    yield _picture(
        "Observed and replicated responses. A histogram that leaves the band in many places "
        "suggests transforming that response.",
        checks.predictive,
        fit._posterior,
        observed,
        None,
    )
    caption = "Residuals. Where the model holds they follow the dashed lines."
    yield _picture(caption, checks.residuals, fit._posterior, observed)

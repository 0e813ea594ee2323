"""The plots of a fit. They need matplotlib, which is imported only when one is drawn."""

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, TypeAlias

import pandas as pd

from bsur._arguments import flag, probability
from bsur._arrays import Positions
from bsur._plots import chains, checks, graphs, heat_maps, profiles
from bsur._plots.figures import drawn
from bsur._plots.genome import Genome
from bsur._plots.networks import against_networks
from bsur._plots.style import chosen

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from bsur._results import Fit

Names: TypeAlias = Hashable | Iterable[Hashable] | None
Markers: TypeAlias = pd.DataFrame | None


class Plots:
    """What `Fit.plot` offers. Each method returns a matplotlib figure.

    `markers` is a data frame indexed by predictor, with the columns `chromosome` and `position`.
    `predictors` and `responses` narrow a plot to one name or a list of names.
    """

    def __init__(self, fit: "Fit") -> None:
        self._fit = fit

    def pip(
        self, markers: Markers = None, *, predictors: Names = None, responses: Names = None
    ) -> "Figure":
        """A heat map of the inclusion probabilities."""
        cells = self._genome(markers, predictors), self._responses(responses)
        return drawn(heat_maps.inclusion, self._fit._posterior, *cells)

    def coef(
        self,
        markers: Markers = None,
        *,
        predictors: Names = None,
        responses: Names = None,
        scale: bool = True,
    ) -> "Figure":
        """A heat map of the coefficients, which `scale` divides by their response's residual sd."""
        cells = self._genome(markers, predictors), self._responses(responses)
        return drawn(heat_maps.coefficients, self._fit._posterior, *cells, flag("scale", scale))

    def manhattan(
        self,
        markers: Markers = None,
        *,
        predictors: Names = None,
        responses: Names = None,
        fdr: float = 0.05,
    ) -> "Figure":
        """Each predictor's largest inclusion probability, and the signals at this `fdr`."""
        cells = self._genome(markers, predictors), self._responses(responses)
        return drawn(profiles.manhattan, self._fit._posterior, *cells, self._fit.signals(fdr))

    def hotspots(
        self, markers: Markers = None, *, predictors: Names = None, responses: Names = None
    ) -> "Figure":
        """The expected number of responses that each predictor acts on."""
        cells = self._genome(markers, predictors), self._responses(responses)
        return drawn(profiles.hotspots, self._fit._posterior, *cells)

    def graph(self, threshold: float = 0.5, *, responses: Names = None) -> "Figure":
        """The residual graph of the edges with a probability above `threshold`."""
        shown = self._responses(responses), probability("threshold", threshold)
        return drawn(graphs.response_graph, self._fit._posterior, *shown)

    def effects(
        self, fdr: float = 0.05, *, predictors: Names = None, responses: Names = None
    ) -> "Figure":
        """The network of the signals at this `fdr`, from lead predictors to responses."""
        posterior, signals = self._fit._posterior, self._fit.signals(fdr)
        wanted = signals["predictor"].isin(self._genome(None, predictors).names)
        wanted &= signals["response"].isin(posterior.labels.responses[self._responses(responses)])
        return drawn(graphs.signal_network, posterior, signals[wanted])

    def traces(self, quantities: Names = None) -> "Figure":
        """Each chain's draws of rows of `diagnostics.traces`; by default the most telling six."""
        return drawn(chains.traces, self._fit._posterior, quantities)

    def agreement(self) -> "Figure":
        """Inclusion and edge probabilities chain by chain, and their Monte Carlo errors."""
        return drawn(chains.agreement, self._fit._posterior)

    def predictive(self, *, responses: Names = None) -> "Figure":
        """Histograms of responses beside replicated ones; by default the eight least normal."""
        shown = None if responses is None else self._responses(responses)
        return drawn(checks.predictive, self._fit._posterior, checks.Observed.of(self._fit), shown)

    def residuals(self) -> "Figure":
        """The tails, variance and correlations of all responses' residuals against the model's."""
        return drawn(checks.residuals, self._fit._posterior, checks.Observed.of(self._fit))

    def networks(self) -> "Figure":
        """Partial correlations and edge probabilities against each network, with their fits."""
        return drawn(against_networks, self._fit._posterior)

    def __repr__(self) -> str:
        methods = ", ".join(f"{name}()" for name in vars(Plots) if not name.startswith("_"))
        return f"<plots of a fit: {methods}>"

    def _genome(self, markers: Markers, predictors: Names) -> Genome:
        return Genome.of(self._fit._posterior.labels.predictors, markers, predictors)

    def _responses(self, responses: Names) -> Positions:
        return chosen(responses, self._fit._posterior.labels.responses, "responses", "response")

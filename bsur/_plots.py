"""The plots of a fit. They need matplotlib, which is imported only when one is drawn."""

from typing import TYPE_CHECKING

from bsur._network_plot import plot_networks
from bsur._posterior import Posterior

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Plots:
    """What `Fit.plot` offers. Each method returns a matplotlib figure."""

    def __init__(self, posterior: Posterior) -> None:
        self._posterior = posterior

    def networks(self) -> "Figure":
        """Partial correlations and edge probabilities against each network, with their fits."""
        return plot_networks(self._posterior)

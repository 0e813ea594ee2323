"""The evidence on convergence, as tables and as the text of a warning."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bsur._arguments import integer
from bsur._arrays import Doubles
from bsur._posterior import Estimate, Posterior
from bsur._tables.labels import indexed
from bsur._wording import counted, warn

EXTEND_ADVICE = "Call .extend() on the fit to run it further; "
_COLUMNS = ["mean", "mcse", "rhat", "ess"]
_RHAT_LIMIT = 1.1  # The core's; here it only ranks and explains.
_STOPS = {
    "tolerance": "it reached the tolerance",
    "draws": "it made the draws that were asked for",
    "budget": "it used up the default budget of work",
    "time": "max_time ran out",
    "cancelled": "it was interrupted",
}


class ConvergenceWarning(UserWarning):
    """A fit stopped before its chains agreed, or was interrupted."""


class Diagnostics:
    """The mean, Monte Carlo error, split R-hat and effective size of every monitored quantity."""

    def __init__(self, posterior: Posterior) -> None:
        self._posterior = posterior
        self._labels = posterior.labels

    @cached_property
    def pip(self) -> pd.DataFrame:
        """A row per predictor and response."""
        axes = [self._labels.predictors, self._labels.responses]
        index = pd.MultiIndex.from_product(axes, names=["predictor", "response"])
        return _entries(self._posterior.pip, ...).set_axis(index)

    @cached_property
    def edge_prob(self) -> pd.DataFrame:
        """A row per pair of responses."""
        responses = self._labels.responses
        pairs = np.triu_indices(len(responses), 1)
        ends = [responses[end] for end in pairs]
        index = pd.MultiIndex.from_arrays(ends, names=["response1", "response2"])
        return _entries(self._posterior.edge_prob, pairs).set_axis(index)

    @cached_property
    def traces(self) -> pd.DataFrame:
        """A row per hyperparameter or other scalar summary of the state."""
        traces = self._posterior.traces
        values = [[getattr(trace, column) for column in _COLUMNS] for trace in traces]
        index = pd.Index([trace.label(self._labels) for trace in traces], name="quantity")
        return pd.DataFrame(values, index, _COLUMNS, dtype=float)

    def worst(self, count: int = 10) -> pd.DataFrame:
        """The quantities of all kinds that are furthest from convergence, worst first.

        `excess` is above 1 where the Monte Carlo error or R-hat is past its limit.
        """
        count = max(0, integer("count", count))
        posterior, labels = self._posterior, self._labels
        tables = [self.traces.assign(excess=_excess(self.traces["rhat"].to_numpy(), 0.0))]
        for name, estimate, row_labels in (
            ("pip", posterior.pip, labels.predictors),
            ("edge_prob", posterior.edge_prob, labels.responses),
        ):
            excess = _excess(estimate.rhat, estimate.mcse / posterior.tolerance)
            if name == "edge_prob":
                excess[np.tril_indices_from(excess)] = -np.inf
            cells = np.unravel_index(_largest(excess.ravel(), count), excess.shape)
            names = zip(row_labels[cells[0]], labels.responses[cells[1]], strict=True)
            table = _entries(estimate, cells).assign(excess=excess[cells])
            tables.append(table.set_axis([indexed(name, *pair) for pair in names]))
        ranked = pd.concat(tables).sort_values("excess", ascending=False, kind="stable")
        return ranked.head(count).rename_axis("quantity")

    def __repr__(self) -> str:
        return f"{verdict(self._posterior)}\n{self.worst(5).to_string(float_format='%.3f')}"


def verdict(posterior: Posterior) -> str:
    """One sentence on whether the fit converged and why it stopped."""
    state = "converged" if posterior.converged else "has not converged"
    when = (
        f"after {counted(posterior.iterations, 'iteration')} per chain"
        if posterior.warmed_up
        else "during warm-up, whose draws stand in,"
    )
    return f"The fit {state}: it stopped {when} because {_STOPS[posterior.stop]}."


def shortfall(posterior: Posterior) -> str:
    """The verdict, and what keeps the fit from having converged."""
    if posterior.converged or not posterior.warmed_up:
        return verdict(posterior)
    if (started := len(np.unique(posterior.draws.chain))) < posterior.study.chains:
        return f"{verdict(posterior)} Only {started} of {posterior.study.chains} chains made draws."
    if moving := [name for name, found in posterior.estimated.items() if not found["settled"]]:
        return (
            f"{verdict(posterior)} Warm-up ended before the estimate of {', '.join(moving)} "
            "settled; a new fit with a larger `tune` would improve it."
        )
    diagnostics = Diagnostics(posterior)
    worst = diagnostics.worst(3)
    faults = [
        f"{name} (error {row['mcse']:.2g}, R-hat {row['rhat']:.2f})"
        for name, row in worst[worst["excess"] > 1].iterrows()
    ]
    if faults:
        return (
            f"{verdict(posterior)} The chains disagree most on {', '.join(faults)}. The limits are "
            f"{posterior.tolerance:g} for a probability's error and {_RHAT_LIMIT} for R-hat."
        )
    sizes = diagnostics.traces["ess"].dropna()
    if sizes.empty:
        return f"{verdict(posterior)} There are too few draws to compare the chains."
    return f"{verdict(posterior)} {sizes.idxmin()} has only {sizes.min():.0f} effective draws."


def warn_if_short(posterior: Posterior) -> None:
    if not posterior.converged or posterior.stop == "cancelled":
        advice = f"{EXTEND_ADVICE}.diagnostics.worst() has details."
        warn(f"{shortfall(posterior)} {advice}", ConvergenceWarning)


def _entries(estimate: Estimate, cells: Any) -> pd.DataFrame:
    return pd.DataFrame({name: getattr(estimate, name)[cells].ravel() for name in _COLUMNS})


def _excess(rhat: Doubles, relative_error: Doubles | float) -> Doubles:
    """How many times its limit the worse of the two measures is; 0 where neither is known."""
    return np.fmax(np.fmax((rhat - 1) / (_RHAT_LIMIT - 1), relative_error), 0.0)


def _largest(values: Doubles, count: int) -> np.ndarray:
    """The positions of the largest values, leaving out those of minus infinity."""
    top = np.argpartition(-values, count)[:count] if count < values.size else np.arange(values.size)
    return np.sort(top[values[top] > -np.inf])

"""Pointwise log likelihoods, and the estimates of predictive accuracy that follow from them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from bsur._arguments import wrong_type
from bsur._arrays import Doubles, Positions
from bsur._data.samples import Samples
from bsur._posterior import Posterior
from bsur._prediction.pareto import reliable_shape, smoothed
from bsur._prediction.predictive import Predictive
from bsur._wording import counted, shown, some, warn

_WAIC_PENALTY_LIMIT = 0.4  # Vehtari, Gelman and Gabry (2017).


@dataclass(frozen=True, repr=False)
class Score:
    """An estimate of the log density of new samples; higher is better."""

    method: Literal["loo", "waic"]
    pointwise: pd.DataFrame
    """By sample: `elpd`, `parameters`, `reliable`, and for leave-one-out `pareto_k`."""

    @property
    def elpd(self) -> float:
        """The expected log pointwise predictive density, summed over samples."""
        return float(self.pointwise["elpd"].sum())

    @property
    def se(self) -> float:
        """The standard error of `elpd`, from the spread between samples."""
        return _error_of_sum(self.pointwise["elpd"].to_numpy())

    @property
    def parameters(self) -> float:
        """The effective number of parameters."""
        return float(self.pointwise["parameters"].sum())

    @property
    def unreliable(self) -> int:
        """The number of samples with so much influence that their estimate is in doubt."""
        return int((~self.pointwise["reliable"]).sum())

    def __repr__(self) -> str:
        return (
            f"<bsur.Score: {self.method} elpd {self.elpd:.1f}, se {self.se:.1f}, "
            f"{self.parameters:.1f} parameters; {self.unreliable:,} of "
            f"{counted(len(self.pointwise), 'sample')} unreliable>"
        )


def compare(scores: Mapping[object, Score]) -> pd.DataFrame:
    """Ranks models of the same responses and samples by their `loo()` or `waic()`, best first.

    `difference` is from the best, and `difference_se` is its standard error, paired by sample.
    """
    if not isinstance(scores, Mapping) or not all(isinstance(s, Score) for s in scores.values()):
        raise wrong_type("scores", "a dict from name to the result of loo() or waic()", scores)
    if not scores:
        raise ValueError("scores is empty")
    ranked = sorted(scores.items(), key=lambda item: -item[1].elpd)
    first, best = ranked[0]
    rows = []
    for name, score in ranked:
        ours, theirs = score.pointwise, best.pointwise
        if not ours.index.equals(theirs.index) and ours.index.is_unique:
            ours = ours.reindex(theirs.index) if len(ours) == len(theirs) else ours
        if score.method != best.method:
            raise ValueError(f"{shown(name)} and {shown(first)} were scored by different methods")
        if not ours["responses"].equals(theirs["responses"]):
            raise ValueError(
                f"{shown(name)} and {shown(first)} were fitted to different samples or responses"
            )
        gaps = ours["elpd"].to_numpy() - theirs["elpd"].to_numpy()
        figures = score.elpd, score.se, score.parameters, score.unreliable
        rows.append([*figures, gaps.sum(), _error_of_sum(gaps)])
    columns = ["elpd", "se", "parameters", "unreliable", "difference", "difference_se"]
    return pd.DataFrame(rows, pd.Index([name for name, _ in ranked], name="model"), columns)


def log_likelihood(
    posterior: Posterior, samples: Samples, rows: Positions, draws: int | None
) -> pd.DataFrame:
    kept = posterior.draws.spaced(draws)
    values = log_densities(posterior, samples, rows, kept)
    return pd.DataFrame(values, samples.index[rows], pd.Index(kept, name="draw"), copy=False)


def log_densities(
    posterior: Posterior, samples: Samples, rows: Positions, kept: Positions
) -> Doubles:
    """Rows by the draws at the positions `kept`."""
    values = np.empty((len(rows), len(kept)))
    for batch, part in _log_densities(posterior, samples, rows, kept):
        values[batch] = part
    return values


def score(
    posterior: Posterior, samples: Samples, method: Literal["loo", "waic"], draws: int | None
) -> Score:
    rows, kept = samples.used, posterior.draws.spaced(draws)
    within, elpd, shape, observed = np.empty((4, len(rows)))
    for batch, part in _log_densities(posterior, samples, rows, kept):
        observed[batch] = np.sum(~np.isnan(samples.y.take(rows[batch])), axis=1)
        within[batch] = _log_sum_exp(part) - np.log(len(kept))
        if method == "loo":
            weights, shape[batch] = smoothed(-part)
            elpd[batch] = _log_sum_exp(part + weights) - _log_sum_exp(weights)
        else:
            elpd[batch] = within[batch] - part.var(axis=1, ddof=min(1, len(kept) - 1))
    table = pd.DataFrame(
        {"responses": observed.astype(int), "elpd": elpd, "parameters": within - elpd},
        samples.index[rows],
    )
    if method == "loo":
        table = table.assign(pareto_k=shape, reliable=shape <= reliable_shape(len(kept)))
    else:
        table = table.assign(reliable=within - elpd <= _WAIC_PENALTY_LIMIT)
    result = Score(method, table)
    if result.unreliable:
        remedy = "hold samples out and use log_likelihood()" if method == "loo" else "use loo()"
        warn(
            f"{method}() is unreliable for {result.unreliable:,} of {len(rows):,} samples, which "
            f"have too much influence: {some(table.index[~table['reliable']].tolist())}. If they "
            f"could decide a comparison, {remedy}."
        )
    return result


def _log_densities(
    posterior: Posterior, samples: Samples, rows: Positions, kept: Positions
) -> Iterator[tuple[Positions, Doubles]]:
    """Positions among the rows, and the log densities of those rows by draws."""
    predictive = Predictive(posterior, samples, kept)
    for batch in predictive.batches(rows, len(kept)):
        yield batch, np.ascontiguousarray(predictive.log_density(rows[batch]).T)


def _log_sum_exp(values: Doubles) -> Doubles:
    """Of each row, in a third of the time that SciPy's takes."""
    top = values.max(axis=1)
    shifted = values - top[:, None]
    return np.asarray(top + np.log(np.exp(shifted, out=shifted).sum(axis=1)))


def _error_of_sum(values: Doubles) -> float:
    return float(np.sqrt(len(values)) * values.std(ddof=1))

"""The result of a fit: labelled tables in the data's units, each built when first asked for."""

import warnings
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from bsur import _findings as findings
from bsur._arguments import probability
from bsur._diagnostics import ConvergenceWarning, Diagnostics, shortfall
from bsur._native import core
from bsur._posterior import Doubles, Posterior, Study
from bsur._prediction import predict_mean
from bsur._running import RunOptions, run
from bsur._summary import dimensions, summarise
from bsur._tables import TableLike

if TYPE_CHECKING:
    import networkx as nx


class Fit:
    """The posterior that `bsur.fit` returns. A pickled or copied fit does all but `extend`."""

    def __init__(self, study: Study, sampler: "core.Sampler", options: RunOptions) -> None:
        self._sampler: core.Sampler | None = sampler
        self._options = options
        self._posterior = Posterior.from_core(study, run(sampler, options))
        self._warn_if_short(stacklevel=4)

    @cached_property
    def pip(self) -> pd.DataFrame:
        """Posterior inclusion probabilities, predictors by responses."""
        return self._by_response(self._posterior.pip.mean, self._posterior.labels.predictors)

    @cached_property
    def coef(self) -> pd.DataFrame:
        """Posterior means of the coefficients, averaged over models."""
        return self._by_response(self._posterior.coef, self._posterior.labels.predictors)

    @cached_property
    def coef_sd(self) -> pd.DataFrame:
        """Posterior standard deviations of the coefficients, over all models."""
        return self._by_response(self._posterior.coef_sd, self._posterior.labels.predictors)

    @cached_property
    def intercept(self) -> pd.Series:
        """The posterior mean of each response's intercept."""
        responses = self._posterior.labels.responses
        return pd.Series(self._posterior.fixed[0], responses, name="intercept", copy=True)

    @cached_property
    def covariate_coef(self) -> pd.DataFrame:
        """Posterior means, covariates by responses."""
        return self._by_response(self._posterior.fixed[1:], self._posterior.labels.covariates)

    @cached_property
    def edge_prob(self) -> pd.DataFrame:
        """The probability of each edge of the residual graph; the diagonal is 0."""
        return self._by_response(self._posterior.edge_prob.mean, self._posterior.labels.responses)

    @cached_property
    def covariance(self) -> pd.DataFrame:
        """The posterior mean of the residual covariance."""
        return self._by_response(self._posterior.covariance, self._posterior.labels.responses)

    @cached_property
    def partial_corr(self) -> pd.DataFrame:
        """The posterior mean of each residual correlation given all other responses."""
        return self._by_response(self._posterior.partial_corr, self._posterior.labels.responses)

    @cached_property
    def hyper(self) -> pd.DataFrame:
        """The mean, sd and 95% interval of the hyperparameters, on the priors' scale.

        The parameters per predictor, `pi` or `omega`, have no interval.
        """
        return findings.hyperparameters(self._posterior)

    @cached_property
    def diagnostics(self) -> Diagnostics:
        """The Monte Carlo errors, R-hats and effective sizes behind `converged`."""
        return Diagnostics(self._posterior)

    @property
    def converged(self) -> bool:
        """Whether the chains agree and every probability's error is within `tolerance`."""
        return self._posterior.converged

    @property
    def stop(self) -> str:
        """What ended the last run: "tolerance", "draws", "budget", "time" or "cancelled"."""
        return self._posterior.stop

    @property
    def tolerance(self) -> float:
        """The largest Monte Carlo error of a probability that `converged` allows."""
        return self._posterior.tolerance

    @property
    def iterations(self) -> int:
        """The iterations per chain behind the estimates."""
        return self._posterior.iterations

    @property
    def tune(self) -> int:
        """The warm-up iterations per chain."""
        return self._posterior.tune

    @property
    def seed(self) -> int:
        """The seed that reproduces the fit."""
        return self._posterior.study.seed

    def selected(self, fdr: float = 0.05) -> pd.DataFrame:
        """The most effects whose expected share of false ones is at most `fdr`, surest first.

        Ties are kept together, and no effect with an inclusion probability below 0.5 is listed.
        """
        return findings.selected(self._posterior, probability("fdr", fdr))

    def hotspots(self) -> pd.DataFrame:
        """The predictors, ranked by the expected number of responses that they act on."""
        return findings.hotspots(self._posterior)

    def graph(self, threshold: float = 0.5) -> "nx.Graph":
        """The residual graph of the edges with a probability above `threshold`.

        Edges have the attributes `prob` and `partial_corr`.
        """
        return findings.graph(self._posterior, probability("threshold", threshold))

    def predict(self, X: TableLike | None, covariates: TableLike | None = None) -> pd.DataFrame:
        """The posterior mean of the responses. Columns of data frames are matched by name."""
        return predict_mean(self._posterior, X, covariates)

    def summary(self, fdr: float = 0.05) -> str:
        """The verdict on convergence and the leading effects, hotspots and edges."""
        return summarise(self._posterior, probability("fdr", fdr))

    def extend(
        self,
        draws: int | None = None,
        *,
        tolerance: float | None = None,
        max_time: float | None = None,
        cores: int | None = None,
        progress: bool | None = None,
    ) -> Self:
        """Runs the chains further, updates this fit in place to cover all draws, and returns it.

        `draws` more are made per chain; None runs to the tolerance. `tolerance`, `cores` and
        `progress` default to those of the last run. The data are read again in place, so they
        must not have been changed. Tables taken from the fit earlier keep their values.
        """
        if self._sampler is None:
            raise RuntimeError(
                "a pickled or copied fit cannot be extended, as it holds neither the data nor "
                "the chains: extend the original, or fit again"
            )
        options = RunOptions.checked(
            draws,
            self.tolerance if tolerance is None else tolerance,
            max_time,
            self._options.cores if cores is None else cores,
            self._options.progress if progress is None else progress,
        )
        self._posterior = Posterior.from_core(self._posterior.study, run(self._sampler, options))
        self._options = options
        self.__dict__ = self._uncached_state()
        self._warn_if_short(stacklevel=3)
        return self

    def __getstate__(self) -> dict[str, Any]:
        return self._uncached_state() | {"_sampler": None}

    def __repr__(self) -> str:
        state = "converged" if self.converged else "not converged"
        return f"<bsur.Fit: {dimensions(self._posterior)}; {state}>"

    def _uncached_state(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self).items()
            if not isinstance(getattr(Fit, name, None), cached_property)
        }

    def _by_response(self, values: Doubles, index: pd.Index) -> pd.DataFrame:
        return pd.DataFrame(values, index, self._posterior.labels.responses, copy=True)

    def _warn_if_short(self, stacklevel: int) -> None:
        if not self.converged or self.stop == "cancelled":
            advice = (
                "Call .extend() on the fit to run it further; .diagnostics.worst() has details."
            )
            warnings.warn(f"{shortfall(self._posterior)} {advice}", ConvergenceWarning, stacklevel)

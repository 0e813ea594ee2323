"""The result of a fit: labelled tables in the data's units, each built when first asked for."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, overload

import numpy as np
import pandas as pd

from bsur._arguments import flag, integer, optional, probability, share
from bsur._arrays import Doubles
from bsur._arviz import Wanted, to_arviz
from bsur._atomic import PathLike
from bsur._data.samples import Coding, Inputs, Samples, new_samples
from bsur._findings import coefficients, contrasts, graph, selection, signals
from bsur._findings.diagnostics import Diagnostics, warn_if_short
from bsur._findings.hyperparameters import hyperparameters
from bsur._findings.loci import Locus, find_loci
from bsur._findings.networks import network_table
from bsur._findings.theta import prior_probabilities, theta_table
from bsur._model.restrictions import parse_restrictions
from bsur._native import core
from bsur._plots import Plots
from bsur._posterior import Posterior
from bsur._prediction import explained, intervals, scores
from bsur._prediction.intervals import Prediction
from bsur._prediction.means import posterior_mean, random_effects
from bsur._prediction.scores import Score
from bsur._report.overview import notebook_view
from bsur._report.page import require_page_name, write_report
from bsur._report.summary import dimensions, summarise
from bsur._running.run import RunOptions, run
from bsur._saving import archive
from bsur._saving.data import is_trusted
from bsur._saving.state import State, describe, load_state, restore
from bsur._tables.conversion import Covariates, TableLike

if TYPE_CHECKING:
    import networkx as nx


class Fit:
    """The posterior that `bsur.fit` returns.

    It reads the data in place when asked for what depends on them, so they must not be changed.
    A loaded, pickled or copied fit holds neither X nor the chains.
    """

    def __init__(
        self,
        posterior: Posterior,
        samples: Samples,
        coding: Coding,
        sampler: "core.Sampler",
        options: RunOptions,
    ) -> None:
        self._sampler: core.Sampler | None = sampler
        self._samples = samples
        self._coding = coding
        self._options = options
        self._loci: dict[float | None, list[Locus]] = {}  # By purity.
        self._markers: pd.DataFrame | None = None  # The command line's map and alleles.
        self._posterior = posterior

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
        """Posterior means, covariates by responses; 0 where a term is not in an equation."""
        return self._by_response(self._posterior.fixed[1:], self._posterior.labels.covariates)

    @cached_property
    def random_effects(self) -> dict[str, pd.DataFrame]:
        """Posterior means by effect: levels, or for "kinship" samples, by responses."""
        return random_effects(self._posterior, self._coding)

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
    def network_coef(self) -> pd.DataFrame:
        """The coefficients of a `Network` prior, per sd of each network, with 95% intervals."""
        return network_table(self._posterior)

    @property
    def plot(self) -> Plots:
        """Plots, such as `fit.plot.manhattan()`."""
        return Plots(self)

    @cached_property
    def hyper(self) -> pd.DataFrame:
        """The mean, sd and 95% interval of the hyperparameters, on the priors' scale.

        The parameters per predictor, `pi` or `omega`, have no interval. The variances of random
        effects are in the data's units.
        """
        return hyperparameters(self._posterior)

    @cached_property
    def theta(self) -> pd.DataFrame:
        """The coefficients of `MetaCovariates`, intercept first, and the priors that they imply."""
        return theta_table(self._posterior)

    @cached_property
    def prior_pip(self) -> pd.DataFrame:
        """The prior inclusion probabilities that `theta` implies, predictors by responses."""
        probabilities = prior_probabilities(self._posterior)
        return self._by_response(probabilities, self._posterior.labels.predictors)

    @cached_property
    def fitted(self) -> pd.DataFrame:
        """The posterior mean of each sample's responses, random effects included."""
        return self._by_response(self._mean, self._rows("fitted").index)

    @cached_property
    def residuals(self) -> pd.DataFrame:
        """The responses less `fitted`; NaN where a response is missing."""
        samples = self._rows("residuals")
        y = samples.y.take(np.arange(len(samples.index)))
        return self._by_response(y - self._mean, samples.index)

    @cached_property
    def r_squared(self) -> pd.Series:
        """The share of each response's weighted variation about its mean that `fitted` explains."""
        shares = explained.r_squared(self._samples, self._mean)
        return pd.Series(shares, self._posterior.labels.responses, name="r_squared")

    @cached_property
    def system_r_squared(self) -> float:
        """McElroy's R², which weighs the equations by the inverse residual covariance."""
        return explained.system_r_squared(self._posterior, self._samples, self._mean)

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

    def coef_table(
        self, level: float = 0.95, *, kind: str | Sequence[str] | None = None, min_pip: float = 0
    ) -> pd.DataFrame:
        """Every term with its sd, credible interval and local false sign rate.

        `kind` chooses among "intercept", "covariate", "predictor", "covariance" and
        "partial_corr". Predictors with an inclusion probability below `min_pip` are left out.
        """
        wanted = share("level", level), coefficients.kinds_of(kind), probability("min_pip", min_pip)
        return coefficients.coef_table(self._posterior, *wanted)

    def signals(self, fdr: float = 0.05, *, purity: float | None = None) -> pd.DataFrame:
        """The most sets of correlated predictors with an expected share of false ones up to `fdr`.

        A set is false if none of its members acts on its response. `purity` is as for
        `credible_sets`.
        """
        fdr = probability("fdr", fdr)
        return signals.signals(self._posterior, self._loci_at(purity), fdr)

    def credible_sets(self, coverage: float = 0.95, *, purity: float | None = None) -> pd.DataFrame:
        """Small sets of predictors that hold an effect with a probability of at least `coverage`.

        Any two members have an absolute correlation of at least `purity`. None asks for 0.5,
        but joins up to three such sets that are rival explanations of one sure effect.
        """
        coverage = share("coverage", coverage)
        return signals.credible_sets(self._posterior, self._loci_at(purity), coverage)

    def test(self, restrictions: str | Sequence[str], level: float = 0.95) -> pd.DataFrame:
        """The posterior of each left side less its right side, with its tail probability."""
        parsed = parse_restrictions(restrictions, self._posterior.labels)
        return contrasts.contrast_table(self._posterior, parsed, share("level", level))

    def selected(self, fdr: float = 0.05) -> pd.DataFrame:
        """The most effects whose expected share of false ones is at most `fdr`, surest first.

        Ties are kept together, and no effect with an inclusion probability below 0.5 is listed.
        """
        return selection.selected(self._posterior, probability("fdr", fdr))

    def hotspots(self) -> pd.DataFrame:
        """The predictors, ranked by the expected number of responses that they act on."""
        return selection.hotspots(self._posterior)

    def graph(self, threshold: float = 0.5) -> "nx.Graph":
        """The residual graph of the edges with a probability above `threshold`.

        Edges have the attributes `prob` and `partial_corr`.
        """
        return graph.graph(self._posterior, probability("threshold", threshold))

    @overload
    def predict(
        self,
        X: TableLike | None,
        covariates: Covariates | None = None,
        *,
        interval: None = None,
        given: TableLike | None = None,
        weights: TableLike | None = None,
        groups: TableLike | None = None,
        kinship: TableLike | None = None,
    ) -> pd.DataFrame: ...

    @overload
    def predict(
        self,
        X: TableLike | None,
        covariates: Covariates | None = None,
        *,
        interval: float,
        given: TableLike | None = None,
        weights: TableLike | None = None,
        groups: TableLike | None = None,
        kinship: TableLike | None = None,
    ) -> Prediction: ...

    def predict(
        self,
        X: TableLike | None,
        covariates: Covariates | None = None,
        *,
        interval: float | None = None,
        given: TableLike | None = None,
        weights: TableLike | None = None,
        groups: TableLike | None = None,
        kinship: TableLike | None = None,
    ) -> pd.DataFrame | Prediction:
        """The mean of new samples' responses. Columns of data frames are matched by name.

        Args:
            X, covariates, weights: As for `bsur.fit`.
            interval: A level such as 0.9 gives a `Prediction`, with sds and intervals.
            given: Responses that are known, with NaN or no column for the others.
            groups: A sample without a level that the fit knows has a new random effect.
            kinship: A table that covers the new and the fitted samples. Without it they are
                unrelated, unless the fit's kinship came from the markers.
        """
        level = optional(share, "interval", interval)
        inputs = Inputs(X, given, covariates, weights, groups, kinship)
        samples = new_samples(inputs, self._coding, "given")
        if level is None and given is None:
            return self._by_response(posterior_mean(self._posterior, samples), samples.index)
        prediction = intervals.predict(self._posterior, samples, level)
        return prediction.mean if level is None else prediction

    def impute(self, interval: float = 0.95) -> Prediction:
        """The responses with their gaps filled in, and the sd and interval of each."""
        level = share("interval", interval)
        return intervals.predict(self._posterior, self._rows("impute()"), level)

    def log_likelihood(
        self,
        X: TableLike | None = None,
        Y: TableLike | None = None,
        covariates: Covariates | None = None,
        *,
        weights: TableLike | None = None,
        groups: TableLike | None = None,
        kinship: TableLike | None = None,
        draws: int | None = None,
    ) -> pd.DataFrame:
        """The log density of each sample's observed responses, samples by draws.

        The samples are the fitted ones, unless others are given as to `predict`. `draws` thins
        the kept draws to at most so many.
        """
        inputs = Inputs(X, Y, covariates, weights, groups, kinship)
        if all(argument is None for argument in inputs):
            samples = self._rows("log_likelihood()")
            rows = samples.used
        elif Y is None:
            raise ValueError("Y is needed for the log likelihood of new samples")
        else:
            samples = new_samples(inputs, self._coding, "Y")
            rows = np.arange(len(samples.index))
        return scores.log_likelihood(self._posterior, samples, rows, _draw_count(draws))

    def loo(self, draws: int | None = None) -> Score:
        """Leave-one-sample-out cross-validation, by Pareto-smoothed importance sampling."""
        return scores.score(self._posterior, self._rows("loo()"), "loo", _draw_count(draws))

    def waic(self, draws: int | None = None) -> Score:
        """The widely applicable information criterion, on the scale of `loo`."""
        return scores.score(self._posterior, self._rows("waic()"), "waic", _draw_count(draws))

    def summary(self, fdr: float = 0.05) -> str:
        """The verdict on convergence and the leading signals, hotspots and edges."""
        return summarise(self, fdr)

    def report(self, path: PathLike, markers: pd.DataFrame | None = None) -> None:
        """Writes one self-contained HTML page with the verdict, the tables and the plots.

        `markers` is a map: indexed by predictor, with the columns `chromosome` and `position`.
        """
        require_page_name(path)
        write_report(self, path, markers)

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
                "a loaded, pickled or copied fit cannot be extended, as it does not hold the "
                "chains: extend the original, or fit again"
            )
        options = RunOptions.checked(
            draws,
            self.tolerance if tolerance is None else tolerance,
            max_time,
            self._options.cores if cores is None else cores,
            self._options.progress if progress is None else progress,
        )
        self._posterior = Posterior.from_core(self._posterior.study, run(self._sampler, options))
        self._options, self._loci = options, {}
        self.__dict__ = self._uncached_state()
        warn_if_short(self._posterior)
        return self

    def to_arviz(
        self,
        *,
        min_pip: float | None = None,
        draws: int | None = None,
        covariance: bool | None = None,
        random_effects: bool | None = None,
        log_likelihood: bool | None = None,
    ) -> Any:
        """The kept draws for ArviZ: an `InferenceData` for 0.23, and a `DataTree` for 1.x.

        Args:
            min_pip: Gives the coefficients with at least this inclusion probability. None gives
                those at 0.5 or more, or the surest of them that fit in 128 MiB.
            draws: Thins each chain to at most so many.
            covariance, random_effects, log_likelihood: Whether to give these. None gives each
                if it is small and quick.
        """
        wanted = Wanted(
            optional(probability, "min_pip", min_pip),
            _draw_count(draws),
            optional(flag, "covariance", covariance),
            optional(flag, "random_effects", random_effects),
            optional(flag, "log_likelihood", log_likelihood),
        )
        samples = self._rows("log_likelihood") if log_likelihood else self._samples
        return to_arviz(self._posterior, self._coding, samples, wanted)

    def save(self, path: PathLike) -> None:
        """Writes the fit to one file, which `bsur.load` opens in this and every later release.

        The file holds each sample's responses and covariates, but not X. It appears whole or not
        at all, and replaces only an earlier saved fit or an empty file.
        """
        archive.write(path, self._record())

    def __getstate__(self) -> tuple[archive.Record, bool]:
        return self._record(), is_trusted(self._coding)

    def _record(self) -> archive.Record:
        self._loci_at(None)  # They need X, which the copy will not have.
        kept = self._posterior, self._coding, self._samples, self._mean, self._loci, self._markers
        return describe(State(*kept))

    def __setstate__(self, pickled: tuple[archive.Record, bool]) -> None:
        self._adopt(restore(*pickled))

    def _adopt(self, state: State) -> None:
        self._sampler = None
        self._posterior, self._coding, self._samples, self._mean, self._loci, self._markers = state

    def __repr__(self) -> str:
        state = "converged" if self.converged else "not converged"
        return f"<bsur.Fit: {dimensions(self._posterior)}; {state}>"

    def _repr_html_(self) -> str:
        return notebook_view(self)

    @cached_property
    def _mean(self) -> Doubles:
        return posterior_mean(self._posterior, self._samples)

    def _loci_at(self, purity: float | None) -> list[Locus]:
        purity = optional(probability, "purity", purity)
        if purity not in self._loci:
            samples = self._samples
            self._loci[purity] = find_loci(self._posterior, samples.x.subset(samples.used), purity)
        return self._loci[purity]

    def _rows(self, purpose: str) -> Samples:
        if self._posterior.study.from_summary:
            raise RuntimeError(f"{purpose} needs the samples, not only their summary statistics")
        return self._samples

    def _uncached_state(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self).items()
            if not isinstance(getattr(Fit, name, None), cached_property)
        }

    def _by_response(self, values: Doubles, index: pd.Index) -> pd.DataFrame:
        return pd.DataFrame(values, index, self._posterior.labels.responses, copy=True)


def load(path: PathLike, *, X: TableLike | None = None, trusted: bool = False) -> Fit:
    """Opens a file that `Fit.save` wrote. Loading runs no code from it.

    Args:
        path: The file, or the folder that `bsur fit` wrote.
        X: The fitted predictors, which the file lacks. Only `loo`, `waic`, `log_likelihood`,
            `impute`, sets at a new `purity` and the marker kinship of new samples need them.
        trusted: Let `predict` evaluate a saved formula that is more than arithmetic and the
            usual transforms. Such a formula can run any code.

    Raises:
        ValueError: The file is damaged, is no saved fit, or needs a newer bsur.
    """
    fit = Fit.__new__(Fit)
    fit._adopt(load_state(path, X, flag("trusted", trusted)))
    return fit


def _draw_count(draws: object) -> int | None:
    count = optional(integer, "draws", draws)
    if count is not None and count < 1:
        raise ValueError(f"draws must be at least 1, not {count}")
    return count

"""A regressor and a feature selector for scikit-learn."""

import copy
from functools import partial
from itertools import combinations
from typing import Any, Literal, Self, overload

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bsur._arguments import is_integer, probability
from bsur._arrays import Doubles
from bsur._fitting import fit
from bsur._model.priors import CovariancePrior, Hotspot, Pair, SelectionPrior
from bsur._optional import require
from bsur._tables.conversion import TableLike
from bsur._tables.foreign import as_pandas
from bsur._tables.labels import are_positions
from bsur._wording import counted, warn

try:
    from joblib import effective_n_jobs
    from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
    from sklearn.exceptions import UndefinedMetricWarning
    from sklearn.feature_selection import SelectorMixin
    from sklearn.metrics import r2_score
    from sklearn.utils import Tags, check_array, check_consistent_length, check_random_state
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError:
    require("sklearn", "sklearn")
    raise

__all__ = ["SURRegressor", "SURSelector"]

_NOISE = 1e-4


def _responses(y: object) -> Any:
    return check_array(y, input_name="y", ensure_2d=False, ensure_all_finite="allow-nan")


def _require_one_order(**tables: object) -> None:
    """Refuses tables whose sample ids show that to go by position would mix the samples up."""
    ids = {
        name: table.index
        for name, table in tables.items()
        if isinstance(table, pd.DataFrame | pd.Series) and not are_positions(table.index)
    }
    for (first, ours), (second, theirs) in combinations(ids.items(), 2):
        if ours.equals(theirs):
            continue
        ours, theirs = ours.to_flat_index(), theirs.to_flat_index()
        here, there = ours[ours.isin(theirs)], theirs[theirs.isin(ours)]
        same = len(here) == len(ours) and len(there) == len(theirs)
        # Folds of such tables share only some ids. Numbers may do so as what is left of two ranges.
        folds = ours.dtype.kind not in "iu" and ours.is_unique and theirs.is_unique
        if (same or folds) and len(here) and not here.equals(there):
            raise ValueError(
                f"{first} and {second} have the same sample ids in another order, but scikit-learn "
                f"matches rows by position: pass {second}.loc[{first}.index], or "
                f"{second}.to_numpy() if the positions are right"
            )


class _Estimator(MultiOutputMixin, BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        *,
        selection: SelectionPrior | None = None,
        covariance: Literal["sparse", "dense", "diagonal"] | CovariancePrior = "sparse",
        slab: Pair | None = None,
        standardize: bool = True,
        missing_predictors: Literal["error", "mean"] = "error",
        chains: int = 4,
        draws: int | None = None,
        tune: int | None = None,
        tolerance: float | None = None,
        max_time: float | None = None,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.selection = selection
        self.covariance = covariance
        self.slab = slab
        self.standardize = standardize
        self.missing_predictors = missing_predictors
        self.chains = chains
        self.draws = draws
        self.tune = tune
        self.tolerance = tolerance
        self.max_time = max_time
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.missing_predictors == "mean"
        tags.target_tags.required = True
        return tags

    def _sample(self, X: TableLike, y: TableLike | None, weights: TableLike | None) -> None:
        """Rows match by position, as everywhere in scikit-learn. Names are kept for the priors."""
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        _require_one_order(X=X, y=y, weights=weights)
        x = self._checked(X, reset=True, ensure_min_samples=3)
        if hasattr(self, "feature_names_in_") and isinstance(x, np.ndarray):
            x = pd.DataFrame(x, columns=self.feature_names_in_, copy=False)
        y = as_pandas("y", y)
        values = _responses(y)
        self._one_response = values.ndim == 1
        names = pd.DataFrame(y).columns if isinstance(y, pd.DataFrame | pd.Series) else None
        state: Any = self.random_state
        seed = state if is_integer(state) else check_random_state(state).randint(2**31 - 1)
        responses = pd.DataFrame(values, columns=names)
        sample = partial(
            fit,
            x,
            weights=None if weights is None else np.asarray(weights),
            missing_predictors=self.missing_predictors,
            selection=Hotspot() if self.selection is None else self.selection,
            covariance=self.covariance,
            slab=self.slab,
            standardize=self.standardize,
            chains=self.chains,
            draws=self.draws,
            tune=self.tune,
            tolerance=self.tolerance,
            max_time=self.max_time,
            seed=seed,
            cores=effective_n_jobs(self.n_jobs),
            progress=False,
        )
        try:
            result = sample(responses)
        except ValueError as error:
            if "is also a predictor" not in str(error):
                raise
            # A perfect fit has no posterior, but scikit-learn demands its limit of a regressor.
            warn(f"{error}. Noise of {_NOISE} sd is added to y so that it can be fitted.")
            noise = np.random.default_rng(seed).normal(0, _NOISE, responses.shape)
            result = sample(responses + noise * responses.std().to_numpy())
        if result.stop == "cancelled":  # Ctrl-C must end a search, and not just one of its fits.
            raise KeyboardInterrupt
        self.result_ = copy.copy(result)  # Without the data, which the caller may go on to change.
        self.pip_ = self._by_response(result.pip)

    def _checked(self, X: TableLike, **options: object) -> Any:
        finite = "allow-nan" if self.missing_predictors == "mean" else True
        return validate_data(
            self, X, accept_sparse=["csr", "csc"], ensure_all_finite=finite, **options
        )

    def _by_response(self, table: pd.DataFrame) -> Doubles:
        values = table.to_numpy(np.float64, copy=True).T
        return values[0] if self._one_response else values


class SURRegressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """Predicts one or many responses by the posterior mean of `bsur.fit`.

    The parameters are those of `bsur.fit`, with `random_state` for `seed` and `n_jobs` for
    `cores`. `selection=None` is `Hotspot()`.

    Attributes:
        coef_, pip_: Responses by features, or a vector if y was one.
        intercept_: One per response, or a number.
        result_: The `bsur.Fit`, without its data and chains.
    """

    def fit(self, X: TableLike, y: TableLike, weights: TableLike | None = None) -> Self:
        """`weights` are precisions, and not the counts that `sample_weight` stands for."""
        self._sample(X, y, weights)
        self.coef_ = self._by_response(self.result_.coef)
        intercept = self.result_.intercept.to_numpy(copy=True)
        self.intercept_ = intercept[0] if self._one_response else intercept
        return self

    @overload
    def predict(self, X: TableLike, return_std: Literal[False] = False) -> Doubles: ...

    @overload
    def predict(self, X: TableLike, return_std: Literal[True]) -> tuple[Doubles, Doubles]: ...

    @overload
    def predict(self, X: TableLike, return_std: bool) -> Doubles | tuple[Doubles, Doubles]: ...

    def predict(self, X: TableLike, return_std: bool = False) -> Doubles | tuple[Doubles, Doubles]:
        """The mean, and if asked the standard deviation, of a new observation."""
        check_is_fitted(self)
        x = self._checked(X, reset=False)
        if not return_std:
            return self._by_response(self.result_.predict(x)).T
        prediction = self.result_.predict(x, interval=0.5)
        return self._by_response(prediction.mean).T, self._by_response(prediction.sd).T

    def score(self, X: TableLike, y: TableLike, sample_weight: TableLike | None = None) -> float:
        """The mean R² of the responses that have two values or more, each without its gaps."""
        _require_one_order(X=X, y=y, sample_weight=sample_weight)
        predicted, values = self.predict(X), _responses(as_pandas("y", y))
        check_consistent_length(predicted, values, sample_weight)
        means, truths = (array.reshape(len(array), -1).T for array in (predicted, values))
        if len(truths) != len(means):
            raise ValueError(f"y has {counted(len(truths), 'response')}, but the fit {len(means)}")
        weights = np.ones(len(values)) if sample_weight is None else np.asarray(sample_weight)
        scores = [
            r2_score(truth[seen], mean[seen], sample_weight=weights[seen])
            for truth, mean, seen in zip(truths, means, pd.notna(truths), strict=True)
            if seen.sum() > 1
        ]
        if not scores:
            warn("R² is not defined, as no response in y has two values.", UndefinedMetricWarning)
        return float(np.mean(scores or np.nan))


class SURSelector(SelectorMixin, _Estimator):  # type: ignore[misc]
    """Keeps every member of the signals of any response, at the false discovery rate `fdr`.

    A locus is thus kept even if no one of its correlated features is sure. The other parameters,
    `pip_` and `result_` are those of `SURRegressor`.

    Attributes:
        signals_: The table of `Fit.signals`.
    """

    def __init__(
        self,
        fdr: float = 0.05,
        *,
        selection: SelectionPrior | None = None,
        covariance: Literal["sparse", "dense", "diagonal"] | CovariancePrior = "sparse",
        slab: Pair | None = None,
        standardize: bool = True,
        missing_predictors: Literal["error", "mean"] = "error",
        chains: int = 4,
        draws: int | None = None,
        tune: int | None = None,
        tolerance: float | None = None,
        max_time: float | None = None,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            selection=selection,
            covariance=covariance,
            slab=slab,
            standardize=standardize,
            missing_predictors=missing_predictors,
            chains=chains,
            draws=draws,
            tune=tune,
            tolerance=tolerance,
            max_time=max_time,
            random_state=random_state,
            n_jobs=n_jobs,
        )
        self.fdr = fdr

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def fit(self, X: TableLike, y: TableLike, weights: TableLike | None = None) -> Self:
        """`weights` are precisions, as for `SURRegressor`."""
        fdr = probability("fdr", self.fdr)
        self._sample(X, y, weights)
        self.signals_ = self.result_.signals(fdr)
        return self

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return self.result_.pip.index.isin(self.signals_["members"].explode())

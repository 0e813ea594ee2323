"""The kept draws as ArviZ takes them: an xarray DataTree, which ArviZ 0.23 wants converted."""

import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bsur._arrays import Doubles, Positions, spans
from bsur._data.samples import Coding, Samples
from bsur._optional import require
from bsur._posterior import Posterior
from bsur._prediction.scores import log_densities
from bsur._saving.predictors import AbsentTable

# A name, the labels along each axis after the first, and values whose first axis is the draws.
Variable: TypeAlias = tuple[str, dict[str, pd.Index], Doubles]

_USUAL = 1 << 24  # Numbers in a variable that is included unasked,
_MOST = 1 << 28  # and in one that was asked for.
_WORK = 1e10  # Products spent unasked on the log likelihood.
_LIKELY = 0.5


class Wanted(NamedTuple):
    """None leaves the choice to the sizes."""

    min_pip: float | None
    draws: int | None
    covariance: bool | None
    random_effects: bool | None
    log_likelihood: bool | None


def to_arviz(posterior: Posterior, coding: Coding, samples: Samples, wanted: Wanted) -> Any:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"\s*ArviZ is undergoing", FutureWarning)
        arviz = require("arviz", "arviz")
    tree = data_tree(posterior, coding, samples, wanted)
    return arviz.InferenceData.from_datatree(tree) if arviz.__version__[:2] == "0." else tree


def data_tree(posterior: Posterior, coding: Coding, samples: Samples, wanted: Wanted) -> Any:
    xarray = require("xarray", "arviz")
    chains, grid = _equal_chains(posterior.draws.chain, wanted.draws)
    kept, responses = grid.ravel(), posterior.labels.responses

    def dataset(variables: list[Variable]) -> Any:
        coords = {"chain": chains, "draw": np.arange(grid.shape[1])}
        arrays = {}
        for name, axes, values in variables:
            coords |= {axis: _coordinate(labels) for axis, labels in axes.items()}
            shape = *grid.shape, *values.shape[1:]
            arrays[name.replace("/", "_")] = ("chain", "draw", *axes), values.reshape(shape)
        return xarray.Dataset(arrays, coords, {"inference_library": "bsur"})

    variables = [*_coefficients(posterior, kept, wanted.min_pip), *_traces(posterior, kept)]
    if _included("covariance", wanted.covariance, len(kept) * len(responses) ** 2):
        axes = {"response": responses, "response2": responses}
        variables.append(("covariance", axes, _covariances(posterior, kept)))
    variables += _random_effects(posterior, coding, kept, wanted.random_effects)
    groups = {"posterior": dataset(variables)}
    if not posterior.study.from_summary:
        ids, used = samples.index[samples.used], samples.used
        groups["observed_data"] = xarray.Dataset(
            {"Y": (("sample_id", "response"), samples.y.take(used))},
            {"sample_id": _coordinate(ids), "response": _coordinate(responses)},
        )
        size = len(kept) * len(used)
        at_hand = not isinstance(samples.x, AbsentTable) and size * len(responses) ** 2 <= _WORK
        if _included("log_likelihood", wanted.log_likelihood, size, at_hand):
            densities = log_densities(posterior, samples, used, kept).T
            groups["log_likelihood"] = dataset([("Y", {"sample_id": ids}, densities)])
    return xarray.DataTree.from_dict(groups)


def _equal_chains(chain: NDArray[np.int32], most: int | None) -> tuple[Any, Positions]:
    """The chains that made draws, and as many evenly spaced draws of each as the shortest has."""
    chains, first, counts = np.unique(chain, return_index=True, return_counts=True)
    length = min(counts.min(), most or len(chain))
    return chains, first[:, None] + np.arange(length) * counts[:, None] // length


def _included(option: str, asked: bool | None, size: int, at_hand: bool = True) -> bool:
    if asked and size > _MOST:
        raise ValueError(
            f"{option} asks for {size / 2**27:.1f} GiB of draws, but the limit is "
            f"{_MOST / 2**27:g} GiB: ask for less, or thin the chains with draws=..."
        )
    return at_hand and size <= _USUAL if asked is None else asked


def _coefficients(
    posterior: Posterior, kept: Positions, min_pip: float | None
) -> Iterator[Variable]:
    labels, fixed = posterior.labels, posterior.draws.all_fixed[kept]
    yield "intercept", {"response": labels.responses}, fixed[:, :, 0]
    if len(labels.covariates):
        axes = {"covariate": labels.covariates, "response": labels.responses}
        yield "covariate_coef", axes, fixed[:, :, 1:].transpose(0, 2, 1)

    pip = posterior.pip.mean.ravel()
    cells = np.flatnonzero(pip >= (_LIKELY if min_pip is None else min_pip))
    if not _included("min_pip", None if min_pip is None else True, len(kept) * len(cells)):
        cells = np.sort(cells[np.argsort(-pip[cells], kind="stable")[: _USUAL // len(kept)]])
    if not len(cells):
        return
    place = np.full(posterior.pip.mean.shape, -1)
    place.flat[cells] = np.arange(len(cells))
    effects, values = posterior.draws.effects(kept), np.zeros((len(kept), len(cells)))
    at = place[effects.row, effects.column]
    values[effects.draw[at >= 0], at[at >= 0]] = effects.value[at >= 0]
    predictors, responses = map(_coordinate, (labels.predictors, labels.responses))
    names = [f"{predictors[j]}[{responses[k]}]" for j, k in np.argwhere(place >= 0)]
    yield "coef", {"effect": pd.Index(names)}, values


def _traces(posterior: Posterior, kept: Positions) -> Iterator[Variable]:
    """Those of the responses, and the entries of theta, are gathered along an axis."""
    by_name: dict[str, list[Doubles]] = {}
    axes: dict[str, dict[str, pd.Index]] = {}
    meta = posterior.study.meta
    for trace in posterior.traces:
        name = trace.name
        if meta is not None and name.startswith("theta_"):
            axes[name := "theta"] = {"term": meta.terms}
        elif trace.response >= 0:
            axes[name] = {"response": posterior.labels.responses}
        by_name.setdefault(name, []).append(trace.draws[kept])
    for name, columns in by_name.items():
        yield name, axes.get(name, {}), np.column_stack(columns) if name in axes else columns[0]


def _covariances(posterior: Posterior, kept: Positions) -> Doubles:
    size = len(posterior.labels.responses)
    result = np.empty((len(kept), size, size))
    for span in spans(len(kept), size**2):
        result[span] = np.linalg.inv(posterior.draws.precisions(kept[span]))
    return result


def _random_effects(
    posterior: Posterior, coding: Coding, kept: Positions, asked: bool | None
) -> Iterator[Variable]:
    study, responses = posterior.study, posterior.labels.responses
    levels = coding.groups.levels
    for i, (name, span) in enumerate(zip(study.effects, study.effect_spans(), strict=True)):
        kinship = None if i < len(levels) else coding.kinship
        labels = levels[i] if kinship is None else kinship.index[kinship.used]
        if _included("random_effects", asked, len(kept) * len(labels) * len(responses)):
            values = posterior.draws.all_random[kept, :, span].transpose(0, 2, 1)
            axes = {f"{name}_level".replace("/", "_"): labels, "response": responses}
            yield f"random_{name}", axes, values if kinship is None else kinship.design @ values


def _coordinate(labels: pd.Index) -> NDArray[Any]:
    """Numbers and plain times stay. The rest become text, which ArviZ can select by and store."""
    if isinstance(labels.dtype, np.dtype) and labels.dtype.kind in "iufM":
        return labels.to_numpy()
    texts = list(map(str, labels))
    if len(set(texts)) < len(texts) and labels.is_unique:  # As 1 and "1" are.
        texts = list(map(repr, labels))
    return np.array(texts, object)

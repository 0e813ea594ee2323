"""What is kept of a fit, and the record of it that files and pickles hold.

The keys of the record are the format, and are spelled out so that no renaming here can change it.
Released keys keep their meaning. To change one, raise archive.FORMAT, turn older records into the
new form on loading, and add a fixture beside the others in tests/data.
"""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from bsur._arrays import Doubles
from bsur._atomic import PathLike
from bsur._data.samples import Coding, Samples
from bsur._findings.loci import Locus
from bsur._model.study import Study
from bsur._posterior import Posterior
from bsur._saving import archive, priors
from bsur._saving.archive import Record
from bsur._saving.data import describe_data, restore_data
from bsur._saving.markers import describe_markers, restore_markers
from bsur._saving.posterior import (
    describe_loci,
    describe_posterior,
    restore_loci,
    restore_posterior,
)
from bsur._saving.predictors import with_predictors
from bsur._tables.labels import Labels


class State(NamedTuple):
    posterior: Posterior
    coding: Coding
    samples: Samples
    fitted: Doubles  # This and the loci cannot be found again without X.
    loci: dict[float | None, list[Locus]]  # By purity.
    markers: pd.DataFrame | None = None  # What the command line knew of the predictors.


def describe(state: State) -> Record:
    study, labels = state.posterior.study, state.posterior.labels
    record: Record = {
        "labels": {
            "predictors": labels.predictors,
            "responses": labels.responses,
            "covariates": labels.covariates,
        },
        "model": {
            "samples": study.samples,
            "from_summary": study.from_summary,
            "chains": study.chains,
            "seed": study.seed,
            "propensity_name": study.propensity_name,
            "restrictions": list(map(priors.describe_restriction, study.restrictions)),
            "meta_covariates": study.meta and priors.describe_meta(study.meta),
            "network": study.network and priors.describe_network(study.network),
        },
        "data": describe_data(state.coding, state.samples),
        "posterior": describe_posterior(state.posterior),
        "fitted": state.fitted,
        "loci": [{"at": purity} | describe_loci(loci) for purity, loci in state.loci.items()],
    }
    if state.markers is not None:
        record["markers"] = describe_markers(state.markers, labels.predictors)
    return record


def restore(record: Record, trusted: bool) -> State:
    names, model = record["labels"], record["model"]
    labels = Labels(names["predictors"], names["responses"], names["covariates"])
    coding, samples = restore_data(record["data"], labels, trusted)
    study = Study(
        labels=labels,
        samples=model["samples"],
        left_out=len(samples.index) - len(samples.used),
        from_summary=model["from_summary"],
        chains=model["chains"],
        seed=model["seed"],
        propensity_name=model["propensity_name"],
        in_equation=coding.equations.in_equation,
        places=coding.equations.union(samples.covariates, samples.used).places(labels),
        effects=coding.effects,
        restrictions=list(map(priors.restore_restriction, model["restrictions"])),
        meta=model["meta_covariates"] and priors.restore_meta(model["meta_covariates"]),
        network=model["network"] and priors.restore_network(model["network"]),
    )
    loci = {found["at"]: restore_loci(found) for found in record["loci"]}
    posterior = restore_posterior(record["posterior"], study)
    markers = restore_markers(record["markers"], labels.predictors) if "markers" in record else None
    return State(posterior, coding, samples, record["fitted"], loci, markers)


def load_state(path: PathLike, X: object, trusted: bool) -> State:
    folder, path = Path(path), archive.fit_file(path)
    if folder.is_dir() and not path.is_file():
        raise ValueError(f"{folder} is a folder without a {path.name}: name the saved fit's file")
    record = archive.read(path)
    with archive.reporting_damage(path):
        state = restore(record, trusted)
        _require_matching_shapes(state)
    if X is None:
        return state
    coding, samples = with_predictors(X, state.posterior, state.coding, state.samples, state.fitted)
    return state._replace(coding=coding, samples=samples)


def _require_matching_shapes(state: State) -> None:
    posterior, draws, labels = state.posterior, state.posterior.draws, state.posterior.labels
    p, s, terms = len(labels.predictors), len(labels.responses), 1 + len(labels.covariates)
    levels = sum(posterior.study.effects.values())
    for arrays, shape in (
        ([posterior.pip.mean, posterior.coef, posterior.coef_sd], (p, s)),
        ([posterior.edge_prob.mean, posterior.covariance, posterior.partial_corr], (s, s)),
        ([posterior.fixed], (terms, s)),
        ([posterior.random], (levels, s)),
        ([draws.all_fixed], (len(draws), s, terms)),
        ([draws.all_random], (len(draws), s, levels)),
        ([draws.sparse_coef.start, draws.sparse_precision.start], (len(draws) + 1,)),
        ([state.fitted, *state.samples.y.parts], (len(state.samples.index), s)),
    ):
        if odd := [array.shape for array in arrays if array.shape != shape]:
            raise ValueError(f"an array has the shape {odd[0]}, but its labels give {shape}")

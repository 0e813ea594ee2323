"""The parts of the format that hold the estimates, the draws and the loci."""

import numpy as np

from bsur._draws import Draws, SparseDraws
from bsur._findings.loci import Locus
from bsur._model.study import Study
from bsur._posterior import Estimate, Posterior, Trace
from bsur._saving.archive import Record


def describe_posterior(posterior: Posterior) -> Record:
    draws, traces = posterior.draws, posterior.traces
    return {
        "converged": posterior.converged,
        "stop": posterior.stop,
        "tolerance": posterior.tolerance,
        "tune": posterior.tune,
        "iterations": posterior.iterations,
        "warmed_up": posterior.warmed_up,
        "pip": _describe_estimate(posterior.pip),
        "edge_prob": _describe_estimate(posterior.edge_prob),
        "coef": posterior.coef,
        "coef_sd": posterior.coef_sd,
        "fixed": posterior.fixed,
        "random": posterior.random,
        "covariance": posterior.covariance,
        "partial_corr": posterior.partial_corr,
        "propensity": posterior.propensity,
        "estimated": [
            {"name": name} | _estimated(found) for name, found in posterior.estimated.items()
        ],
        "traces": {
            "names": [trace.name for trace in traces],
            "responses": [trace.response for trace in traces],
            "draws": np.array([trace.draws for trace in traces]),
            "summary": np.array([[t.mean, t.sd, t.mcse, t.rhat, t.ess] for t in traces]),
        },
        "draws": {
            "chain": draws.chain,
            "coef": _describe_sparse(draws.sparse_coef),
            "precision": _describe_sparse(draws.sparse_precision),
            "fixed": draws.all_fixed,
            "random": draws.all_random,
        },
    }


def restore_posterior(record: Record, study: Study) -> Posterior:
    draws, traces = record["draws"], record["traces"]
    columns = traces["names"], traces["responses"], traces["draws"], traces["summary"].tolist()
    return Posterior(
        study=study,
        converged=record["converged"],
        stop=record["stop"],
        tolerance=record["tolerance"],
        tune=record["tune"],
        iterations=record["iterations"],
        warmed_up=record["warmed_up"],
        pip=_restore_estimate(record["pip"]),
        edge_prob=_restore_estimate(record["edge_prob"]),
        coef=record["coef"],
        coef_sd=record["coef_sd"],
        fixed=record["fixed"],
        random=record["random"],
        covariance=record["covariance"],
        partial_corr=record["partial_corr"],
        propensity=record["propensity"],
        estimated={found["name"]: _estimated(found) for found in record["estimated"]},
        traces=[
            Trace(name, response, values, *summary)
            for name, response, values, summary in zip(*columns, strict=True)
        ],
        draws=Draws(
            chain=draws["chain"],
            sparse_coef=_restore_sparse(draws["coef"]),
            sparse_precision=_restore_sparse(draws["precision"]),
            all_fixed=draws["fixed"],
            all_random=draws["random"],
        ),
    )


def describe_loci(loci: list[Locus]) -> Record:
    return {
        "responses": np.array([locus.response for locus in loci], np.int64),
        "start": np.cumsum([0, *(len(locus.members) for locus in loci)]),
        "members": np.concatenate([np.empty(0, np.int64), *(locus.members for locus in loci)]),
        "prob": np.concatenate([np.empty(0), *(locus.prob for locus in loci)]),
        "purity": np.concatenate([np.empty(0), *(locus.purity for locus in loci)]),
    }


def restore_loci(record: Record) -> list[Locus]:
    spans = map(slice, record["start"], record["start"][1:])
    return [
        Locus(response, record["members"][span], record["prob"][span], record["purity"][span])
        for response, span in zip(record["responses"].tolist(), spans, strict=True)
    ]


def _estimated(found: Record) -> Record:
    return {key: found[key] for key in ("estimate", "covariance", "gradient", "settled")}


def _describe_estimate(found: Estimate) -> Record:
    return {"mean": found.mean, "mcse": found.mcse, "rhat": found.rhat, "ess": found.ess}


def _restore_estimate(record: Record) -> Estimate:
    return Estimate(record["mean"], record["mcse"], record["rhat"], record["ess"])


def _describe_sparse(draws: SparseDraws) -> Record:
    return {"start": draws.start, "row": draws.row, "column": draws.column, "value": draws.value}


def _restore_sparse(record: Record) -> SparseDraws:
    return SparseDraws(record["start"], record["row"], record["column"], record["value"])

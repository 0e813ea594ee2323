"""The core's result as typed arrays, from which the labelled tables are built."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bsur._arrays import Doubles
from bsur._draws import Draws
from bsur._model.study import Study
from bsur._tables.labels import Labels, indexed


@dataclass(frozen=True)
class Estimate:
    mean: Doubles
    mcse: Doubles
    rhat: Doubles
    ess: Doubles


@dataclass(frozen=True)
class Trace:
    name: str
    response: int  # Negative if it belongs to no response.
    draws: Doubles
    mean: float
    sd: float
    mcse: float
    rhat: float
    ess: float

    @classmethod
    def from_core(cls, fields: dict[str, Any]) -> Self:
        """A random effect's variance is in the data's units, where its square can leave range."""
        trace = cls(**fields)
        if not trace.mean > 0 or 1e-140 < trace.mean < 1e140:
            return trace
        sd = trace.mean * float(np.std(trace.draws / trace.mean))
        return replace(trace, sd=sd, mcse=sd / np.sqrt(trace.ess))

    def label(self, labels: Labels) -> str:
        if self.response < 0:
            return self.name
        return indexed(self.name, labels.responses[self.response])


@dataclass(frozen=True)
class Posterior:
    """Field for field the Result of src_cpp/include/bsur/result.hpp, with its study."""

    study: Study
    pip: Estimate
    edge_prob: Estimate
    coef: Doubles
    coef_sd: Doubles
    fixed: Doubles
    random: Doubles
    covariance: Doubles
    partial_corr: Doubles
    propensity: Doubles
    traces: list[Trace]
    estimated: dict[str, dict[str, Any]]  # By name: estimate, covariance, gradient and settled.
    draws: Draws
    converged: bool
    stop: str
    tolerance: float
    tune: int
    iterations: int
    warmed_up: bool

    @classmethod
    def from_core(cls, study: Study, result: dict[str, Any]) -> Self:
        nested: dict[str, Any] = {
            "pip": Estimate(**result["pip"]),
            "edge_prob": Estimate(**result["edge_prob"]),
            "traces": [Trace.from_core(trace) for trace in result["traces"]],
            "draws": Draws.from_core(result["draws"], study),
            "fixed": study.by_name(result["fixed"].T).T,
        }
        return cls(study, **result | nested)

    @property
    def labels(self) -> Labels:
        return self.study.labels


def variance_name(effect: str) -> str:
    """What the core calls the traces of a random effect's variances."""
    return f"variance_{effect}"

"""What the runs of one tool at one length come to."""

from dataclasses import dataclass

import numpy as np
from processes import Run
from sklearn.metrics import average_precision_score
from tools import Length, Tool


@dataclass(frozen=True)
class Score:
    """Means over the seeds."""

    tool: str
    length: Length
    seeds: int
    cpu: float
    peak_mib: float
    added_mib: float
    precision: float | None
    """Average precision against the true effects, where those are known."""
    variance: float | None
    """Of an inclusion probability between seeds, summed over cells."""

    @property
    def cost(self) -> float | None:
        """Variance x CPU time, which does not depend on the run length once a sampler mixes."""
        return None if self.variance is None else self.variance * self.cpu


def score(tool: Tool, length: Length, runs: list[Run], truth: np.ndarray | None) -> Score:
    pips = [run.pip for run in runs]
    cpu, peak, added = np.mean([(run.cpu, run.peak_mib, run.added_mib) for run in runs], axis=0)
    precision = None
    if truth is not None:
        precision = np.mean([average_precision_score(truth.T.ravel(), pip) for pip in pips])
    variance = np.var(pips, axis=0, ddof=1).sum() if tool.samples else None
    return Score(tool.name, length, len(runs), cpu, peak, added, precision, variance)

"""The workloads: simulated ones by name, and real ones from a folder of CSV files."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtri

SIMULATED = {  # Samples, predictors and responses.
    "tiny": (80, 40, 4),
    "small": (200, 300, 12),
    "mqtl": (1000, 2000, 30),
    "cohort": (5000, 9310, 158),
    "wide": (2000, 100_000, 20),
    "many": (500, 1000, 1000),
    "tall": (200_000, 500, 20),
}


@dataclass(frozen=True)
class Workload:
    X: np.ndarray
    Y: np.ndarray
    covariates: np.ndarray
    truth: np.ndarray | None
    """Which predictors act on which responses, if that is known."""

    @property
    def shape(self) -> tuple[int, int, int]:
        return *self.X.shape, self.Y.shape[1]


def genotypes(rng: np.random.Generator, n: int, p: int) -> np.ndarray:
    """0/1/2 counts in linkage blocks of about 20 markers; neighbours reach r > 0.95."""
    X = np.empty((n, p), order="F")
    for j in range(p):
        if j == 0 or rng.random() < 0.05:
            latent = rng.standard_normal((2, n))
            frequency, linkage = rng.uniform(0.1, 0.5), rng.choice([0.8, 0.95, 0.99, 0.999])
        latent = linkage * latent + np.sqrt(1 - linkage**2) * rng.standard_normal((2, n))
        X[:, j] = (latent < ndtri(frequency)).sum(axis=0)
    return X


def residuals(rng: np.random.Generator, n: int, s: int) -> np.ndarray:
    """Unit-variance noise that is Markov to a random decomposable graph."""
    U, clique = np.empty((n, s)), []
    for k in range(s):
        size = 0 if rng.random() < 0.1 else min(len(clique), rng.integers(1, 5))
        parents = [int(v) for v in rng.choice(clique, size, replace=False)] if size else []
        U[:, k] = rng.standard_normal(n) + U[:, parents] @ rng.uniform(0.4, 0.8, size)
        U[:, k] /= U[:, k].std()
        clique = [*parents, k]
    return U


def simulate(n: int, p: int, s: int, seed: int) -> Workload:
    """A few hotspots over runs of responses, plus private effects; marginal |z| is 2.5 to 7."""
    rng = np.random.default_rng(seed)
    X = genotypes(rng, n, p)
    U = residuals(rng, n, s)
    gamma = np.zeros((p, s), bool)
    for j in rng.choice(p, max(3, s // 4), replace=False):
        width = rng.integers(3, min(s, 20) + 1)
        start = rng.integers(0, s - width + 1)
        gamma[j, start : start + width] = True
    gamma[rng.choice(p, 2 * s), rng.choice(s, 2 * s)] = True
    rows = np.flatnonzero(gamma.any(axis=1))
    shape = (len(rows), s)
    sign = rng.choice([-1, 1], (len(rows), 1)) * rng.choice([-1, 1], shape, p=[0.2, 0.8])
    effects = gamma[rows] * sign * rng.uniform(2.5, 7, shape) / np.sqrt(n)
    Y = X[:, rows] / X[:, rows].std(axis=0) @ effects + U
    return Workload(X, Y, np.empty((n, 0)), gamma)


def read(folder: Path, name: str) -> np.ndarray | None:
    files = sorted(folder.glob(f"{name}.csv*"))
    return pd.read_csv(files[0], index_col=0).to_numpy(float) if files else None


def require_known(names: list[str], data: Path | None) -> None:
    """Ends the program before the first run, not after some minutes of them."""
    real = sorted({file.parent.name for file in data.glob("*/Y.csv*")}) if data else []
    if unknown := [name for name in names if name not in (*SIMULATED, *real)]:
        raise SystemExit(
            f"No workload {', '.join(unknown)}. Give a folder that holds it with --data, or choose "
            f"from {', '.join([*SIMULATED, *real])}."
        )


def load(name: str, data: Path | None) -> Workload:
    if name in SIMULATED:
        return simulate(*SIMULATED[name], seed=0)
    X, Y, X0, truth = (read(data / name, table) for table in ("X", "Y", "X0", "gamma_true"))
    covariates = np.empty((len(Y), 0)) if X0 is None else X0
    return Workload(X, Y, covariates, None if truth is None else truth != 0)

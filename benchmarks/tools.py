"""The tools to compare, and the run lengths of each from the shortest up."""

import shutil
import subprocess
from dataclasses import dataclass

import numpy as np
from processes import BSUR, PEER
from workloads import Workload


@dataclass(frozen=True)
class Length:
    label: str
    settings: dict[str, object]
    work: int | None
    """The CPU time is taken to be proportional to this. None if it cannot be foreseen."""


@dataclass(frozen=True)
class Tool:
    name: str
    worker: tuple[str, ...]
    lengths: list[Length]
    samples: bool = True
    """False for a variational method, which has no Monte Carlo error."""


def _bsur(chains: int, tune: int, draws: int) -> Length:
    settings = {"chains": chains, "tune": tune, "draws": draws, "cores": 1}
    return Length(f"{chains} x ({tune} + {draws})", settings, chains * (tune + draws))


def _sampler(name: str, unit: str, lengths: list[int]) -> Tool:
    return Tool(name, PEER, [Length(f"{n:,} {unit}", {"length": n}, n) for n in lengths])


def _variational(name: str, cut_short: list[int], most: int) -> Tool:
    lengths = [Length(f"at most {n} iterations", {"length": n}, None) for n in cut_short]
    return Tool(name, PEER, [*lengths, Length("converged", {"length": most}, None)], samples=False)


OURS = Tool(
    "bsur",
    BSUR,
    [
        _bsur(1, 10, 10),
        _bsur(1, 25, 25),
        _bsur(1, 100, 200),
        _bsur(1, 300, 1500),
        Length("default", {"cores": 1}, None),
    ],
)
PEERS = [
    _sampler("BGLR", "sweeps", [300, 1000, 3000, 10_000]),
    _variational("susieR", [2], 100),
    _sampler("BayesSUR", "iterations", [2000, 10_000, 50_000, 200_000]),
    _variational("atlasqtl", [20], 1000),
]


def installed_version(peer: Tool) -> str | None:
    if shutil.which(PEER[0]) is None:
        return None
    command = [PEER[0], "-e", f'cat(format(packageVersion("{peer.name}")))']
    done = subprocess.run(command, capture_output=True, text=True)
    return done.stdout if done.returncode == 0 else None


def settings_of(tool: Tool, workload: Workload) -> dict[str, object]:
    """The peers' priors are fitted to the truth where it is known. bsur is told nothing."""
    if tool.worker == BSUR:
        return {}
    if workload.truth is None:
        return {"tool": tool.name, "effects": 4, "explained": 0.2}
    shares = [
        _explained(y, workload.X[:, true], workload.covariates)
        for y, true in zip(workload.Y.T, workload.truth.T, strict=True)
    ]
    effects = workload.truth.sum(axis=0).mean()
    return {"tool": tool.name, "effects": effects, "explained": np.mean(shares)}


def _explained(y: np.ndarray, predictors: np.ndarray, covariates: np.ndarray) -> float:
    def squares(*columns: np.ndarray) -> float:
        design = np.column_stack([np.ones(len(y)), *columns])
        return np.sum((y - design @ np.linalg.lstsq(design, y, rcond=None)[0]) ** 2)

    return 1 - squares(covariates, predictors) / squares(covariates)

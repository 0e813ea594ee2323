"""Runs one fit in a fresh process, which measures itself from the call to the result.

A worker gets a folder and then settings as name=value. It reads shape.txt and the column-major
doubles in X.bin, Y.bin and covariates.bin, and leaves pip.bin and measured.json there.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from workloads import Workload

HERE = Path(__file__).resolve().parent
BSUR = (sys.executable, str(HERE / "fit_bsur.py"))
PEER = ("Rscript", str(HERE / "fit_peer.R"))
SINGLE_THREADED_BLAS = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}


class FitFailed(RuntimeError):
    """Holds the end of the worker's error output."""


@dataclass(frozen=True)
class Run:
    pip: np.ndarray
    """Cell by cell, a response after another."""
    edge_prob: np.ndarray | None
    cpu: float
    wall: float
    peak_mib: float
    start_mib: float
    """What the process held, data included, when the fit began."""
    converged: bool | None = None
    iterations: int | None = None

    @property
    def added_mib(self) -> float:
        return self.peak_mib - self.start_mib


@contextmanager
def staged(workload: Workload) -> Iterator[Path]:
    """A temporary folder that holds the workload for the workers."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "shape.txt").write_text(" ".join(map(str, workload.shape)) + "\n")
        for table in ("X", "Y", "covariates"):
            getattr(workload, table).T.tofile(folder / f"{table}.bin")
        yield folder


def run_fit(worker: tuple[str, ...], folder: Path, settings: Mapping[str, object]) -> Run:
    command = [*worker, folder, *(f"{name}={value}" for name, value in settings.items())]
    done = subprocess.run(
        command, env=os.environ | SINGLE_THREADED_BLAS, capture_output=True, text=True
    )
    if done.returncode != 0:
        raise FitFailed(f"exit status {done.returncode}: {done.stderr.strip()[-500:]}")
    measured = json.loads((folder / "measured.json").read_text())
    return Run(_take(folder / "pip.bin"), _take(folder / "edge_prob.bin"), **measured)


def _take(file: Path) -> np.ndarray | None:
    if not file.exists():
        return None
    values = np.fromfile(file)
    file.unlink()
    return values

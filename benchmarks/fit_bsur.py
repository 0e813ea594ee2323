"""The worker for bsur: see processes.py. Its settings are integer arguments of bsur.fit."""

import json
import re
import sys
import time
from pathlib import Path

import numpy as np

import bsur


def memory_mib(field: str) -> float:
    """getrusage will not do: its peak starts at that of the parent process."""
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def main(folder: Path, settings: dict[str, int]) -> None:
    samples = int((folder / "shape.txt").read_text().split()[0])
    X, Y, covariates = (
        np.fromfile(folder / f"{table}.bin").reshape(-1, samples).T
        for table in ("X", "Y", "covariates")
    )
    start_mib, cpu, wall = memory_mib("VmRSS"), time.process_time(), time.perf_counter()
    fit = bsur.fit(X, Y, covariates if covariates.size else None, progress=False, **settings)
    pip, edge_prob = fit.pip, fit.edge_prob
    measured = {
        "cpu": time.process_time() - cpu,
        "wall": time.perf_counter() - wall,
        "peak_mib": memory_mib("VmHWM"),
        "start_mib": start_mib,
        "converged": fit.converged,
        "iterations": fit.tune + fit.iterations,
    }
    (folder / "measured.json").write_text(json.dumps(measured))
    pip.to_numpy().T.tofile(folder / "pip.bin")
    edge_prob.to_numpy().tofile(folder / "edge_prob.bin")


if __name__ == "__main__":
    pairs = (argument.split("=") for argument in sys.argv[2:])
    main(Path(sys.argv[1]), {name: int(value) for name, value in pairs})

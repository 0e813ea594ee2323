"""Default fits on all cores, each in a fresh process: time, memory and agreement between seeds."""

import argparse
from pathlib import Path

import numpy as np
from processes import BSUR, run_fit, staged
from tables import markdown, rounded
from workloads import load, require_known


def largest_gap(by_seed: list[np.ndarray]) -> str:
    return f"{np.ptp(by_seed, axis=0).max():.3f}" if len(by_seed) > 1 else ""


def measure(name: str, data: Path | None, seeds: int) -> dict[str, object]:
    workload = load(name, data)
    with staged(workload) as folder:
        runs = [run_fit(BSUR, folder, {"seed": seed}) for seed in range(seeds)]
    return {
        "Workload": f"`{name}`",
        "n x p x s": " x ".join(f"{size:,}" for size in workload.shape),
        "Wall s": rounded(np.mean([run.wall for run in runs])),
        "CPU s": rounded(np.mean([run.cpu for run in runs])),
        "Added MiB": round(max(run.added_mib for run in runs)),
        "Iterations": f"{np.mean([run.iterations for run in runs]):,.0f}",
        "Converged": f"{sum(run.converged for run in runs)} of {seeds}",
        "pip gap": largest_gap([run.pip for run in runs]),
        "Edge gap": largest_gap([run.edge_prob for run in runs]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="+")
    parser.add_argument("--data", type=Path, help="a folder with a subfolder per real workload")
    parser.add_argument("--seeds", type=int, default=2, help="default: %(default)s")
    options = parser.parse_args()
    if options.seeds < 1:
        parser.error("--seeds must be at least 1")
    require_known(options.workloads, options.data)
    for place, name in enumerate(options.workloads):
        # A row as soon as it is known, since a large workload takes minutes.
        lines = markdown([measure(name, options.data, options.seeds)]).splitlines()
        print(*(lines[-1:] if place else lines), sep="\n", flush=True)


if __name__ == "__main__":
    main()

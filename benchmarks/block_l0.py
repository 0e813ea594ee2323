"""Block against standard L0 penalties, in the scenarios of Rognon-Vael, Rossell and Zwiernik.

    python benchmarks/block_l0.py [--reference FOLDER] [--repeats 80] [--plot FILE]

Predictors are normal with all correlations 0.5, and the noise has unit variance. Each of two
blocks has round(1.5 log n) active predictors: one weak, and the others uniform from 1 to 3.
"""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import log, sqrt
from pathlib import Path
from typing import Literal

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from numpy.typing import NDArray

import bsur


@dataclass(frozen=True)
class Scenario:
    title: str
    inactive: Callable[[int], tuple[float, float]]  # Per block, given n.
    weakest: tuple[float, float]


@dataclass(frozen=True)
class Method:
    penalty: Literal["adaptive", "eb", "ebic"]
    uses_blocks: bool
    reference_name: str
    color: str


SIZES = (60, 100, 200, 300, 500, 700)
# Numbered as the authors number them.
SCENARIOS = {
    1: Scenario("Small second block", lambda n: (1.5 * n - sqrt(n), sqrt(n)), (0.8, 0.33)),
    3: Scenario("Tiny second block", lambda n: (n - log(n), log(n)), (0.8, 0.33)),
    4: Scenario("Uninformative blocks", lambda n: (n / 2, n / 2), (0.33, 0.33)),
    5: Scenario("Weaker signal, p < n", lambda n: ((n - sqrt(n)) / 2, sqrt(n) / 2), (0.8, 0.2)),
}
METHODS = {
    "adaptive, blocks": Method("adaptive", True, "S.A.b", "tab:blue"),
    "adaptive, one block": Method("adaptive", False, "S.A", "tab:blue"),
    "eb, blocks": Method("eb", True, "S.EB.b", "tab:orange"),
    "ebic": Method("ebic", False, "EBIC", "tab:orange"),
}
RATIOS = {"first block": "tab:gray", "second block": "tab:green"}


def simulate(
    scenario: Scenario, n: int, rng: np.random.Generator
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.intp], NDArray[np.bool_]]:
    """X, y, each predictor's block, and which predictors are active."""
    effects = [
        np.r_[weakest, rng.uniform(1, 3, round(1.5 * log(n)) - 1), np.zeros(round(inactive))]
        for weakest, inactive in zip(scenario.weakest, scenario.inactive(n), strict=True)
    ]
    beta = np.concatenate(effects)
    X = rng.standard_normal((n, len(beta))) + rng.standard_normal((n, 1))
    X *= sqrt(n) / np.linalg.norm(X, axis=0)
    blocks = np.repeat([0, 1], [len(block) for block in effects])
    return X, X @ beta + rng.standard_normal(n), blocks, beta != 0


def trials(repeats: int, seed: int) -> Iterator[dict[str, float]]:
    """For each data set, which methods find the exact support, and the ratios of signals."""
    rng = np.random.default_rng(seed)
    for number, scenario in SCENARIOS.items():
        for n in np.repeat(SIZES, repeats).tolist():
            X, y, blocks, active = simulate(scenario, n, rng)
            fits = {
                name: bsur.block_l0(X, y, blocks if m.uses_blocks else None, m.penalty, seed)
                for name, m in METHODS.items()
            }
            standard = fits["adaptive, one block"].smallest_signal.item()
            ratios = fits["adaptive, blocks"].smallest_signal / standard
            yield (
                {"scenario": number, "n": n}
                | {name: np.array_equal(fit.support, active) for name, fit in fits.items()}
                | dict(zip(RATIOS, ratios, strict=True))
            )


def compare(results: pd.DataFrame, folder: Path) -> pd.DataFrame:
    """Recovery averaged over n, beside the authors' at the same sizes."""
    summary = pd.read_csv(folder / "authors_simulation_summary.csv")
    theirs = summary.pivot_table("p_recovery", ["scenario", "n"], "method").loc[results.index]
    theirs = theirs.rename(columns={m.reference_name: name for name, m in METHODS.items()})
    both = pd.concat({"bsur": results, "authors": theirs}, names=["source"])
    return both[list(METHODS)].groupby(["scenario", "source"]).mean()


def plot(results: pd.DataFrame, path: Path) -> None:
    figure, axes = plt.subplots(
        2, len(SCENARIOS), figsize=(11, 5.5), sharex=True, sharey="row", layout="constrained"
    )
    for (number, scenario), (top, bottom) in zip(SCENARIOS.items(), axes.T, strict=True):
        rows = results.loc[number]
        for name, method in METHODS.items():
            top.plot(rows[name], ".-" if method.uses_blocks else ":", c=method.color, label=name)
        for name, color in RATIOS.items():
            bottom.plot(rows[name], ".-", c=color, label=name)
        bottom.axhline(1, c="black", linewidth=0.5)
        top.set(title=f"{number}: {scenario.title}", ylim=(0, 1.02))
        bottom.set(xlabel="samples, n")
    axes[0, 0].set(ylabel="share of exact recoveries")
    axes[1, 0].set(ylabel="smallest recoverable signal,\nblock over standard")
    axes[0, 2].legend(frameon=False, loc="upper left", fontsize="small")
    axes[1, 2].legend(frameon=False, loc="lower left", fontsize="small")
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description="Block against standard L0 penalties.")
    parser.add_argument("--reference", type=Path, help="holds authors_simulation_summary.csv")
    parser.add_argument("--repeats", type=int, default=80, help="data sets per scenario and n")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--plot", type=Path, default=Path("block-l0.png"))
    arguments = parser.parse_args()
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    if arguments.reference and not any(arguments.reference.glob("authors_simulation_summary.csv")):
        parser.error(f"{arguments.reference} has no authors_simulation_summary.csv")

    warnings.simplefilter("ignore", bsur.SizeCapWarning)  # Such a search counts as a miss.
    start = time.process_time()
    results = pd.DataFrame(trials(arguments.repeats, arguments.seed))
    results = results.groupby(["scenario", "n"]).mean()
    print(results.round(2).to_string(), f"\n{time.process_time() - start:.0f} CPU seconds")
    if arguments.reference:
        print(compare(results, arguments.reference).round(2).to_string())
    plot(results, arguments.plot)


if __name__ == "__main__":
    main()

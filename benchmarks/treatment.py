"""Treatment effects: the error against the amount of confounding, and harder scenarios.

    python benchmarks/treatment.py [--repeats 200] [--plot FILE] [--abortion FOLDER]

Controls are independent normals. Six act on the outcome, and six predict each treatment with
coefficient 1; the overlap is the number that do both. The oracle knows the first six.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.linear_model import lasso_path

import bsur

Array = NDArray[np.float64]
ACTIVE = 6


@dataclass(frozen=True)
class Scenario:
    family: Literal["gaussian", "binomial", "poisson"] = "gaussian"
    n: int = 100
    controls: int = 49
    effects: tuple[float, ...] = (1.0,)
    control_effect: float = 1.0
    binary: bool = False
    share: float = 0.5  # Of the repeats.
    options: dict[str, Any] = field(default_factory=dict)

    def simulate(self, overlap: int, rng: np.random.Generator) -> tuple[Array, Array, Array]:
        X = rng.normal(size=(self.n, self.controls))
        D = rng.normal(size=(self.n, len(self.effects)))
        for t in range(len(self.effects)):
            instruments = ACTIVE * (t + 1) + np.arange(ACTIVE - overlap)
            D[:, t] += X[:, :overlap].sum(axis=1) + X[:, instruments].sum(axis=1)
        if self.binary:
            D = (rng.random(D.shape) < expit(D)).astype(float)
        eta = D @ self.effects + self.control_effect * X[:, :ACTIVE].sum(axis=1)
        if self.family == "gaussian":
            return eta + rng.normal(size=self.n), D, X
        counts = self.family == "poisson"
        return (rng.poisson(np.exp(eta)) if counts else rng.binomial(1, expit(eta))) * 1.0, D, X

    def oracle(self, y: Array, D: Array, X: Array) -> Array:
        """Maximum likelihood with the controls that act."""
        Z = np.c_[D, X[:, :ACTIVE], np.ones(len(y))]
        coef = np.linalg.lstsq(Z, np.log(y + 0.5) if self.family == "poisson" else y)[0]
        for _ in range(0 if self.family == "gaussian" else 15):
            mean = np.exp(Z @ coef) if self.family == "poisson" else expit(Z @ coef)
            weights = mean if self.family == "poisson" else mean * (1 - mean)
            coef += np.linalg.solve((Z.T * weights) @ Z, Z.T @ (y - mean))
        return coef[: D.shape[1]]


WEAK = Scenario("poisson", 200, effects=(0.2,), control_effect=0.2, share=0.3)
SCENARIOS = {
    "binary treatment": Scenario(binary=True),
    "three treatments": Scenario(effects=(1.0, -1.0, 0.5)),
    "null effect": Scenario(effects=(0.0,)),
    "J = 2,000, n = 200": Scenario(n=200, controls=2000, share=0.15),
    "Poisson": Scenario("poisson", 500, effects=(0.3,), control_effect=0.3, share=0.3),
    "Poisson, weak": WEAK,
    "Poisson, weak, cautious": replace(WEAK, options={"confounder_odds": (8, 0.5)}),
    "binomial": Scenario("binomial", 500, effects=(0.5,), control_effect=0.5, share=0.3),
    "binomial, opposed": Scenario("binomial", 500, effects=(0.5,), control_effect=-0.5, share=0.3),
}


def averaged(y: Array, d: Array, X: Array, selection: bsur.BetaBernoulli | bsur.Bernoulli) -> float:
    """Model averaging with the treatment always in, and the slab that bsur gives controls."""
    fit = bsur.fit(X, y, d, selection=selection, slab=(3, 1.5), draws=300, seed=0, cores=1)
    return float(fit.covariate_coef.iloc[0, 0])


def model_averaging(y: Array, d: Array, X: Array) -> float:
    return averaged(y, d, X, bsur.BetaBernoulli(1, 1, shared=True))


def adjustment_for_confounding(y: Array, d: Array, X: Array) -> float:
    """Wang, Parmigiani and Dominici (2012) with omega = infinity, in two stages.

    A control in the treatment's model is in the outcome's, and any other is with probability 1/2.
    The treatment's model has prior inclusion 1/3 and enters through its inclusion probabilities.
    """
    exposure = bsur.fit(X, d, selection=bsur.Bernoulli(1 / 3), draws=100, seed=0, cores=1)
    return averaged(y, d, X, bsur.Bernoulli((1 + exposure.pip.to_numpy()[:, 0]) / 2))


def lasso_support(y: Array, X: Array) -> NDArray[np.bool_]:
    """With the penalty chosen by BIC."""
    X, y, n = (X - X.mean(axis=0)) / X.std(axis=0), y - y.mean(), len(y)
    top = np.abs(X.T @ y).max() / n
    path = lasso_path(X, y, alphas=top * np.geomspace(1, 0.01, 30))[1]
    squares = ((y[:, None] - X @ path) ** 2).sum(axis=0)
    return path[:, np.argmin(n * np.log(squares) + np.log(n) * (path != 0).sum(axis=0))] != 0


def double_lasso(y: Array, d: Array, X: Array) -> float:
    kept = lasso_support(y, X) | lasso_support(d[:, 0], X)
    return float(np.linalg.lstsq(np.c_[d, X[:, kept], np.ones(len(y))], y)[0][0])


def learned(y: Array, d: Array, X: Array) -> float:
    return float(bsur.treatment_effects(y, d, X, seed=0, cores=1).table["estimate"].iloc[0])


METHODS: dict[str, Callable[[Array, Array, Array], float]] = {
    "bsur": learned,
    "plain model averaging": model_averaging,
    "double lasso": double_lasso,
    "adjustment for confounding": adjustment_for_confounding,
    "oracle": lambda y, d, X: float(Scenario().oracle(y, d, X)[0]),
}


def compare(repeats: int) -> pd.DataFrame:
    """The root mean squared error of each method, by overlap."""
    rng, errors = np.random.default_rng(2024), {}
    for overlap in range(ACTIVE + 1):
        studies = [Scenario().simulate(overlap, rng) for _ in range(repeats)]
        estimates = np.array([[method(*study) for method in METHODS.values()] for study in studies])
        errors[overlap] = np.sqrt(((estimates - 1) ** 2).mean(axis=0))
    return pd.DataFrame(errors, list(METHODS)).rename_axis(columns="overlap")


def measure(scenario: Scenario, overlap: int, repeats: int) -> dict[str, float]:
    rng, truth, rows = np.random.default_rng([2025, overlap]), np.array(scenario.effects), []
    for seed in range(max(2, round(repeats * scenario.share))):
        y, D, X = scenario.simulate(overlap, rng)
        start = time.process_time()
        found = bsur.treatment_effects(
            y, D, X, family=scenario.family, seed=seed, cores=1, **scenario.options
        )
        table, seconds = found.table, time.process_time() - start
        errors = table["estimate"] - truth, scenario.oracle(y, D, X) - truth
        covered = (table["lower"] <= truth) & (truth <= table["upper"])
        rows.append([*np.square(errors).mean(axis=1), covered.mean(), found.converged, seconds])
    ours, best, coverage, converged, seconds = np.mean(rows, axis=0)
    return {
        "fits": len(rows),
        "RMSE": ours**0.5,
        "over oracle": (ours / best) ** 0.5,
        "coverage": coverage,
        "converged": converged,
        "CPU s": seconds,
    }


def abortion(folder: Path) -> pd.DataFrame:
    """Violent crime, with the year dummies forced in, by default and without leaning."""
    data = pd.read_csv(folder / "design_violent.csv.gz")
    years = data.filter(regex="^year")
    controls, rows = data.drop(columns=["state", "y", "d", *years]), {}
    for odds in ((3.0, 1.5), (-5.0, 5.0)):
        for seed in range(3):
            start = time.process_time()
            found = bsur.treatment_effects(
                data["y"], data["d"], controls, years, seed=seed, confounder_odds=odds, cores=1
            )
            rows[str(odds), seed] = {**found.table.iloc[0], "CPU s": time.process_time() - start}
    return pd.DataFrame(rows).T.rename_axis(["confounder_odds", "seed"])


def plot(errors: pd.DataFrame, path: Path) -> None:
    figure, axes = plt.subplots(figsize=(7.5, 4), layout="constrained")
    for (name, row), marker in zip(errors.iterrows(), ("o", "s", "^", "D", ""), strict=True):
        style = {"color": "black", "linestyle": "--"} if name == "oracle" else {}
        axes.plot(row, marker=marker, label=name, linewidth=2.5 if name == "bsur" else 1.2, **style)
    axes.set(yscale="log", ylabel="Root mean squared error of the effect")
    axes.set_xlabel("Confounders among the treatment's six predictors (n = 100, 49 controls)")
    ticks = [0.04, 0.06, 0.1, 0.2, 0.4]
    axes.set_yticks(ticks, map(str, ticks))
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--repeats", type=int, default=200, help="data sets per point of the plot")
    parser.add_argument("--plot", type=Path, default=Path("treatment-effects.png"))
    parser.add_argument("--abortion", type=Path, help="a folder with design_violent.csv.gz")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", bsur.ConvergenceWarning)
    errors = compare(arguments.repeats)
    plot(errors, arguments.plot)
    print((errors / errors.loc["oracle"]).round(2).to_string(), flush=True)
    rows = {
        (name, overlap): measure(scenario, overlap, arguments.repeats)
        for name, scenario in SCENARIOS.items()
        for overlap in (0, 3, 6)
    }
    print(pd.DataFrame(rows).T.rename_axis(["scenario", "overlap"]).round(3).to_string())
    if arguments.abortion:
        print(abortion(arguments.abortion).round(3).to_string())
    print(f"{time.process_time():.0f} CPU seconds")


if __name__ == "__main__":
    main()

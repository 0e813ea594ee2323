"""The rows of features.py. Each prepares its inputs and returns the job that is timed."""

import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from io import BytesIO
from json import loads
from pathlib import Path
from signal import SIGINT

import numpy as np
import pandas as pd
from matplotlib import pyplot
from processes import FitFailed
from workloads import Workload

import bsur

# It may return False, or a result with `converged`, to tell that a fit has not converged.
Job = Callable[[], object]

SEED = 1
_GAPS = 0.1
_PLOTS = [
    *("pip", "coef", "manhattan", "hotspots", "graph", "effects"),
    *("traces", "agreement", "predictive", "residuals"),
]


@dataclass
class Study:
    """A workload as a user would hold it, and the fits that several rows need."""

    workload: Workload
    max_time: float
    folder: Path
    cpp: Path | None

    @cached_property
    def X(self) -> pd.DataFrame:
        return pd.DataFrame(self.workload.X).add_prefix("snp").rename(index="m{}".format)

    @cached_property
    def Y(self) -> pd.DataFrame:
        return pd.DataFrame(self.workload.Y, self.X.index).add_prefix("trait")

    @cached_property
    def gappy(self) -> pd.DataFrame:
        return self.Y.mask(self.rng.random(self.Y.shape) < _GAPS)

    @property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng(SEED)

    @cached_property
    def fit(self) -> bsur.Fit:
        return self.fitting()()

    @cached_property
    def gappy_fit(self) -> bsur.Fit:
        return self.fitting(Y=self.gappy)()

    def fitting(self, **options: object) -> Callable[[], bsur.Fit]:
        usual = {"X": self.X, "Y": self.Y, "seed": SEED, "max_time": self.max_time}
        return partial(bsur.fit, progress=False, **usual | options)


def mrf(study: Study) -> Job:
    """Each predictor's cells are joined from one response to the next."""
    from scipy.sparse import eye_array

    _, p, s = study.workload.shape
    edges = eye_array(p * s, k=p) + eye_array(p * s, k=-p)
    return study.fitting(selection=bsur.MRF(edges, d=-np.log(p), e=1))


def meta_covariates(study: Study) -> Job:
    """One annotation is higher where a predictor acts, and one is noise."""
    values = pd.DataFrame(study.rng.normal(size=(study.X.shape[1], 2)), study.X.columns)
    values[0] += study.workload.truth.any(axis=1)
    return study.fitting(selection=bsur.MetaCovariates(values.add_prefix("score")))


def network(study: Study) -> Job:
    """Neighbouring responses are the likeliest to be linked."""
    places = np.arange(study.Y.shape[1])
    distance = np.log1p(np.abs(places - places[:, None]))
    return study.fitting(covariance=bsur.Network({"distance": distance}))


def groups(study: Study) -> Job:
    """Ten samples share a cage."""
    cage = np.arange(len(study.Y)) // 10
    effects = study.rng.normal(0, 0.5, (cage.max() + 1, study.Y.shape[1]))
    return study.fitting(Y=study.Y + effects[cage], groups=pd.Series(cage, name="cage"))


def weights(study: Study) -> Job:
    return study.fitting(weights=study.rng.uniform(0.5, 2, len(study.Y)))


def restrictions(study: Study) -> Job:
    """A covariate has one coefficient in all equations."""
    age = pd.DataFrame({"age": study.rng.normal(size=len(study.Y))}, study.Y.index)
    shared = " = ".join(f"age[{response}]" for response in study.Y)
    return study.fitting(Y=study.Y + age.to_numpy(), covariates=age, restrictions=shared)


def treatment(study: Study) -> Job:
    """The first response is the outcome, and its predictors are confounders."""
    confounders = study.X.loc[:, study.workload.truth[:, 0]]
    dose = (confounders.sum(axis=1) + study.rng.normal(size=len(study.Y))).rename("dose")
    return partial(bsur.treatment_effects, study.Y.iloc[:, 0] + dose / 2, dose, study.X, seed=SEED)


def block_l0(study: Study) -> Job:
    blocks = np.arange(study.X.shape[1]) % 2
    return partial(bsur.block_l0, study.X, study.Y.iloc[:, 0], blocks, seed=SEED)


def method(name: str, fit: str = "fit", **options: object) -> Callable[[Study], Job]:
    return lambda study: partial(getattr(getattr(study, fit), name), **options)


def diagnostics(study: Study) -> Job:
    fit = study.fit
    return lambda: (fit.diagnostics.pip, fit.diagnostics.edge_prob, fit.diagnostics.worst())


def plot(name: str, study: Study) -> Job:
    draw = getattr(study.fit.plot, name)

    def job() -> None:
        figure = draw()
        figure.savefig(BytesIO(), format="png")
        pyplot.close(figure)

    return job


def load(study: Study) -> Job:
    study.fit.save(path := study.folder / "fit.bsur")
    return lambda: bsur.load(path).pip


def command_line(*arguments: object) -> None:
    command = [sys.executable, "-m", "bsur", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        raise FitFailed(f"exit status {done.returncode}: {done.stderr[-500:]}")


def through_files(suffix: str, write: Callable[[pd.DataFrame, Path], object], study: Study) -> Job:
    x, y, out = (study.folder / name for name in (f"X.{suffix}", f"Y.{suffix}", suffix))
    write(study.X.astype(np.int8), x)
    write(study.Y, y)
    limits = "--seed", SEED, "--max-time", study.max_time

    def job() -> bool:
        command_line("fit", "--x", x, "--y", y, "--out", out, *limits)
        return loads((out / "run.json").read_text())["converged"]

    return job


def through_cpp(study: Study) -> Job:
    """The program has no limit of time, but Ctrl-C ends it with the draws so far."""
    x, y = study.folder / "X.txt", study.folder / "Y.txt"
    np.savetxt(x, study.X, "%d")
    np.savetxt(y, study.Y)
    command = [study.cpp, x, y, str(SEED)]

    def job() -> bool:
        streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, text=True, **streams) as program:
            try:
                _, said = program.communicate(timeout=study.max_time)
            except subprocess.TimeoutExpired:
                program.send_signal(SIGINT)
                _, said = program.communicate()
        if program.returncode != 0:
            raise FitFailed(f"exit status {program.returncode}: {said[-500:]}")
        return "not converged" not in said

    return job


# By group and name.
ROWS: dict[str, dict[str, Callable[[Study], Job]]] = {
    "fit": {
        "default": lambda study: lambda: study.fit,
        "BetaBernoulli": lambda study: study.fitting(selection=bsur.BetaBernoulli()),
        "Bernoulli": lambda study: study.fitting(selection=bsur.Bernoulli(4 / study.X.shape[1])),
        "MRF": mrf,
        "MetaCovariates": meta_covariates,
        "Dense": lambda study: study.fitting(covariance="dense"),
        "Diagonal": lambda study: study.fitting(covariance="diagonal"),
        "Network": network,
        "gaps": lambda study: lambda: study.gappy_fit,
        "weights": weights,
        "groups": groups,
        "restrictions": restrictions,
    },
    "model": {"treatment_effects": treatment, "block_l0": block_l0},
    "result": {
        "predict": lambda study: partial(study.fit.predict, study.X, interval=0.9),
        "signals": method("signals"),
        "credible_sets": method("credible_sets", purity=0.5),
        "coef_table": method("coef_table"),
        "loo": method("loo"),
        "diagnostics": diagnostics,
        "save": lambda study: partial(study.fit.save, study.folder / "fit.bsur"),
        "load": load,
        "to_arviz": method("to_arviz"),
        "report": lambda study: partial(study.fit.report, study.folder / "report.html"),
    },
    "gaps": {"impute": method("impute", "gappy_fit"), "loo": method("loo", "gappy_fit")},
    "plot": {name: partial(plot, name) for name in _PLOTS},
    "cli": {
        "start": lambda study: partial(command_line, "--version"),
        "csv": partial(through_files, "csv", pd.DataFrame.to_csv),
        "parquet": partial(through_files, "parquet", pd.DataFrame.to_parquet),
        "npy": partial(through_files, "npy", lambda table, path: np.save(path, table)),
    },
    "cpp": {"fit": through_cpp},
}

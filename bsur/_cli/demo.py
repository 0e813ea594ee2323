"""`bsur demo`: simulates a study with a known truth, fits it and compares."""

import time
from argparse import Namespace

import numpy as np
import pandas as pd

import bsur
from bsur._arguments import integer
from bsur._cli.status import Status

_SAMPLES, _MARKERS, _TRAITS = 400, 300, 8
_EDGES = [(0, 1), (1, 2), (2, 3), (4, 5), (5, 6)]


def simulate(seed: int) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Genotypes, traits and the true effects: one hotspot, and a marker of its own per trait."""
    rng = np.random.default_rng(seed)
    markers = [f"marker{j + 1}" for j in range(_MARKERS)]
    traits = [f"trait{k + 1}" for k in range(_TRAITS)]
    X = rng.binomial(2, rng.uniform(0.2, 0.5, _MARKERS), (_SAMPLES, _MARKERS)).astype(np.int8)
    hotspot, *private = rng.choice(_MARKERS, 1 + _TRAITS, replace=False)
    active = np.zeros((_MARKERS, _TRAITS), bool)
    active[hotspot, :6] = active[private, range(_TRAITS)] = True
    coef = active * rng.choice([-1, 1], active.shape) * rng.uniform(0.35, 0.6, active.shape)
    noise = rng.standard_normal((_SAMPLES, _TRAITS))
    for parent, child in _EDGES:
        noise[:, child] = 0.6 * noise[:, parent] + 0.8 * noise[:, child]
    return (
        pd.DataFrame(X, columns=markers),
        pd.DataFrame(X @ coef + noise, columns=traits),
        pd.DataFrame(coef, markers, traits),
    )


def run_demo(arguments: Namespace) -> Status:
    X, Y, coef = simulate(integer("--seed", arguments.seed, range(2**64)))
    started = time.perf_counter()
    fit = bsur.fit(X, Y, seed=arguments.seed)
    seconds = time.perf_counter() - started
    print(f"Fitted a simulated study in {seconds:.2f} s ({bsur.vector_level} vector code).\n")
    print(fit.summary())

    chosen = fit.selected()
    cells = zip(chosen["predictor"], chosen["response"], strict=True)
    hits = sum(bool(coef.at[cell]) for cell in cells)
    edges = np.triu(fit.edge_prob.to_numpy() > 0.5)
    links = sum(int(edges[edge]) for edge in _EDGES)
    print(
        "\nAgainst the truth:\n"
        f"  effects  {hits} of {np.count_nonzero(coef)} found, {len(chosen) - hits} false\n"
        f"  edges    {links} of {len(_EDGES)} found, {edges.sum() - links} false\n"
        f"  hotspot  {fit.hotspots()['predictor'][0]} ranked first; "
        f"the true one is {(coef != 0).sum(axis=1).idxmax()}"
    )
    return Status.INTERRUPTED if fit.stop == "cancelled" else Status.DONE

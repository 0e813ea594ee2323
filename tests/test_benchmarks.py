"""The benchmark scripts run, without peers, and their tables hold what they say."""

import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sampler_cases import genotype_study
from sklearn.metrics import average_precision_score
from wrapper_cases import ENVIRONMENT

import bsur

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Memory is read from /proc.")

X, Y = genotype_study(50, 12, 3)
TRUTH = np.zeros((12, 3), int)
TRUTH[3] = TRUTH[-1, 0] = 1


def run(script, *arguments):
    command = [sys.executable, Path(__file__).parents[1] / "benchmarks" / script, *arguments]
    return subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True)


def rows_of(done):
    assert done.returncode == 0, done.stderr
    lines = [line[2:-2].split(" | ") for line in done.stdout.splitlines() if line.startswith("|")]
    return [dict(zip(lines[0], line, strict=True)) for line in lines[2:]]


@pytest.fixture
def data(tmp_path):
    (tmp_path / "own").mkdir()
    # Eighths pass through text unchanged.
    for name, table in {"X": X, "Y": np.round(8 * Y) / 8, "gamma_true": TRUTH}.items():
        pd.DataFrame(table).to_csv(tmp_path / "own" / f"{name}.csv.gz")
    return tmp_path


def own_pips(seeds, **options):
    return [bsur.fit(X, np.round(8 * Y) / 8, seed=s, **options).pip.to_numpy() for s in seeds]


def test_compare_scores_the_fits_and_plots_them(data):
    done = run("compare.py", "own", "--data", data, "--out", data / "out", "--quick", "--peers")
    row = rows_of(done)[-1]
    assert (row["Tool"], row["Run"]) == ("bsur", "1 x (25 + 25)")
    pips = own_pips((1, 2), chains=1, tune=25, draws=25)
    precision = np.mean([average_precision_score(TRUTH.ravel(), pip.ravel()) for pip in pips])
    assert float(row["AP"]) == pytest.approx(precision, abs=1e-3)
    variance = float(row["Variance x CPU s"]) / float(row["CPU s"])
    assert variance == pytest.approx(((pips[0] - pips[1]) ** 2).sum() / 2, rel=0.06)
    assert (data / "out" / "compare.md").read_text() == done.stdout
    assert {"own", "bsur"} <= set(
        ElementTree.parse(data / "out" / "compare.svg").getroot().itertext()
    )


def test_scale_compares_the_seeds(data):
    own, tiny = rows_of(run("scale.py", "own", "tiny", "--data", data))
    assert (tiny["n x p x s"], tiny["Converged"]) == ("80 x 40 x 4", "2 of 2")
    assert float(own["pip gap"]) == pytest.approx(np.ptp(own_pips((0, 1)), axis=0).max(), abs=1e-3)


def test_an_unknown_workload_is_refused_before_any_run():
    done = run("scale.py", "tiny", "eqtl")
    assert (done.returncode, done.stdout) == (1, "")
    assert "No workload eqtl" in done.stderr


def test_features_has_a_time_for_each_row_and_size():
    rows = ["fit", "model", "gaps", "result.load", "plot.graph", "cli.parquet", "cpp"]
    table = rows_of(run("features.py", "--sizes", "40x12x3", "--rows", *rows))
    cells = {row["CPU s at n x p x s"].strip("`"): row["40 x 12 x 3"] for row in table}
    assert {"fit.default", "fit.Network", "model.block_l0", "gaps.loo", *rows[3:-1]} <= set(cells)
    assert not {"cpp.fit", "result.report"} & set(cells)
    assert all(float(cell) > 0 for cell in cells.values())


@pytest.mark.parametrize(
    ("script", "ending"),
    [
        ("trap 'echo not converged >&2; exit' INT; while :; do sleep 0.05; done", "†"),
        ("exit 1", "failed"),
    ],
)
def test_features_marks_a_program_that_runs_out_of_time_or_fails(tmp_path, script, ending):
    (program := tmp_path / "fit_files").write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    options = "--sizes", "40x12x3", "--rows", "cpp", "--cpp", program, "--max-time", "0.5"
    (row,) = rows_of(run("features.py", *options))
    assert row["40 x 12 x 3"].endswith(ending)

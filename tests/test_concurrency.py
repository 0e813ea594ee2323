"""Fits in threads and in forked processes give what they give alone."""

import multiprocessing
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from wrapper_cases import short_fit, study

import bsur

X, Y, COVARIATES = study()
GAPS = Y.mask(np.random.default_rng(0).random(Y.shape) < 0.1)
JOBS = {
    "default": lambda: short_fit(X, Y, COVARIATES, cores=2).coef,
    "gaps": lambda: short_fit(X, GAPS, cores=2).impute().mean,
    "kinship": lambda: short_fit(X, Y, kinship="markers", cores=2).fitted,
    "network": lambda: short_fit(X, Y, covariance=bsur.Network(), cores=2).edge_prob,
    "block_l0": lambda: bsur.block_l0(X, Y["hdl"], seed=1).pilot_pip,
    "treatment": lambda: (
        bsur.treatment_effects(
            Y["bmi"] > 0, COVARIATES, X, family="binomial", seed=1, draws=50, cores=2
        ).table
    ),
}


def run(name):
    return JOBS[name]().to_numpy()


@pytest.fixture(scope="module")
def alone():
    return [run(name) for name in JOBS]


def test_fits_in_threads_do_not_disturb_each_other(alone):
    with ThreadPoolExecutor(2 * len(JOBS)) as pool:
        np.testing.assert_equal(list(pool.map(run, [*JOBS] * 3)), alone * 3)


def test_threads_can_share_one_fit(tmp_path):
    path = tmp_path / "fit.bsur"

    def read(fit):
        fit.save(path)
        return [bsur.load(path).summary(), fit.predict(X, interval=0.9).upper.to_numpy()]

    expected = read(short_fit(X, GAPS))
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_equal(list(pool.map(read, [short_fit(X, GAPS)] * 4)), [expected] * 4)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_a_process_forked_while_a_fit_runs_can_fit_and_extend(alone, monkeypatch):
    expected = short_fit(X, Y).extend(20).coef.to_numpy()
    earlier = short_fit(X, Y)
    monkeypatch.setitem(JOBS, "extend", lambda: earlier.extend(20).coef)
    running, forked = threading.Event(), threading.Event()

    def until_forked(*_):
        running.set()
        if forked.is_set():
            raise InterruptedError

    monkeypatch.setattr("bsur._running.progress.ProgressBar.update", until_forked)
    with ThreadPoolExecutor(1) as thread:
        endless = thread.submit(short_fit, X, GAPS, draws=10**9, cores=2, progress=True)
        try:
            assert running.wait(120)
            pool = multiprocessing.get_context("fork").Pool(1)
        finally:
            forked.set()
    assert isinstance(endless.exception(), InterruptedError)
    with pool:
        np.testing.assert_equal(pool.map_async(run, JOBS).get(120), [*alone, expected])

"""Many fits give the same results here, in pools and on a cluster, whatever goes wrong."""

import multiprocessing
import os
import pickle
import warnings
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from clusters import client, die_once  # noqa: F401
from threadpoolctl import threadpool_info
from wrapper_cases import study

import bsur

pytestmark = pytest.mark.filterwarnings("ignore:Job .* has not converged")

X, Y, COVARIATES = study()
SHARED = {"Y": Y, "covariates": COVARIATES, "chains": 2, "draws": 60, "tune": 30, "seed": 1}
JOBS = {f"chr{i}": {"X": X.iloc[:, 2 * i : 2 * i + 2]} for i in range(4)}
JOBS["chr3"] |= {"kinship": "markers"}


@pytest.fixture(scope="module")
def local():
    return bsur.fit_many(JOBS, **SHARED)


@pytest.fixture(scope="module", params=["here", "threads", "processes", "dask"])
def executor(request):
    if request.param == "threads":
        with ThreadPoolExecutor(2) as pool:
            yield pool
    elif request.param == "processes":
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            yield pool
    else:
        yield request.getfixturevalue("client") if request.param == "dask" else None


def assert_same_fits(fits, expected):
    assert list(fits) == list(expected)
    for name, fit in fits.items():
        pd.testing.assert_frame_equal(fit.coef, expected[name].coef, check_exact=True)
        pd.testing.assert_frame_equal(fit.signals(), expected[name].signals(), check_exact=True)


def test_each_fit_is_that_of_its_own_seed(local):
    assert len({fit.seed for fit in local.values()}) == len(JOBS)
    alone = {name: bsur.fit(**JOBS[name], **SHARED | {"seed": local[name].seed}) for name in JOBS}
    assert_same_fits(local, alone)


def test_a_seed_depends_on_the_name_and_not_on_the_other_jobs(local):
    last = {"chr2": JOBS["chr2"]}
    assert bsur.fit_many(last, **SHARED)["chr2"].seed == local["chr2"].seed
    assert bsur.fit_many(last, **SHARED | {"seed": 2})["chr2"].seed != local["chr2"].seed


def test_a_list_gives_a_list_and_a_job_overrides_what_is_shared():
    first, second = bsur.fit_many([{"seed": 7}, {"draws": 80}], X=X, **SHARED)
    assert (first.seed, first.iterations, second.iterations) == (7, 60, 80)
    assert bsur.fit_many([]) == []


def test_results_are_those_of_a_local_run(executor, local):
    threads = threadpool_info()
    assert_same_fits(bsur.fit_many(JOBS, executor, **SHARED), local)
    assert threadpool_info() == threads


def test_warnings_reach_the_caller_with_the_name_of_their_job(executor):
    with pytest.warns(bsur.ConvergenceWarning) as caught:
        bsur.fit_many(JOBS, executor, **SHARED | {"draws": 5})
    ours = [warning for warning in caught if warning.category is bsur.ConvergenceWarning]
    assert [str(warning.message)[:10] for warning in ours] == [f"Job {name!r}" for name in JOBS]
    assert {warning.filename for warning in ours} == {__file__}
    assert "extend" not in str(ours[0].message)


def test_a_failing_job_is_named_and_the_others_are_kept(executor, local):
    with pytest.raises(bsur.JobError, match=r"job 'short' did not finish.*has 5 rows") as caught:
        bsur.fit_many({"short": {"X": np.eye(5)}} | JOBS, executor, **SHARED)
    error = pickle.loads(pickle.dumps(caught.value))
    assert_same_fits(error.fits, local)
    assert {name: type(cause) for name, cause in error.errors.items()} == {"short": ValueError}


def interrupted(stop=False, **options):
    if stop:
        raise KeyboardInterrupt
    return bsur.fit(**options)


def test_an_interrupt_keeps_the_finished_fits():
    with pytest.raises(bsur.JobError, match=r"job 1 .*interrupted.*Nor did 2") as caught:
        bsur.fit_many([{}, {"stop": True}, {}], function=interrupted, X=X, **SHARED)
    assert list(caught.value.fits) == [0]


def mortal(marker=None, fatal=False, **options):
    if fatal:
        os._exit(1)
    if marker:
        die_once(marker)
    return bsur.fit(**options)


def test_a_worker_that_dies_changes_nothing(client, local, tmp_path):  # noqa: F811
    before = set(client.run(os.getpid).values())
    jobs = JOBS | {"chr0": JOBS["chr0"] | {"marker": tmp_path / "died"}}
    assert_same_fits(bsur.fit_many(jobs, client, function=mortal, **SHARED), local)
    assert before - set(client.run(os.getpid).values())


def test_a_pool_that_breaks_loses_only_a_job_that_always_kills_its_worker(local, tmp_path):
    jobs = JOBS | {"chr1": JOBS["chr1"] | {"marker": tmp_path / "died"}}
    with (
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
        pytest.warns(RuntimeWarning, match="new pool of 1 worker"),
        pytest.raises(bsur.JobError, match=r"job 'fatal' .*BrokenProcessPool") as caught,
    ):
        bsur.fit_many(jobs | {"fatal": {"fatal": True}}, pool, function=mortal, **SHARED)
    assert_same_fits(caught.value.fits, local)


def test_jobs_resume_from_their_own_checkpoints_without_a_seed(tmp_path):
    jobs = {name: JOBS[name] | {"checkpoint": tmp_path / name} for name in ("chr0", "chr1")}
    unseeded = SHARED | {"seed": None}
    assert_same_fits(bsur.fit_many(jobs, **unseeded), bsur.fit_many(jobs, **unseeded))
    with pytest.raises(ValueError, match="'chr0' and 'chr1' have the same checkpoint"):
        bsur.fit_many(JOBS, checkpoint=tmp_path / "one", **SHARED)


class Ballast:
    """Large enough for Dask to object, and counts how often this process sends it."""

    sent = 0

    def __reduce__(self):
        Ballast.sent += 1
        return bytes, (bytes(11_000_000),)


def on_one_core(ballast, **options):
    assert len(ballast) == 11_000_000
    assert {options["cores"], *(pool["num_threads"] for pool in threadpool_info())} == {1}
    return bsur.fit(**options)


def test_shared_data_are_sent_once_and_jobs_use_one_core(client):  # noqa: F811
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Sending large graph")
        fits = bsur.fit_many(
            [{}] * 6, client, function=on_one_core, ballast=Ballast(), X=X, **SHARED
        )
    assert (len(fits), Ballast.sent) == (6, 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"jobs": {"X": X}}, "job 'X' must be a dict of keyword arguments"),
        ({"jobs": X}, "jobs must be a list or a dict"),
        ({"jobs": [], "executor": 4}, "executor must be a dask.distributed.Client"),
        ({"jobs": [], "function": "fit"}, "function must be"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(TypeError, match=message):
        bsur.fit_many(**arguments)

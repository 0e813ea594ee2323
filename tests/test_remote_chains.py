"""Chains that run on an executor make the draws of a local run."""

import gc
import multiprocessing
import os
import weakref
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import count

import pytest
from clusters import client, die_once  # noqa: F401
from stateful_cases import CASES, assert_same_draws, run

import bsur
from bsur._running import remote
from bsur._running.executors import as_executor


class Forgetful(Executor):
    """Every task meets a worker that knows nothing, so the task must hold all state."""

    def submit(self, function, *arguments):
        remote._idle.clear()
        future = Future()
        future.set_result(function(*arguments))
        return future


@pytest.mark.parametrize("case", CASES)
def test_new_and_reused_workers_make_the_same_draws(case):
    local = run(case)
    assert_same_draws(run(case, executor=Forgetful()), local)
    with ThreadPoolExecutor(1) as threads:
        sent = run(case, executor=threads)
    assert_same_draws(sent, local)
    assert_same_draws(sent.extend(50), local.extend(50))


def work_or_die(marker, function, *arguments):
    die_once(marker)
    return function(*arguments)


def make_one_task_fatal(executor, marker, monkeypatch):
    calls, submit = count(), executor.submit

    def submit_one_fatal(*task):
        return submit(work_or_die, marker, *task) if next(calls) == 9 else submit(*task)

    monkeypatch.setattr(executor, "submit", submit_one_fatal)


def test_a_pool_of_processes_whose_worker_dies(tmp_path, monkeypatch):
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        make_one_task_fatal(pool, tmp_path / "died", monkeypatch)
        with pytest.warns(RuntimeWarning, match="new pool of 1 worker"):
            assert_same_draws(run("latent", executor=pool), run("latent"))


def test_workers_that_keep_dying_end_the_fit():
    with (
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), os._exit, (1,)) as pool,
        pytest.warns(RuntimeWarning, match="new pool"),
        pytest.raises(BrokenProcessPool),
    ):
        run(executor=pool)


def test_a_cluster_whose_worker_dies(client, tmp_path, monkeypatch):  # noqa: F811
    cluster = as_executor(client)
    make_one_task_fatal(cluster, tmp_path / "died", monkeypatch)
    assert_same_draws(run(executor=cluster), run())
    assert (tmp_path / "died").exists()


def test_a_finished_fit_keeps_no_data_on_the_cluster(client, monkeypatch):  # noqa: F811
    cluster, held = as_executor(client), []
    hold = cluster.hold

    def watched(value):
        future = hold(value)
        held.append(weakref.ref(future))
        return future

    monkeypatch.setattr(cluster, "hold", watched)
    fit = run(executor=cluster, draws=20)
    gc.collect()
    assert [future() for future in held] == [None]
    assert fit.extend(20).iterations == 40


class Stalling(Forgetful):
    """Never runs the tasks after so many."""

    def __init__(self, tasks):
        self.left, self.waiting = tasks, []

    def submit(self, function, *arguments):
        self.left -= 1
        if self.left >= 0:
            return super().submit(function, *arguments)
        self.waiting.append(Future())
        return self.waiting[-1]


def test_a_stalled_executor_stops_at_the_time_limit():
    stalling = Stalling(0)
    with pytest.raises(TimeoutError):
        run(executor=stalling, max_time=0.3)
    assert [future.cancelled() for future in stalling.waiting] == [True, True]


def test_ctrl_c_keeps_the_draws_and_the_checkpoint_goes_on_locally(tmp_path, monkeypatch):
    stalling, wait = Stalling(8), remote.wait

    def interrupt_when_stalled(*arguments):
        if stalling.waiting:
            raise KeyboardInterrupt
        return wait(*arguments)

    monkeypatch.setattr(remote, "wait", interrupt_when_stalled)
    with pytest.warns(bsur.ConvergenceWarning, match="interrupted"):
        stopped = run(executor=stalling, checkpoint=tmp_path / "state")
    assert stopped.pip.loc["snp1", "hdl"] > 0.9
    assert_same_draws(run(checkpoint=tmp_path / "state"), run())


def test_other_things_are_not_executors():
    with pytest.raises(TypeError, match="executor"):
        run(executor=4)

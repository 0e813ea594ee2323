"""Many independent fits, here or on an executor, with the same results either way."""

import hashlib
import os
import pickle
from collections.abc import Callable, Generator, Hashable, Mapping, Sequence
from concurrent.futures import CancelledError, Executor, Future, as_completed
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeAlias, TypeVar, overload

from bsur._arguments import flag, optional, seed_number, wrong_type
from bsur._findings.diagnostics import EXTEND_ADVICE
from bsur._fitting import fit
from bsur._results import Fit
from bsur._running.blas import ONE_BLAS_THREAD
from bsur._running.executors import ExecutorLike, as_executor, is_lost, share, with_successors
from bsur._running.progress import is_interactive
from bsur._wording import collected_warnings, counted, shown, some, warn

Job: TypeAlias = Mapping[str, Any]
Name = TypeVar("Name", bound=Hashable)


class JobError(RuntimeError):
    """Some jobs of `fit_many` did not finish.

    Attributes:
        fits: The fits of the others, by name or position.
        errors: What ended each of those jobs, by name or position.
    """

    def __init__(self, fits: dict[Any, Fit], errors: dict[Any, BaseException]) -> None:
        self.fits, self.errors = fits, errors
        name, error = next(iter(errors.items()))
        others = f" Nor did {some(list(errors)[1:])} finish." if len(errors) > 1 else ""
        super().__init__(
            f"job {shown(name)} did not finish: {error!r}.{others} This error's .fits has the "
            f"{counted(len(fits), 'finished fit')}, and its .errors every cause."
        )

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        return type(self), (self.fits, self.errors)


class _Finished(NamedTuple):
    fit: Fit
    warnings: list[Warning]


_Outcomes: TypeAlias = Generator[tuple[Hashable, _Finished | BaseException], None, None]


@overload
def fit_many(
    jobs: Mapping[Name, Job], executor: "ExecutorLike | None" = None, **shared: Any
) -> dict[Name, Fit]: ...


@overload
def fit_many(
    jobs: Sequence[Job], executor: "ExecutorLike | None" = None, **shared: Any
) -> list[Fit]: ...


def fit_many(
    jobs: Mapping[Name, Job] | Sequence[Job],
    executor: "ExecutorLike | None" = None,
    *,
    function: Callable[..., Fit] = fit,
    seed: int | None = None,
    progress: bool | None = None,
    **shared: Any,
) -> dict[Name, Fit] | list[Fit]:
    """Runs independent fits. Like pickled fits, they hold neither the data nor the chains.

    Args:
        jobs: Each fit's own keyword arguments, in a list or in a dict by name. The fits come back
            in the same form and order.
        executor: A Dask client or a `concurrent.futures.Executor`, on which each fit has one
            core unless `cores` is given. None runs the fits here, one after another.
        function: `bsur.fit`, `bsur.fit_summary`, or a function that passes `seed`, `cores` and
            `progress` on to one of them.
        seed: With a job's name or position, fixes its seed, unless the job has its own. None
            leaves each job to draw one, or to take that of its checkpoint.
        progress: Count the finished jobs after a second; None on a terminal or in a notebook.
        shared: Keyword arguments for all jobs. A job's own take precedence.

    Raises:
        JobError: Some jobs failed, or Ctrl-C stopped them. It holds the fits of the others.
    """
    from tqdm import tqdm

    seed = optional(seed_number, "seed", seed)
    show = is_interactive() if progress is None else flag("progress", progress)
    seeded = _seeded(jobs, seed)
    _require_own_checkpoints(seeded, shared.get("checkpoint"))
    if not callable(function):
        raise wrong_type("function", "bsur.fit or a function that calls it", function)
    call = partial(function, **{"cores": None if executor is None else 1} | shared, progress=False)
    outcomes = _here(call, seeded) if executor is None else _on(as_executor(executor), call, seeded)
    ended: dict[Hashable, _Finished | BaseException] = {}
    with closing(outcomes), suppress(KeyboardInterrupt):
        for name, outcome in tqdm(outcomes, "Fits", len(seeded), disable=not show, delay=1):
            ended[name] = outcome
    fits = _fits({name: ended.get(name, CancelledError("interrupted")) for name in seeded})
    return fits if isinstance(jobs, Mapping) else list(fits.values())


def _seeded(jobs: object, seed: int | None) -> dict[Hashable, Job]:
    """A seed depends on the job's name alone, so a few jobs can be run again without the rest."""
    if not isinstance(jobs, Mapping | Sequence) or isinstance(jobs, str):
        raise wrong_type("jobs", "a list or a dict of jobs", jobs)
    seeded: dict[Hashable, Job] = {}
    for name, job in jobs.items() if isinstance(jobs, Mapping) else enumerate(jobs):
        if not isinstance(job, Mapping):
            raise wrong_type(f"job {shown(name)}", "a dict of keyword arguments", job)
        derived = int.from_bytes(hashlib.sha256(f"{seed} {name}".encode()).digest()[:4])
        own = job.get("seed")
        seeded[name] = {**job, "seed": derived if own is None and seed is not None else own}
    return seeded


def _require_own_checkpoints(jobs: dict[Hashable, Job], shared: object) -> None:
    owners: dict[Path, Hashable] = {}
    for name, job in jobs.items():
        path = job.get("checkpoint", shared)
        if not isinstance(path, str | os.PathLike):
            continue
        if (owner := owners.setdefault(Path(path).resolve(), name)) is not name:
            raise ValueError(
                f"jobs {shown(owner)} and {shown(name)} have the same checkpoint, {path}: give "
                "each job its own"
            )


def _run(job: Job, call: partial[Fit]) -> bytes:
    """Pickles here, so that it is the job that finds the loci and answers for any failure."""
    with ONE_BLAS_THREAD, collected_warnings() as warnings:
        return pickle.dumps(_Finished(call(**job), warnings), pickle.HIGHEST_PROTOCOL)


def _here(call: partial[Fit], jobs: dict[Hashable, Job]) -> _Outcomes:
    for name, job in jobs.items():
        try:
            finished = pickle.loads(_run(job, call))
        except Exception as error:
            yield name, error
        else:
            if getattr(finished.fit, "stop", None) == "cancelled":  # The fit took the Ctrl-C.
                return
            yield name, finished


def _on(executor: Executor, call: partial[Fit], jobs: dict[Hashable, Job]) -> _Outcomes:
    """Jobs that were lost with a pool run again, except one that kills a worker of its own."""
    with closing(with_successors(executor)) as pools:
        for pool, one_by_one in pools:
            lost = {}
            with closing(_submitted(pool, call, jobs)) as outcomes:
                for name, outcome in outcomes:
                    if isinstance(outcome, BaseException) and is_lost(pool, outcome):
                        lost[name] = outcome
                    else:
                        yield name, outcome
            jobs = {name: job for name, job in jobs.items() if name in lost}
            if jobs and one_by_one:
                first = next(iter(jobs))
                del jobs[first]
                yield first, lost[first]
            if not jobs:
                return


def _submitted(executor: Executor, call: partial[Fit], jobs: dict[Hashable, Job]) -> _Outcomes:
    handle = share(executor, call)
    pending: dict[Future[bytes], Hashable] = {}
    try:
        for name, job in jobs.items():
            try:
                pending[executor.submit(partial(_run, job), handle)] = name
            except Exception as error:
                yield name, error
        for future in as_completed(pending):
            name = pending.pop(future)
            failure = CancelledError() if future.cancelled() else future.exception()
            yield name, pickle.loads(future.result()) if failure is None else failure
    finally:
        for future in pending:
            future.cancel()


def _fits(outcomes: dict[Hashable, _Finished | BaseException]) -> dict[Any, Fit]:
    """Repeats the jobs' warnings, and then raises if any of them failed."""
    fits, errors = {}, {}
    for name, outcome in outcomes.items():
        if isinstance(outcome, BaseException):
            errors[name] = outcome
            continue
        fits[name] = outcome.fit
        for warning in outcome.warnings:
            text = str(warning).replace(EXTEND_ADVICE, "")  # These fits hold no chains.
            warn(f"Job {shown(name)}: {text}", type(warning))
    if errors:
        raise JobError(fits, errors) from next(iter(errors.values()))
    return fits

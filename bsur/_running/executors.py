"""Makes one kind of executor of a Dask client and of anything from concurrent.futures."""

from collections.abc import Callable, Generator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from bsur._arguments import wrong_type
from bsur._optional import require
from bsur._wording import counted, warn

if TYPE_CHECKING:
    from distributed import Client

ExecutorLike: TypeAlias = "Executor | Client"
T = TypeVar("T")


def as_executor(executor: object) -> Executor:
    """The caller keeps it open: nothing in bsur shuts it down."""
    if isinstance(executor, Executor):
        return executor
    if hasattr(executor, "get_executor"):
        return _Cluster(executor)
    raise wrong_type(
        "executor", "a dask.distributed.Client or a concurrent.futures.Executor", executor
    )


def share(executor: Executor, value: object) -> Any:
    """An argument for `submit` that arrives as `value`, and is sent to a cluster only once."""
    return executor.hold(value) if isinstance(executor, _Cluster) else value


def is_lost(executor: Executor, error: BaseException | None) -> bool:
    """Whether a task went down with a pool of processes, which one worker's death ends for good."""
    return isinstance(executor, ProcessPoolExecutor) and isinstance(error, BrokenProcessPool)


def with_successors(executor: Executor) -> Generator[tuple[Executor, bool], None, None]:
    """The executor, and then a new pool for each that is lost, which lasts until the next.

    Workers mostly die for lack of memory, so each has half as many. The flag marks a new pool of
    one worker, whose death can be blamed on a task.
    """
    yield executor, False
    made_with = vars(executor).get  # A pool has no public record of its arguments.
    workers = made_with("_max_workers", 1)
    while True:
        workers = max(workers // 2, 1)
        warn(
            "A worker died and broke its pool of processes. The work goes on in a new pool of "
            f"{counted(workers, 'worker')}.",
            RuntimeWarning,
        )
        pool = ProcessPoolExecutor(
            workers, made_with("_mp_context"), made_with("_initializer"), made_with("_initargs", ())
        )
        try:
            yield pool, workers == 1
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


class _Cluster(Executor):
    def __init__(self, client: Any) -> None:
        self._client = client
        # Tasks that Dask takes for pure have their arguments hashed, and equal ones run once.
        self._executor: Executor = client.get_executor(pure=False)

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        with _sending_data():
            return self._executor.submit(fn, *args, **kwargs)

    def hold(self, value: object) -> object:
        """As a task, which the scheduler can run again: scattered data die with their worker."""
        with _sending_data():
            return self._client.submit(partial(_data, value), pure=False)


def _data(value: T) -> T:
    return value


def _sending_data() -> Any:
    """Tasks carry data on purpose, so Dask's advice against that is switched off."""
    config = require("dask.config", "dask")
    return config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"})

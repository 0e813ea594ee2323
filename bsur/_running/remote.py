"""Runs the chains of one fit on an executor. The core's tasks and replies are plain bytes."""

import secrets
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from threading import Timer

from bsur._data.handover import Handover
from bsur._native import core
from bsur._running.executors import as_executor, is_lost, share, with_successors

_KEPT_FOR = 60  # Seconds for which a process keeps the prepared data of a fit without a task.
_idle: "dict[str, list[core.ChainWorker]]" = {}  # By fit.
_expiries: dict[str, Timer] = {}


class Delegate:
    """Tasks go without the data, and are sent again with them to a process that has none."""

    def __init__(self, executor: object, data: Handover) -> None:
        self._executors = with_successors(as_executor(executor))
        self._executor, self._is_last = next(self._executors)
        self._data = share(self._executor, data)
        self._fit = secrets.token_hex()

    def __call__(self, tasks: list[bytes], keep_going: Callable[[], bool]) -> list[bytes]:
        while True:
            try:
                return self._replies(tasks, keep_going)
            except Exception as error:
                if self._is_last or not is_lost(self._executor, error):
                    raise
            self._executor, self._is_last = next(self._executors)

    def close(self) -> None:
        """Lets a cluster drop the data, though a traceback may keep this object."""
        self._executors.close()
        self._data = None

    def _replies(self, tasks: list[bytes], keep_going: Callable[[], bool]) -> list[bytes]:
        replies: dict[int, bytes] = {}
        pending: dict[Future[bytes | None], int] = {}
        try:
            for chain, task in enumerate(tasks):
                pending[self._executor.submit(_work, self._fit, task, None)] = chain
            while pending:
                if not keep_going():
                    return []
                for future in wait(pending, 0.1, FIRST_COMPLETED).done:
                    chain = pending.pop(future)
                    if (reply := future.result()) is not None:
                        replies[chain] = reply
                        continue
                    again = self._executor.submit(_work, self._fit, tasks[chain], self._data)
                    pending[again] = chain
        finally:
            for future in pending:
                future.cancel()
        return [replies[chain] for chain in range(len(tasks))]


def _work(fit: str, task: bytes, data: Handover | None) -> bytes | None:
    try:
        worker = _idle[fit].pop()
    except LookupError:
        if data is None:
            return None
        worker = core.ChainWorker(data.native())
    reply = worker.run(task)
    _idle.setdefault(fit, []).append(worker)

    expiry = Timer(_KEPT_FOR, _forget, [fit])
    expiry.daemon = True
    if earlier := _expiries.pop(fit, None):
        earlier.cancel()
    _expiries[fit] = expiry
    expiry.start()
    return reply


def _forget(fit: str) -> None:
    _idle.pop(fit, None)
    _expiries.pop(fit, None)

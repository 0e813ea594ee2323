"""Holds BLAS to one thread while any job of `fit_many` runs in this process."""

from threading import Lock

from threadpoolctl import threadpool_limits


class _OneBlasThread:
    """The number of BLAS threads changes rounding, and with it the draws.

    It belongs to the process, so the first job to start there sets it and the last restores it.
    """

    def __init__(self) -> None:
        self._lock, self._jobs = Lock(), 0

    def __enter__(self) -> None:
        import scipy.linalg  # noqa: F401  It has a BLAS of its own, limited only once loaded.

        with self._lock:
            if not self._jobs:
                self._limits = threadpool_limits(1)
            self._jobs += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._jobs -= 1
            if not self._jobs:
                self._limits.restore_original_limits()


ONE_BLAS_THREAD = _OneBlasThread()

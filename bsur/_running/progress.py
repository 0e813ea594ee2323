"""A progress bar that appears only once a run has taken a while."""

import math
import sys
import time
from typing import Any

DELAY = 1.0  # Seconds.
_PHASES = {"setup": "setting up", "warmup": "warming up", "sampling": "sampling"}
_FORMAT = "{desc:<10} {percentage:3.0f}%|{bar}| {elapsed}{postfix}"


def is_interactive() -> bool:
    return sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)


class ProgressBar:
    def __init__(self) -> None:
        self._started = time.monotonic()
        self._bar: Any = None

    def update(self, phase: str, iterations: int, fraction: float, error: float) -> None:
        if self._bar is None:
            if time.monotonic() - self._started < DELAY:
                return
            from tqdm import tqdm

            self._bar = tqdm(total=1.0, bar_format=_FORMAT, leave=False, dynamic_ncols=True)
        notes = [f"{iterations:,} iterations"] if iterations else []
        if math.isfinite(error):
            notes.append(f"error {error:.3f}")
        self._bar.n = min(1.0, max(0.0, fraction))
        self._bar.set_description_str(_PHASES[phase], refresh=False)
        self._bar.set_postfix_str(", ".join(notes))

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

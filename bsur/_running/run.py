"""One run of the core's sampler: when it ends and how it is watched."""

from collections.abc import Callable
from contextlib import closing, nullcontext
from dataclasses import dataclass
from typing import Any, Self

from bsur._arguments import flag, integer, number, optional
from bsur._native import core
from bsur._running.checkpoint import Checkpoint
from bsur._running.progress import ProgressBar, is_interactive


@dataclass(frozen=True)
class RunOptions:
    draws: int | None
    tolerance: float | None
    max_time: float | None
    cores: int | None
    progress: bool | None
    checkpoint: Checkpoint | None = None
    delegate: Callable[[list[bytes], Callable[[], bool]], list[bytes]] | None = None

    @classmethod
    def checked(
        cls, draws: object, tolerance: object, max_time: object, cores: object, progress: object
    ) -> Self:
        return cls(
            optional(integer, "draws", draws),
            optional(number, "tolerance", tolerance),
            optional(number, "max_time", max_time),
            optional(integer, "cores", cores),
            optional(flag, "progress", progress),
        )


def run(sampler: "core.Sampler", options: RunOptions) -> dict[str, Any]:
    """Runs the chains on from where they are. The result covers all their draws."""
    show = is_interactive() if options.progress is None else options.progress
    naming = options.checkpoint.naming if options.checkpoint else nullcontext
    with closing(ProgressBar()) as bar, naming():
        return sampler.run(
            options.draws,
            options.tolerance,
            options.max_time,
            options.cores,
            bar.update if show else None,
            options.checkpoint.write if options.checkpoint else None,
            options.checkpoint.read() if options.checkpoint else b"",
            options.delegate,
        )

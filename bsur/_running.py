"""One run of the core's sampler: when it ends and how it is watched."""

from contextlib import closing
from dataclasses import dataclass
from typing import Any, Self

from bsur._arguments import flag, integer, number, optional
from bsur._native import core
from bsur._progress import ProgressBar, is_interactive


@dataclass(frozen=True)
class RunOptions:
    draws: int | None
    tolerance: float | None
    max_time: float | None
    cores: int | None
    progress: bool | None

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
    with closing(ProgressBar()) as bar:
        watcher = bar.update if show else None
        return sampler.run(
            options.draws, options.tolerance, options.max_time, options.cores, watcher
        )

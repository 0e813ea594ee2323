"""CPU seconds of every feature, on a usual study and at ten times its n, p and s in turn."""

import argparse
import resource
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib
from feature_rows import ROWS, Job, Study
from processes import FitFailed
from tables import markdown, rounded
from threadpoolctl import threadpool_limits
from workloads import SIMULATED, simulate

Shape = tuple[int, ...]
Rows = dict[str, Callable[[Study], Job]]

SIZES = [(300, 500, 8), (3000, 500, 8), (300, 5000, 8), (300, 500, 80)]
EVERY = {f"{group}.{name}": row for group, rows in ROWS.items() for name, row in rows.items()}
_UNCONVERGED = "†"


def cpu_seconds() -> float:
    """Of all threads, and of the programs that have ended."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def timed(job: Job) -> str:
    start = cpu_seconds()
    result = job()
    seconds = rounded(max(cpu_seconds() - start, 0.001), 2)
    return seconds + _UNCONVERGED * (getattr(result, "converged", result) is False)


def measure(shape: Shape, rows: Rows, max_time: float, cpp: Path | None) -> dict[str, str]:
    cells = {}
    with TemporaryDirectory() as folder, threadpool_limits(1, "blas"):
        study = Study(simulate(*shape, seed=0), max_time, Path(folder), cpp)
        for name, prepare in rows.items():
            try:
                cells[name] = timed(prepare(study))
            except (FitFailed, TimeoutError) as error:
                print(f"{name} failed: {error}", file=sys.stderr)
                cells[name] = "failed"
    return cells


def size(text: str) -> Shape:
    shape = tuple(map(int, text.split("x")))
    if len(shape) != 3 or shape[0] < 20 or shape[2] < 3 or shape[1] < max(3, shape[2] // 4):
        raise argparse.ArgumentTypeError(f"{text} is not n x p x s, or is too small to simulate")
    return shape


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    text = f"groups or single rows (default: all): {', '.join([*ROWS, *EVERY])}"
    add("--rows", nargs="+", choices=[*ROWS, *EVERY], default=list(ROWS), metavar="ROW", help=text)
    add("--sizes", nargs="+", type=size, default=SIZES, metavar="NxPxS", help="such as 300x500x8")
    add("--max-time", type=float, default=12, help="wall seconds per fit (default: %(default)s)")
    add("--cpp", type=Path, help="the program built from examples/cpp; without it, no C++ row")
    options = parser.parse_args()
    if options.cpp and not options.cpp.is_file():
        parser.error(f"--cpp: {options.cpp} is not a file")
    rows = {
        name: row
        for name, row in EVERY.items()
        if {name, name.partition(".")[0]} & {*options.rows} and (options.cpp or name != "cpp.fit")
    }
    if not rows:
        parser.error("the C++ row needs --cpp")
    cpp = options.cpp and options.cpp.resolve()

    matplotlib.use("agg")
    warnings.simplefilter("ignore")
    # Libraries are imported on first use, which no row should pay for.
    in_process = {name: row for name, row in rows.items() if not name.startswith(("cli", "cpp"))}
    measure(SIMULATED["tiny"], in_process, options.max_time, cpp)
    columns = {}
    for shape in options.sizes:
        heading = " x ".join(f"{count:,}" for count in shape)
        print(f"Timing {heading}", file=sys.stderr)
        columns[heading] = measure(shape, rows, options.max_time, cpp)
    table = [
        {"CPU s at n x p x s": f"`{name}`"} | {at: cells[name] for at, cells in columns.items()}
        for name in rows
    ]
    print(markdown(table))
    print(f"{_UNCONVERGED} Not converged. Fits stop after {options.max_time:g} wall seconds.")


if __name__ == "__main__":
    main()

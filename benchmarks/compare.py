"""Runs bsur and the installed peers on the same data, each fit in its own process on one thread."""

import argparse
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from plot import save_plot
from processes import FitFailed, Run, run_fit, staged
from scores import Score, score
from tables import markdown, rounded
from tools import OURS, PEERS, Length, Tool, installed_version, settings_of
from workloads import Workload, load, require_known

import bsur

MOST_SEEDS = 8
SECONDS_FOR_MORE_SEEDS = 8
QUICK_LENGTHS = 2


def repeat(tool: Tool, folder: Path, settings: dict[str, object], quick: bool) -> list[Run]:
    """A sampler gets two seeds and the others one. Short runs get more."""
    fewest, runs, start = 2 if tool.samples else 1, [], time.monotonic()
    for seed in range(1, 1 + (fewest if quick else MOST_SEEDS)):
        if seed > fewest and time.monotonic() - start > SECONDS_FOR_MORE_SEEDS:
            break
        runs.append(run_fit(tool.worker, folder, settings | {"seed": seed}))
    return runs


def foreseen_cpu(length: Length, last: Score | None) -> float:
    if last is None or length.work is None:
        return 0
    return last.cpu * length.work / last.length.work


def climb(
    tool: Tool, workload: Workload, folder: Path, options: argparse.Namespace
) -> Iterator[Score]:
    """Ever longer runs, as far as the limit allows."""
    last, shared = None, settings_of(tool, workload)
    for length in tool.lengths[: QUICK_LENGTHS if options.quick else None]:
        if foreseen_cpu(length, last) <= options.limit:
            runs = repeat(tool, folder, shared | length.settings, options.quick)
            last = score(tool, length, runs, workload.truth)
            yield last


def compare(
    name: str, tools: list[Tool], options: argparse.Namespace
) -> tuple[list[Score], list[str]]:
    """The scores on one workload, and notes on them."""
    workload, scores, notes = load(name, options.data), [], []
    with staged(workload) as folder:
        for tool in tools:
            try:
                for found in climb(tool, workload, folder, options):
                    scores.append(found)
                    print(f"{name}: {tool.name}, {found.length.label}", file=sys.stderr)
            except FitFailed as failure:
                if tool is OURS:
                    raise
                notes.append(f"{tool.name} failed on `{name}` with {failure}")
    if sweeps := [s.cpu / s.length.work for s in scores if s.tool == "BGLR"]:
        notes.append(f"One BGLR sweep of `{name}` takes {rounded(1000 * sweeps[-1])} ms.")
    return scores, notes


def row(name: str, found: Score) -> dict[str, object]:
    return {
        "Workload": f"`{name}`",
        "Tool": found.tool,
        "Run": found.length.label,
        "Seeds": found.seeds,
        "CPU s": rounded(found.cpu),
        "Peak MiB": round(found.peak_mib),
        "Added MiB": round(found.added_mib),
        "AP": "" if found.precision is None else f"{found.precision:.3f}",
        "Variance x CPU s": rounded(found.cost, 2),
    }


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    names = [peer.name for peer in PEERS]
    parser.add_argument("workloads", nargs="*", default=["eqtl", "mqtl"], help="default: eqtl mqtl")
    parser.add_argument("--data", type=Path, help="a folder with a subfolder per real workload")
    parser.add_argument("--out", type=Path, required=True, help="gets compare.md and compare.svg")
    parser.add_argument("--peers", nargs="*", choices=names, default=names, help="default: all")
    parser.add_argument("--quick", action="store_true", help="only the shortest runs, fewest seeds")
    parser.add_argument(
        "--limit",
        type=float,
        default=100,
        help="skip a run that would take more CPU seconds (default: %(default)s)",
    )
    return parser.parse_args()


def main() -> None:
    options = parse()
    require_known(options.workloads, options.data)
    options.out.mkdir(parents=True, exist_ok=True)
    tools, versions = [OURS], [f"bsur {bsur.__version__} ({bsur.vector_level})"]
    for peer in PEERS:
        if peer.name in options.peers:
            version = installed_version(peer)
            versions.append(f"{peer.name} {version or 'not installed'}")
            if version:
                tools.append(peer)

    results, notes = {}, [", ".join(versions) + "."]
    for name in options.workloads:
        results[name], more = compare(name, tools, options)
        notes += more
    table = markdown([row(name, found) for name, scores in results.items() for found in scores])
    report = "\n".join([table, *notes, ""])
    print(report, end="")
    (options.out / "compare.md").write_text(report)
    save_plot(results, options.out / "compare.svg")


if __name__ == "__main__":
    main()

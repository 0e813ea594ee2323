"""Limits that the system really enforces end in a clear error, and lose nothing."""

import json
import subprocess
import sys

import pytest
from wrapper_cases import ENVIRONMENT

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="relies on Linux's limits")

PREAMBLE = """
import json, resource, warnings
from pathlib import Path
import numpy as np
import bsur

warnings.simplefilter("ignore")
rng = np.random.default_rng(0)

def under(kind, limit, job):
    before = resource.getrlimit(kind)
    resource.setrlimit(kind, (limit, before[1]))
    try:
        return job()
    except (MemoryError, OSError) as error:
        return f"{type(error).__name__}: {error}"
    finally:
        resource.setrlimit(kind, before)

def with_room(megabytes, job):
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    return under(resource.RLIMIT_AS, in_use + (megabytes << 20), job)

def fit(X, **options):
    Y = X[:, :1] + np.random.default_rng(1).normal(size=(len(X), 2))
    return bsur.fit(X, Y, seed=1, draws=20, tune=20, **options)
"""


def answer(script, folder, **options):
    """What the script leaves in `found`, in a process of its own."""
    done = subprocess.run(
        [sys.executable, "-c", f"{PREAMBLE}{script}\nprint(json.dumps(found))"],
        cwd=folder,
        env=ENVIRONMENT,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
        **options,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_a_memory_cap_gives_the_answer_or_a_memory_error(tmp_path):
    script = """
X = rng.normal(size=(100, 1000))
fit(X[:, :5], cores=1)
jobs = [
    lambda: bool(fit(X, cores=4).pip.iloc[0].min() > 0.9),
    lambda: bool(bsur.block_l0(X, X[:, 0] + X[:, 1], seed=1).support.sum() == 2),
]
found = [[with_room(room, job) for room in (4, 10, 20, 30, 50, 2000)] for job in jobs]
"""
    fits, searches = answer(script, tmp_path)
    assert "needs about" in fits[0]
    assert fits[-1] is searches[-1] is True
    for outcome in fits + searches:
        assert outcome is True or outcome.startswith("MemoryError")
        assert "bad_alloc" not in str(outcome)


def test_a_fit_makes_do_with_the_threads_that_it_can_start(tmp_path):
    def with_large_stacks():
        resource.setrlimit(resource.RLIMIT_STACK, (512 << 20, 512 << 20))

    script = """
X = rng.normal(size=(50, 5))
job = lambda: fit(X, chains=8, cores=8).coef.to_numpy().tolist()
found = [with_room(400, job), with_room(950, job), job()]
"""
    no_thread, one_thread, free = answer(script, tmp_path, preexec_fn=with_large_stacks)
    assert no_thread.startswith("MemoryError: cannot start a thread")
    assert one_thread == free


def test_a_write_that_runs_out_of_room_leaves_the_earlier_file(tmp_path):
    script = """
path = Path("fit.bsur")
earlier, later = (fit(rng.normal(size=(50, p))) for p in (5, 50))
earlier.save(path)
saved = path.read_bytes()
limits = 0, 100, len(saved) // 2, len(saved)
errors = [under(resource.RLIMIT_FSIZE, limit, lambda: later.save(path)) for limit in limits]
found = errors, path.read_bytes() == saved, bsur.load(path).summary() == earlier.summary()
"""
    errors, unchanged, opens = answer(script, tmp_path)
    assert all("File too large" in error for error in errors)
    assert unchanged
    assert opens
    assert [path.name for path in tmp_path.iterdir()] == ["fit.bsur"]

"""The programs in examples/ build against the installed package and make Python's draws."""

import io
import os
import re
import shutil
import subprocess
import sys
import threading
import time
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from wrapper_cases import ENVIRONMENT, study

import bsur
from bsur._native import usable_levels

ROOT = Path(__file__).parents[1]
BUILT = shutil.ignore_patterns("build")
SEED = 5
X, Y = (table.to_numpy() for table in study()[:2])
# A fit that lasts far longer than these tests let it.
LONG = np.split(np.random.default_rng(0).normal(size=(100, 2100)), [2000], axis=1)


@pytest.fixture(scope="module")
def expected():
    return bsur.fit(X, Y, seed=SEED)


@pytest.fixture(scope="module")
def build(tmp_path_factory, run_tool):
    """Builds a copy of the C++ example, with other source if given, and gives the program."""

    def make(source=None):
        folder = tmp_path_factory.mktemp("cpp")
        shutil.copytree(ROOT / "examples" / "cpp", folder, dirs_exist_ok=True, ignore=BUILT)
        if source:
            (folder / "fit_files.cpp").write_text(source)
        package = os.environ.get("BSUR_TEST_CMAKE_DIR", bsur.cmake_dir())
        run_tool("cmake", "-S", folder, "-B", folder, "-G", "Ninja", f"-Dbsur_DIR={package}")
        run_tool("cmake", "--build", folder)
        return folder / "fit_files"

    return make


@pytest.fixture(scope="module")
def program(build):
    """Runs the C++ example on two arrays."""
    path = build()

    def run(x, y, **environment):
        files = path.with_name("X.txt"), path.with_name("Y.txt")
        for file, values in zip(files, (x, y), strict=True):
            np.savetxt(file, values)
        command = [path, *files, str(SEED)]
        return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)

    return run


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cython")
    shutil.copytree(ROOT / "examples" / "cython", folder, dirs_exist_ok=True, ignore=BUILT)
    command = [sys.executable, "setup.py", "--quiet", "build_ext", "--inplace"]
    subprocess.run(command, cwd=folder, env=ENVIRONMENT, check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        return import_module("embedded")


def run_beside(embedded, code, level):
    command = [sys.executable, "-c", code]
    environment = ENVIRONMENT | {"BSUR_VECTOR_LEVEL": level}
    folder = Path(embedded.__file__).parent
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def test_the_program_makes_pythons_draws(program, expected):
    forced = os.environ.get("BSUR_VECTOR_LEVEL")
    done = program(X, Y, **{"LD_PRELOAD": usable_levels()[forced]} if forced else {})
    assert f"{expected.iterations} iterations, with {bsur.vector_level} code" in done.stderr
    draws = np.column_stack(expected._posterior.draws.effects())
    assert len(draws) > 1000
    np.testing.assert_array_equal(np.loadtxt(io.StringIO(done.stdout)), draws)


@pytest.mark.parametrize("level", usable_levels())
def test_the_program_can_be_given_a_level(program, level):
    assert f"with {level} code" in program(X, Y, LD_PRELOAD=usable_levels()[level]).stderr


def test_the_program_falls_back_on_a_processor_without_vector_code(program):
    done = program(X, Y, GLIBC_TUNABLES="glibc.cpu.hwcaps=-AVX2")
    assert f"with {next(iter(usable_levels()))} code" in done.stderr


def test_the_program_catches_the_cores_errors(program):
    done = program(X, Y[:-1])
    assert (done.returncode, done.stdout) == (1, "")
    assert re.search(r"fit_files: .*\b59\b", done.stderr)


def test_the_program_in_the_docs_runs_and_the_core_prints_nothing(build):
    page = (ROOT / "docs" / "embedding.md").read_text(encoding="utf-8")
    source = re.search(r"```cpp\n(.*?)```", page, re.DOTALL)[1]
    done = subprocess.run([build(source)], capture_output=True, text=True, check=True)
    assert done.stderr == ""
    assert float(done.stdout) > 0.9


@pytest.mark.parametrize(
    "layout",
    [np.ascontiguousarray, np.asfortranarray, lambda values: values[::-1].copy()[::-1]],
    ids=["rows", "columns", "backwards"],
)
def test_cython_makes_pythons_draws(embedded, expected, layout):
    result = embedded.fit(layout(X), layout(Y), SEED)
    np.testing.assert_array_equal(result["pip"], expected.pip)
    np.testing.assert_array_equal(result["coef_draws"], expected._posterior.draws.effects().value)


@pytest.mark.parametrize("level", usable_levels())
def test_cython_shares_pythons_level(embedded, level):
    code = """import numpy as np, bsur, embedded
x, y = np.split(np.random.default_rng(0).normal(size=(40, 9)), [7], axis=1)
same = np.array_equal(embedded.fit(x, y, 1)["pip"], bsur.fit(x, y, seed=1).pip)
print(embedded.vector_level(), same)"""
    assert run_beside(embedded, code, level).stdout.split() == [level, "True"]


@pytest.mark.parametrize("level", usable_levels())
def test_a_level_asked_for_too_late_is_refused(embedded, level):
    fastest = list(usable_levels())[-1]
    done = run_beside(embedded, "import embedded, bsur", level)
    assert (done.returncode == 0) == (level == fastest)
    assert (f"already loaded the core at '{fastest}'" in done.stderr) == (level != fastest)


def test_cython_releases_the_gil_and_can_be_cancelled(embedded):
    """This thread wakes many times between two callbacks, which it could not under the GIL."""
    ticks, seen, ended = [], [], []

    def on_progress(fraction):
        seen.append(len(ticks))
        return len(seen) < 4

    def work():
        try:
            ended.append(embedded.fit(*LONG, SEED, on_progress)["converged"])
        except RuntimeError as error:  # A slow machine has made no draw yet.
            ended.append("before its first draw" not in str(error))

    thread = threading.Thread(target=work)
    thread.start()
    while thread.is_alive():
        ticks.append(time.sleep(0.001))
    assert ended == [False]
    assert len(seen) == 4
    assert max(np.diff(seen)) > 3


def test_cython_passes_errors_both_ways(embedded):
    with pytest.raises(ValueError, match=r"\b59\b"):
        embedded.fit(X, Y[:-1], SEED)
    with pytest.raises(ZeroDivisionError):
        embedded.fit(*LONG, SEED, lambda fraction: 1 / 0)

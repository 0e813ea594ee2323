"""Builds the C++ tests and the probe once, under the address and undefined-behaviour sanitizers."""

import hashlib
import os
import subprocess
import sys
import sysconfig
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[1]
FLAGS = "-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "cpp_build" in item.fixturenames:
            item.add_marker("sanitized")


@pytest.fixture(scope="session")
def run_tool():
    """Runs a program, with this environment's cmake and ninja at hand, and gives its output."""
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])

    def run(*command, text=""):
        done = subprocess.run(
            command, input=text, capture_output=True, text=True, env=os.environ | {"PATH": path}
        )
        if done.returncode != 0:
            pytest.fail(f"{command[0]} failed:\n{done.stdout}\n{done.stderr}", pytrace=False)
        return done.stdout

    return run


@pytest.fixture(scope="session")
def cpp_build(pytestconfig, run_tool):
    """The build folder. It lies in pytest's cache, so a later run compiles only what changed."""
    place = hashlib.sha256(f"{ROOT} {sys.prefix}".encode()).hexdigest()[:8]
    folder = pytestconfig.cache.mkdir(f"cpp-{place}")
    options = {
        "BSUR_TESTS": "ON",
        "BSUR_LEVELS": "baseline",
        "CMAKE_BUILD_TYPE": "Sanitized",  # No type that CMake knows, so NDEBUG stays undefined.
        "CMAKE_CXX_FLAGS": FLAGS,
        "CMAKE_UNITY_BUILD": "ON",
        "Eigen3_DIR": distribution("cmeel-eigen").locate_file("cmeel.prefix/share/eigen3/cmake"),
    }
    definitions = [f"-D{name}={value}" for name, value in options.items()]
    run_tool("cmake", "-S", ROOT, "-B", folder, "-G", "Ninja", *definitions)
    run_tool("cmake", "--build", folder)
    return folder


@pytest.fixture(scope="session")
def probe(cpp_build, run_tool):
    """Sends values and arrays to a command of cpp/probe.cpp, and gives an array per output line."""

    def ask(command, *values):
        text = " ".join(str(entry) for value in values for entry in np.ravel(value).tolist())
        output = run_tool(cpp_build / "tests" / "cpp" / "probe", command, text=text)
        return [np.array(line.split(), float) for line in output.splitlines()]

    return ask

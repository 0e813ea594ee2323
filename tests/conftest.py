"""Builds the C++ tests and the probe under sanitizers."""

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
FLAGS = "-O1 -g1 -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "build_cpp" in item.fixturenames:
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
def build_cpp(pytestconfig, run_tool):
    """Builds programs in pytest's cache, so a later run compiles only what changed."""
    eigen = distribution("cmeel-eigen").locate_file("cmeel.prefix/share/eigen3/cmake")

    def build(sanitizers, *programs):
        place = hashlib.sha256(f"{ROOT} {sys.prefix} {sanitizers}".encode()).hexdigest()[:8]
        folder = pytestconfig.cache.mkdir(f"cpp-{place}")
        options = {
            "BSUR_TESTS": "ON",
            "BSUR_LEVELS": "baseline",
            "CMAKE_BUILD_TYPE": "Sanitized",  # No type that CMake knows, so NDEBUG stays undefined.
            "CMAKE_CXX_FLAGS": f"{FLAGS} -fsanitize={sanitizers}",
            "CMAKE_UNITY_BUILD": "ON",
            "Eigen3_DIR": eigen,
        }
        definitions = [f"-D{name}={value}" for name, value in options.items()]
        run_tool("cmake", "-S", ROOT, "-B", folder, "-G", "Ninja", *definitions)
        run_tool("cmake", "--build", folder, "--target", *programs)
        return folder / "tests" / "cpp"

    return build


@pytest.fixture(scope="session")
def cpp_build(build_cpp):
    return build_cpp("address,undefined", "interface_test", "internals_test", "probe")


@pytest.fixture(scope="session")
def probe(cpp_build, run_tool):
    """Sends values and arrays to a command of cpp/probe.cpp, and gives an array per output line."""

    def ask(command, *values):
        text = " ".join(str(entry) for value in values for entry in np.ravel(value).tolist())
        output = run_tool(cpp_build / "probe", command, text=text)
        return [np.array(line.split(), float) for line in output.splitlines()]

    return ask

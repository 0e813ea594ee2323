"""Runs the C++ tests of cpp/ under the sanitizers."""

import pytest


@pytest.fixture
def passes(run_tool):
    def run(folder, name):
        options = ["--output-on-failure", "--no-tests=error", "--tests-regex", name]
        return "100% tests passed" in run_tool("ctest", "--test-dir", folder, *options)

    return run


@pytest.mark.parametrize("name", ["interface", "internals"])
def test_no_access_is_out_of_bounds_or_undefined(cpp_build, passes, name):
    assert passes(cpp_build, name)


def test_threads_do_not_race(build_cpp, passes):
    assert passes(build_cpp("thread", "threads_test"), "threads")

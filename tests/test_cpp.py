"""Runs the C++ tests of cpp/ under the sanitizers."""

import pytest


@pytest.mark.parametrize("name", ["interface", "internals"])
def test_cpp(cpp_build, run_tool, name):
    options = ["--output-on-failure", "--no-tests=error", "--tests-regex", name]
    assert "100% tests passed" in run_tool("ctest", "--test-dir", cpp_build, *options)

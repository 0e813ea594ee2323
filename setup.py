"""Drives CMake, with the pinned Eigen in place of any copy that the system has."""

from importlib.metadata import distribution

from setuptools import setup

eigen = distribution("cmeel-eigen").locate_file("cmeel.prefix/share/eigen3/cmake")

setup(
    cmake_source_dir=".",
    cmake_args=["-DBSUR_PYTHON=ON", "-DCMAKE_UNITY_BUILD=ON", f"-DEigen3_DIR={eigen}"],
)

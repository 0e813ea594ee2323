"""Drives CMake, with the pinned Eigen in place of any copy that the system has."""

from importlib.metadata import distribution, files
from pathlib import Path

from setuptools import setup

eigen = distribution("cmeel-eigen").locate_file("cmeel.prefix/share/eigen3/cmake")
licence = next(file for file in files("pybind11") if file.name == "LICENSE").locate()

setup(
    cmake_source_dir=".",
    cmake_args=[
        "-DBSUR_PYTHON=ON",
        "-DCMAKE_UNITY_BUILD=ON",
        f"-DEigen3_DIR={Path(eigen).as_posix()}",
        f"-DBSUR_PYBIND11_LICENSE={Path(licence).as_posix()}",
    ],
)

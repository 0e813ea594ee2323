"""Builds the example against the installed bsur: pip install --no-build-isolation ."""

import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

import bsur

windows = sys.platform == "win32"
extension = Extension(
    "embedded",
    ["embedded.pyx"],
    language="c++",
    include_dirs=[bsur.get_include()],
    extra_objects=[bsur.get_library()],
    extra_compile_args=["/std:c++20" if windows else "-std=c++20"],
    # Without this path, `import bsur` has to come before `import embedded`.
    runtime_library_dirs=[] if windows else [str(Path(bsur.get_library()).parent)],
)

setup(name="bsur-cython-example", ext_modules=cythonize(extension, build_dir="build"))

"""The choice of vector level at import, and the agreement between levels."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from wrapper_cases import ENVIRONMENT

import bsur
from bsur._native import choose_level, usable_levels

FIT = """
import json, numpy as np, bsur
rng = np.random.default_rng(0)
X = rng.binomial(2, 0.5, size=(80, 70))
Y = X[:, :3] * [1.5, 0.6, 0.4] + rng.normal(size=(80, 3))
Y[::9, 0] = np.nan  # With gaps, the packed genotypes are read in every iteration.
fit = bsur.fit(X, Y, seed=1, tolerance=0.01)
print(json.dumps([bsur.vector_level, fit.pip.to_numpy().tolist()]))
"""


def run_python(code, level=""):
    environment = ENVIRONMENT | {"BSUR_VECTOR_LEVEL": level}
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


@pytest.fixture(scope="module")
def default():
    return json.loads(run_python(FIT).stdout)


def test_the_fastest_level_is_the_default(default):
    assert default[0] == list(usable_levels())[-1]


@pytest.mark.parametrize("level", usable_levels())
def test_every_level_can_be_asked_for_and_agrees(level, default):
    chosen, pip = json.loads(run_python(FIT, level).stdout)
    assert chosen == level
    np.testing.assert_allclose(pip, default[1], atol=0.06)


def test_a_level_that_the_processor_lacks_is_refused():
    with pytest.raises(ImportError, match=r"BSUR_VECTOR_LEVEL is 'avx512'.*baseline, avx2"):
        choose_level(["baseline", "avx2"], "avx512")


@pytest.mark.parametrize("level", usable_levels())
def test_a_library_exports_only_the_public_interface(level, run_tool):
    listing = run_tool("nm", "--dynamic", "--defined-only", "--demangle", usable_levels()[level])
    headers = "".join(path.read_text() for path in Path(bsur.get_include()).glob("bsur/*"))
    declaration = r"^(?:class |struct )?BSUR_(?:API|ERROR) [^({]*?(\w+)(?:\(| \{| : )"
    marked = set(re.findall(declaration, headers, re.MULTILINE))
    owner = r"^\w+ \w (?:[\w ]+ for )?(?:bsur::)?(\w+)"
    assert {"Sampler", "InputError", "fit_glm"} <= marked
    assert set(re.findall(owner, listing, re.MULTILINE)) == marked


def test_levels_in_one_process_keep_their_own_code():
    """Even with every symbol global, Python keeps its level and each library its own."""
    code = """import ctypes, sys
sys.setdlopenflags(sys.getdlopenflags() | ctypes.RTLD_GLOBAL)
from bsur._native import core, usable_levels
for path in usable_levels().values():
    level = ctypes.CDLL(path, ctypes.RTLD_GLOBAL)._ZN4bsur12vector_levelEv
    level.restype = ctypes.c_char_p
    print(level().decode())
print(core.vector_level())"""
    levels = list(usable_levels())
    assert run_python(code).stdout.split() == [*levels, levels[-1]]


def test_heavy_packages_are_imported_late():
    code = "import sys, bsur; print({'networkx', 'scipy', 'tqdm'} & set(sys.modules))"
    assert run_python(code).stdout.strip() == "set()"

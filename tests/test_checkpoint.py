"""A run that goes on from a checkpoint makes the draws of one that was left alone."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stateful_cases import CASES, X, Y, assert_same_draws, run
from wrapper_cases import ENVIRONMENT

import bsur
from bsur._running.checkpoint import Checkpoint


@pytest.mark.parametrize("case", CASES)
def test_every_checkpoint_leads_to_the_same_draws(case, tmp_path, monkeypatch):
    path, states = tmp_path / "state", []
    with monkeypatch.context() as patch:
        patch.setattr(Checkpoint, "write", lambda self, state: states.append(bytes(state)))
        alone = run(case, checkpoint=path)
    assert_same_draws(alone, run(case))
    assert len(states) >= 2
    for i in np.unique(np.linspace(0, len(states) - 1, 5).astype(int)):
        path.write_bytes(states[i])
        assert_same_draws(run(case, checkpoint=path, cores=2), alone)


def test_a_killed_process_resumes_with_its_own_seed(tmp_path):
    path = tmp_path / "state"
    script = """
import os, signal, sys
from stateful_cases import run
replace = os.replace
def die_before_the_second(source, target):
    if os.path.exists(target):
        os.kill(os.getpid(), signal.SIGKILL)
    replace(source, target)
os.replace = die_before_the_second
run(checkpoint=sys.argv[1], seed=None, draws=3000)
"""
    command = [sys.executable, "-c", script, path]
    killed = subprocess.run(command, cwd=Path(__file__).parent, env=ENVIRONMENT)
    assert killed.returncode == -9
    resumed = run(checkpoint=path, seed=None, draws=3000)
    assert_same_draws(resumed, run(seed=resumed.seed, draws=3000))


def test_a_finished_run_is_not_run_again_unless_more_is_asked(tmp_path):
    path = tmp_path / "state"
    first = run(checkpoint=path)
    written = path.stat().st_ino, path.stat().st_mtime_ns
    assert_same_draws(run(checkpoint=path), first)
    assert (path.stat().st_ino, path.stat().st_mtime_ns) == written
    finer = run(checkpoint=path, tolerance=0.002)
    assert finer.tune == first.tune
    assert finer.iterations > first.iterations


@pytest.fixture(scope="module")
def state(tmp_path_factory):
    path = tmp_path_factory.mktemp("checkpoint") / "state"
    run("latent", checkpoint=path, draws=20)
    return path.read_bytes()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"seed": 4}, "another seed"),
        ({"draws": 21}, "draws"),
        ({"chains": 3}, "chains"),
        ({"selection": bsur.Hotspot(o=(1, 9))}, "priors"),
        ({"X": X.iloc[:, ::-1]}, "other data"),
        ({"X": X.iloc[:, :7]}, "other data"),
        ({"Y": Y}, "other data"),
        ({"groups": pd.Series(np.arange(len(Y)) // 12, Y.index, name="cage")}, "other data"),
    ],
)
def test_a_checkpoint_of_another_fit_is_refused_and_kept(state, tmp_path, change, cause):
    path = tmp_path / "state"
    path.write_bytes(state)
    with pytest.raises(ValueError, match=f"cannot resume.*{cause}"):
        run("latent", **{"checkpoint": path, "draws": 20} | change)
    assert path.read_bytes() == state


@settings(max_examples=30, deadline=None, derandomize=True)
@given(share=st.floats(0, 0.9999), cut=st.booleans())
def test_a_damaged_checkpoint_is_refused(state, tmp_path_factory, share, cut):
    at = int(share * len(state))
    path = tmp_path_factory.mktemp("damaged") / "state"
    path.write_bytes(state[:at] + bytes([state[at] ^ 1]) + (b"" if cut else state[at + 1 :]))
    with pytest.raises(ValueError, match=r"damaged|not a state of bsur|another version"):
        run("latent", checkpoint=path, draws=20)


def test_a_folder_that_is_missing_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="nowhere"):
        run(checkpoint=tmp_path / "nowhere" / "state")


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o440])
def test_a_file_that_is_replaced_keeps_its_permissions(tmp_path, mode):
    path = tmp_path / "state"
    path.touch()
    os.utime(path, (0, 0))
    group = 1234 if os.geteuid() == 0 else max([os.getegid(), *os.getgroups()])
    os.chown(path, -1, group)
    path.chmod(mode)
    run(checkpoint=path, draws=20)
    status = path.stat()
    assert (status.st_mode & 0o777, status.st_gid) == (mode, group)
    assert min(status.st_size, status.st_mtime) > 0


def test_a_disk_that_fills_up_costs_neither_the_run_nor_the_checkpoint(tmp_path, monkeypatch):
    path = tmp_path / "state"

    def sync(descriptor):
        if path.exists():
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", sync)
        with pytest.warns(RuntimeWarning, match="No space left"):
            fit = run(checkpoint=path)
    assert list(tmp_path.iterdir()) == [path]
    assert_same_draws(run(checkpoint=path), fit)

"""Ctrl-C ends a run and keeps its draws. The signal follows the run's progress, not a clock."""

import json
import signal
import subprocess
import sys

import pytest
from wrapper_cases import ENVIRONMENT, study

import bsur
from bsur._running.progress import ProgressBar

X, Y, _ = study()
ENDLESS = {"draws": 10**9, "tune": 20, "seed": 1, "progress": True}


@pytest.fixture
def when_sampling(monkeypatch):
    """Arranges for an action to run once draws exist."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)

    def arrange(action):
        def update(self, phase, iterations, fraction, error):
            if phase == "sampling" and iterations > 0:
                action()

        monkeypatch.setattr(ProgressBar, "update", update)

    yield arrange
    signal.signal(signal.SIGINT, previous)


def test_an_interrupted_fit_keeps_its_draws_and_can_go_on(when_sampling):
    when_sampling(lambda: signal.raise_signal(signal.SIGINT))
    with pytest.warns(bsur.ConvergenceWarning, match="interrupted"):
        fit = bsur.fit(X, Y, **ENDLESS)
    assert fit.stop == "cancelled"
    assert fit.pip.loc["snp1", "hdl"] > 0.9
    iterations = fit.iterations
    fit.extend(50, progress=False)
    assert fit.stop == "draws"
    assert fit.iterations >= iterations + 50


def test_other_errors_are_not_taken_for_an_interrupt(when_sampling):
    when_sampling(lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        bsur.fit(X, Y, **ENDLESS)


def test_a_running_fit_cannot_be_extended_again(when_sampling):
    fit = bsur.fit(X, Y, draws=10, tune=10, seed=1)
    when_sampling(lambda: fit.extend(1))
    with pytest.raises(RuntimeError, match="already running"):
        fit.extend(10**9, progress=True)


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_the_command_line_writes_the_draws_so_far(tmp_path):
    X.to_csv(tmp_path / "X.csv")
    Y.to_csv(tmp_path / "Y.csv")
    options = "fit --x X.csv --y Y.csv --out out --tune 20 --draws 1000000000 --progress"
    with subprocess.Popen(
        [sys.executable, "-m", "bsur", *options.split()],
        cwd=tmp_path,
        env=ENVIRONMENT,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert any("sampling" in line and "iterations" in line for line in process.stderr)
            process.send_signal(signal.SIGINT)
            assert "Traceback" not in process.communicate(timeout=120)[1]
        finally:
            process.kill()
    assert process.returncode == 130
    assert json.loads((tmp_path / "out" / "run.json").read_text())["stop"] == "cancelled"

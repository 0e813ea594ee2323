"""The command line replaces only its own earlier results, and never an input."""

import json
from pathlib import Path

import pandas as pd
import pytest
from cli_cases import FIT, X, run, write_bed, write_study

import bsur
from bsur._cli import main

MAP = pd.DataFrame({"chr": 1, "pos": range(8)}, X.columns.rename("marker"))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_study()


def contents(folder="."):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


def test_files_of_the_user_outlive_runs_in_their_folder():
    for name in ("markers.csv", "theta.csv"):
        Path(name).write_text("mine")
    before = contents()
    assert main([*FIT, "--out=."]) == 0
    assert main([*FIT, "--out=.", "--force"]) == 0
    assert before.items() <= contents().items()
    assert set(json.loads(Path("run.json").read_text())["files"]) == contents().keys() - before


@pytest.mark.parametrize(
    ("name", "flags", "message"),
    [
        ("pip.csv", [], "no earlier run"),
        ("run.json", [], "no earlier run"),
        ("markers.csv", ["--markers=map.csv"], "no earlier run"),
        ("markers.csv", ["--markers=markers.csv"], "is an input (--markers)"),
        ("map.csv", ["--checkpoint=fit.bsur"], "is an input (--checkpoint)"),
    ],
)
def test_force_spares_other_files(name, flags, message, capsys):
    MAP.to_csv("map.csv")
    MAP.to_csv(name)
    before = contents()
    assert main([*FIT, "--out=.", "--force", *flags]) == 2
    assert message in capsys.readouterr().err
    assert contents() == before


def test_force_removes_all_of_the_earlier_run_unless_it_is_an_input():
    assert main(FIT) == 0
    command, before = "block-l0 --x X.csv --y Y.csv hdl --out out", contents("out")
    assert run(command) == run(f"{command} --force --blocks out/pip.csv hdl") == 2
    assert contents("out") == before
    assert run(command, "--force") == 0
    assert set(contents("out")) == {
        *("selected.csv", "coef.csv", "blocks.csv", "summary.txt", "run.json")
    }


@pytest.mark.parametrize("out", ["X.csv", "link.csv"])
def test_predictions_do_not_replace_an_input(out, capsys):
    assert main(FIT) == 0
    Path("link.csv").symlink_to("X.csv")
    before = contents()
    assert run(f"predict --fit out --x X.csv --out {out} --force") == 2
    assert "is an input (--x)" in capsys.readouterr().err
    assert contents() == before


def test_a_folder_of_results_loads_and_reports_only_as_html(capsys):
    assert main(FIT) == 0
    fit = bsur.load("out")
    assert fit.pip.equals(bsur.load("out/fit.bsur").pip)
    with pytest.raises(ValueError, match="a folder without a fit"):
        bsur.load(".")
    with pytest.raises(ValueError, match="HTML page"):
        fit.report("r.pdf")
    assert run("report --fit out --out r.pdf") == 2
    assert "end r.pdf in .html" in capsys.readouterr().err
    assert not Path("r.pdf").exists()


def test_a_saved_fit_keeps_its_alleles_wherever_it_goes():
    write_bed("old.bed", X)
    write_bed("new.bed", 2 - X, "G", "A")
    assert main([*FIT, "--x=old.bed"]) == 0
    (fit := bsur.load("out")).save("model.bsur")
    assert run("predict --fit model.bsur --x new.bed --out new.csv") == 0
    assert pd.read_csv("new.csv", index_col=0).to_numpy() == pytest.approx(fit.fitted.to_numpy())

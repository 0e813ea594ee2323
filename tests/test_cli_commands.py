"""The commands beside `bsur fit` give what Python gives, and the examples in the docs run."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cli_cases import FIT, RUN, X0, X, Y, assert_written, result, run, write_bed, write_study
from wrapper_cases import SHORT, short_fit

import bsur
from bsur._cli import main

PAGE = (Path(__file__).parent.parent / "docs" / "cli.md").read_text(encoding="utf-8")
DESIGN = X0.assign(sex=["f", "m"] * 30, cage=np.arange(60) // 12)
REGION = pd.Series(["near", "far"] * 4, X.columns, name="region")
CENTRED = X - X.mean(), Y - Y.mean()
SUMS = {
    name: CENTRED[i].T @ CENTRED[j] for name, i, j in (("xx", 0, 0), ("xy", 0, 1), ("yy", 1, 1))
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_study()
    for name, table in (SUMS | {"study": Y.join(DESIGN), "annotation": REGION}).items():
        table.to_csv(f"{name}.csv")


def predicted(flags):
    assert run(f"predict --out new.csv --force {flags}") == 0
    return result("new", ".")


def test_fit_summary():
    X.mean().to_csv("x_mean.csv")
    Y.mean()[::-1].to_csv("y_mean.csv")
    files = "--xx xx.csv --xy xy.csv --yy yy.csv --x-mean x_mean.csv --y-mean y_mean.csv"
    assert run(f"fit-summary {files} --samples 60 --always snp0", *RUN) == 0
    fit = bsur.fit_summary(
        *SUMS.values(), 60, x_mean=X.mean(), y_mean=Y.mean(), covariates=["snp0"], **SHORT
    )
    assert_written(fit, "covariate_coef")
    np.testing.assert_allclose(result("intercept")["intercept"], fit.intercept)


def test_predict_with_intervals_and_known_responses():
    design = "--covariates study.csv age cage"
    assert run(f"{' '.join(FIT)} {design} --categorical cage") == 0
    covariates = DESIGN[["age", "cage"]].astype({"cage": str}).astype({"cage": "category"})
    X.iloc[:, ::-1].to_csv("X.csv")
    found = predicted(f"--fit out --x X.csv {design} --given Y.csv ldl --interval 0.8")
    expected = bsur.load("out/fit.bsur").predict(X, covariates, given=Y[["ldl"]], interval=0.8)
    for name, table in vars(expected).items():
        np.testing.assert_allclose(found[name], table.to_numpy().ravel())
    assert run(f"predict --fit out --x X.csv {design} --out new.csv") == 2


@pytest.mark.parametrize("formula", [None, "age + batch"])
def test_predict_knows_the_numbered_levels_of_a_fit_from_python(formula):
    covariates = X0.assign(batch=pd.Categorical([1, 2, 3] * 20))
    fit = short_fit(X, Y, covariates, groups=DESIGN["cage"], formula=formula)
    fit.save("mine.bsur")
    covariates.to_csv("X0.csv")
    found = predicted("--fit mine.bsur --x X.csv --covariates X0.csv --groups study.csv cage")
    np.testing.assert_allclose(found, fit.fitted)


def test_predict_matches_columns_without_names_by_position():
    np.save("X.npy", X)
    np.savetxt("Y.txt", Y)
    assert run("fit --x X.csv --y Y.txt", *RUN) == 0
    found = predicted("--fit out --x X.npy --given Y.txt 2")
    given = pd.DataFrame({"y2": Y["ldl"]})
    np.testing.assert_allclose(found, bsur.load("out/fit.bsur").predict(X, given=given))


def test_predict_counts_the_alleles_that_the_fit_counted(capsys):
    write_bed("old.bed", X)
    write_bed("new.bed", 2 - X, "G", "A")
    write_bed("other.bed", X, "T", "C")
    assert run("fit --x old.bed --y Y.csv --kinship markers", *RUN) == 0
    assert run("predict --fit out --x new.bed --out new.csv") == 2
    assert "--fitted-x" in capsys.readouterr().err
    found = predicted("--fit out --x new.bed --fitted-x old.bed")
    np.testing.assert_allclose(found, bsur.load("out/fit.bsur").fitted, atol=1e-8)
    assert run("predict --fit out --x other.bed --fitted-x old.bed --out other.csv") == 2
    assert "has the alleles T/C" in capsys.readouterr().err


def test_a_saved_formula_runs_code_only_if_trusted(capsys):
    assert main([*FIT, "--covariates=X0.csv", "--formula=I(age.rank())"]) == 0
    flags = "--fit out --x X.csv --covariates X0.csv"
    assert run(f"predict {flags} --out new.csv") == 2
    assert "If you trust the file, pass --trusted." in capsys.readouterr().err
    np.testing.assert_allclose(predicted(f"{flags} --trusted"), bsur.load("out/fit.bsur").fitted)


def test_the_report_gets_the_map_of_the_fit(monkeypatch):
    the_map = pd.DataFrame({"Chr": ["X", "2"] * 4, "Pos": np.arange(8) / 2}, X.columns)
    the_map[::-1].to_csv("map.csv", index_label="marker")
    assert main([*FIT, "--markers=map.csv"]) == 0
    monkeypatch.setattr(bsur.Fit, "report", lambda _, path, markers: markers.to_csv(path))
    assert run("report --fit out --out page.html") == 0
    assert (
        pd.read_csv("page.html")[["chromosome", "position"]].to_numpy().tolist()
        == the_map.to_numpy().tolist()
    )
    assert run("report --fit out --out page.html") == 2


@pytest.mark.parametrize("outcomes", [["hdl"], ["hdl", "ldl"]])
def test_treatment(outcomes):
    files = "--treatments study.csv sex --controls X.csv --covariates X0.csv"
    flags = "--confounder-odds -1 2 --effect-sd 2 --seed 1 --draws 50 --out out"
    assert run(f"treatment {files} {flags} --y Y.csv", *outcomes) == 0
    found = bsur.treatment_effects(
        *(Y[outcomes], DESIGN["sex"], X),
        covariates=X0,
        confounder_odds=(-1, 2),
        effect_sd=2,
        seed=1,
        draws=50,
    )
    np.testing.assert_allclose(result("effects")[found.table.columns], found.table, atol=1e-6)
    np.testing.assert_allclose(result("draws"), found.draws, atol=1e-6)


@pytest.mark.parametrize(
    ("flags", "penalty"), [("", "adaptive"), ("--penalty near=9 far=1", {"near": 9, "far": 1})]
)
def test_block_l0(flags, penalty):
    REGION[::-1].to_csv("blocks.csv")
    files = "--x X.csv --y Y.csv hdl --blocks blocks.csv"
    assert run(f"block-l0 {files} --seed 1 --out out {flags}") == 0
    best = bsur.block_l0(X, Y["hdl"], REGION, penalty, seed=1)
    assert result("selected")["coef"].to_dict() == pytest.approx(best.coef[best.support].to_dict())
    assert json.loads(Path("out/run.json").read_text())["score"] == pytest.approx(best.score)


def test_the_examples_in_the_docs_run_in_order():
    pytest.importorskip("matplotlib")
    write_bed("genotypes.bed", X)
    X.join(X0)[:5].to_csv("new.csv")
    Path("edges.csv").write_text("predictor1,response1,predictor2,response2\nsnp1,hdl,snp1,ldl\n")
    Path("pathway.csv").write_text("response1,response2\nhdl,ldl\n")
    rows = (
        f"{y},{'AHB'[int(a)]},{'AH-'[int(b)]}\n" for y, a, b in Y[["hdl"]].join(X).values[:, :3]
    )
    Path("cross.csv").write_text("hdl,m1,m2\n,1,1\n,0,10\n" + "".join(rows))
    commands = re.findall(r"^(?:\$ )?bsur (.* --out .*)$", PAGE, re.MULTILINE)
    assert len(commands) > 10
    for command in commands:
        assert run(command, *(RUN[1:] if command.startswith("fit") else ())) == 0, command
    assert "snp1" in Path("report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "command", ["fit", "fit-summary", "predict", "report", "treatment", "block-l0", "demo"]
)
def test_the_docs_name_every_option(command, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "1000")
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    options = set(re.findall(r"--[a-z]+(?:-[a-z]+)*", capsys.readouterr().out)) - {"--help"}
    assert {option for option in options if f"`{option}`" not in PAGE} == set()


def test_unknown_alleles_must_be_given_or_waived(capsys):
    write_bed("old.bed", X)
    write_bed("new.bed", 2 - X, "G", "A")
    assert main(FIT) == 0
    assert run("predict --fit out --x new.bed --out new.csv") == 2
    assert "--same-alleles" in capsys.readouterr().err
    for flags in ("new.bed --markers old.bim", "old.bed --same-alleles"):
        np.testing.assert_allclose(predicted(f"--fit out --x {flags}"), bsur.load("out").fitted)


@pytest.mark.parametrize(
    ("listed", "write"),
    [
        ("age sex", lambda table: table.to_csv("all.csv")),
        ("age sex", lambda table: table.to_csv("all.csv", index=False)),
        ("", lambda table: table.to_csv("all.csv")),
        ("", lambda table: table.T.to_csv("all.csv", index_label="snp")),
    ],
)
def test_predict_passes_over_columns_that_the_fit_lacks(listed, write):
    assert run(f"{' '.join(FIT)} --covariates study.csv age sex") == 0
    write(DESIGN[["sex", "age"]].join(X))
    found = predicted(f"--fit out --x all.csv --covariates all.csv {listed}")
    np.testing.assert_allclose(found, bsur.load("out").fitted)


def test_a_first_column_that_one_option_names_is_data_for_all(capsys):
    DESIGN[["sex"]].join(Y).to_csv("T.csv", index=False)
    files = "--y T.csv hdl --treatments T.csv sex --controls X.csv"
    assert run(f"treatment {files} --seed 1 --draws 20 --out out") == 0
    assert result("effects").index.tolist() == ["sex[m]"]
    assert "by position: there are no ids in --y, --treatments" in capsys.readouterr().err

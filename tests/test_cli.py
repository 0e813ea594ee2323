"""The command line: the options of a fit, the results folder, messages and exit codes."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cli_cases import FIT, X0, X, Y, assert_written, result, write_study
from wrapper_cases import ENVIRONMENT, short_fit

import bsur
from bsur._cli import main

KNOWN = pd.DataFrame({"prob": np.linspace(0.1, 0.8, 8), "region": ["a", "b"] * 4}, X.columns)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_study()


def test_fit_writes_what_python_returns(capsys):
    Y[::-1].to_csv("Y.csv.gz")
    assert main([*FIT, "--y=Y.csv.gz", "--covariates=X0.csv"]) == 0
    fit = short_fit(X, Y, X0)
    assert_written(fit)
    np.testing.assert_allclose(result("intercept")["intercept"], fit.intercept)
    assert result("selected")["response"].tolist() == fit.selected()["response"].tolist()
    record = json.loads(Path("out/run.json").read_text())
    assert (record["seed"], record["converged"]) == (1, fit.converged)
    output = capsys.readouterr()
    assert output.out == Path("out/summary.txt").read_text()
    assert "read X.csv: 60 samples, 8 columns, ids in 'id'" in output.err
    assert not list(Path().rglob(".bsur-*"))


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("--selection beta-bernoulli", {"selection": bsur.BetaBernoulli()}),
        (
            "--prob 0.2 --covariance dense",
            {"selection": bsur.Bernoulli(0.2), "covariance": "dense"},
        ),
        (
            "--selection beta-bernoulli --shared --prior a=2 b=9 nu=8 tau=2,1 slab=2,0.5",
            {
                "selection": bsur.BetaBernoulli(2, 9, shared=True),
                "covariance": bsur.Sparse(8, (2, 1)),
                "slab": (2, 0.5),
            },
        ),
        ("--prob known.csv prob", {"selection": bsur.Bernoulli(KNOWN["prob"])}),
        ("--graph pairs.csv", {"covariance": bsur.Sparse(graph=[("hdl", "bmi")])}),
        ("--graph square.csv", {"covariance": bsur.Sparse(graph=[("hdl", "bmi")])}),
        ("--no-standardize", {"standardize": False}),
        (
            "--mrf edges.csv --mrf-d -4 --mrf-e 0.5",
            {"selection": bsur.MRF([(("snp1", "hdl"), ("snp3", "bmi"), 2.5)], -4, 0.5)},
        ),
    ],
)
def test_options_reach_the_model(flags, options):
    edges = "Response1;Predictor1;Response2;Predictor2;note;weight\nhdl;snp1;bmi;snp3;x;2,5\n"
    Path("edges.csv").write_text(edges)
    Path("pairs.csv").write_text("response1,response2\nbmi,hdl\n")
    Path("square.csv").write_text("ldl,bmi,hdl\n0,0,0\n0,0,1\n0,1,0\n")
    KNOWN[::-1].to_csv("known.csv")
    assert main([*FIT, *flags.split()]) == 0
    assert_written(short_fit(X, Y, **options))


def test_a_study_with_gaps_categories_and_random_effects(capsys):
    x, y = X.copy(), Y.copy()
    x.loc["m3", "snp2"] = y.loc["m5", "ldl"] = y.loc["m9"] = np.nan
    covariates = X0.assign(sex=["f", "m"] * 30, batch=["1", "2", "3"] * 20)
    options = {
        "weights": pd.Series(np.linspace(1, 2, 60), X.index, name="weight"),
        "groups": pd.Series(np.arange(60) // 6, X.index, name="cage").astype(str),
        "kinship": X @ X.T / 8,
    }
    for name, table in ({"X": x, "Y": y, "X0": covariates} | options).items():
        table.to_csv(f"{name}.csv")
    flags = ["--covariates=X0.csv", "--categorical=batch", "--missing-predictors=mean"]
    assert main([*FIT, *flags, *(f"--{name}={name}.csv" for name in options)]) == 0
    assert "categorical: 'sex', 'batch'" in capsys.readouterr().err
    covariates = covariates.astype({"batch": "category"})
    x = x.astype({"snp2": np.float32})  # As genotypes with gaps are held.
    fit = short_fit(x, y, covariates, missing_predictors="mean", **options)
    assert_written(fit)
    assert result("covariate_coef").index.tolist() == ["age", "sex[m]", "batch[2]", "batch[3]"]
    imputed = result("imputed")
    assert imputed.index.tolist() == ["m5", "m9", "m9", "m9"]
    assert imputed.loc["m5", "upper"] == pytest.approx(fit.impute().upper.loc["m5", "ldl"])
    effects = result("random_effects").loc["cage"]
    np.testing.assert_allclose(effects["mean"], fit.random_effects["cage"].stack(), atol=1e-6)
    for name in ("signals", "credible_sets"):
        assert result(name)["members"].tolist() == [
            ";".join(m) for m in getattr(fit, name)()["members"]
        ]
    assert len(result("coef_table")) == len(fit.coef_table(min_pip=0.01))


def test_formulas_restrictions_and_marker_kinship_reach_the_model():
    formula, restriction = ["hdl ~ log(age)", "ldl ~ log(age)"], "log(age)[ldl] = 0.5"
    flags = [*(f"--formula={text}" for text in formula), f"--restrict={restriction}"]
    assert main([*FIT, "--covariates=X0.csv", "--kinship=markers", *flags]) == 0
    assert_written(
        short_fit(X, Y, X0, formula=formula, restrictions=restriction, kinship="markers")
    )


def test_meta_covariates_and_networks_reach_the_model():
    KNOWN[::-1].rename_axis("snp").to_csv("known.csv")
    Path("pairs.csv").write_text("response1,response2,weight\nldl,hdl,2\nhdl,tg,1\n")
    (near := Y.corr()).iloc[::-1].to_csv("near.csv")
    flags = "--meta-covariates known.csv --meta-method bayes --network pairs.csv near.csv"
    assert main([*FIT, *flags.split()]) == 0
    networks = {"pairs": np.array([[0, 2, 0], [2, 0, 0], [0, 0, 0]]), "near": near}
    selection = bsur.MetaCovariates(KNOWN, "bayes")
    fit = short_fit(X, Y, selection=selection, covariance=bsur.Network(networks))
    assert_written(fit, "theta", "prior_pip")
    np.testing.assert_allclose(result("network_coef")["estimate"], fit.network_coef["estimate"])
    assert main([*FIT, "--force"]) == 0
    assert not Path("out/theta.csv").exists()  # It would pass for a result of the second fit.


def test_the_header_of_a_kinship_without_row_ids_orders_its_samples():
    kinship = X @ X.T / 8
    kinship.iloc[::-1, ::-1].to_csv("kinship.csv", index=False)
    assert main([*FIT, "--kinship=kinship.csv"]) == 0
    assert_written(short_fit(X, Y, kinship=kinship))


def test_a_checkpoint_resumes_with_its_seed():
    assert main([*FIT, "--checkpoint=states/run"]) == 0
    unseeded = [option for option in FIT if option != "--seed=1"]
    assert main([*unseeded, "--checkpoint=states/run", "--force"]) == 0
    assert_written(short_fit(X, Y))


def test_labels_without_ids_are_matched_by_position():
    cage = pd.Series(["a", "b", "c"] * 20, name="cage")
    cage.to_csv("cage.csv", index=False)
    assert main([*FIT, "--groups=cage.csv"]) == 0
    assert_written(short_fit(X, Y, groups=cage))


def test_inner_alignment():
    Y[10:].to_csv("Y.csv")
    assert main(FIT) == 2
    assert main([*FIT, "--align=inner"]) == 0
    assert_written(short_fit(X[10:], Y[10:]))


def test_responses_alone():
    assert main([option for option in FIT if option != "--x=X.csv"]) == 0
    assert result("pip").shape == (0, 3)


def test_a_fit_that_has_not_converged_says_so(capsys):
    assert main([*FIT, "--tolerance=1e-6"]) == 0
    assert "has not converged" in capsys.readouterr().err
    assert result("diagnostics")["excess"].iloc[0] > 1


def test_earlier_results_are_kept_unless_forced(capsys):
    Path("out").mkdir()
    Path("out/notes.txt").write_text("mine")
    assert main(FIT) == 0
    first = result("pip")
    assert main([*FIT, "--seed=2", "--x=absent.csv"]) == 2  # Refused before anything is read.
    assert "--force" in capsys.readouterr().err
    assert result("pip").equals(first)
    assert main([*FIT, "--seed=2", "--force"]) == 0
    assert not result("pip").equals(first)
    assert Path("out/notes.txt").read_text() == "mine"


def test_a_failed_write_leaves_earlier_results_whole(monkeypatch, capsys):
    assert main(FIT) == 0
    before = {path: path.read_bytes() for path in Path("out").iterdir()}

    def full_disk(*args, **kwargs):
        raise OSError("No space left on device")

    monkeypatch.setattr(bsur.Fit, "save", full_disk)  # After the tables.
    assert main([*FIT, "--seed=2", "--force"]) == 1
    assert "No space left" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before


def test_names_that_look_like_formulas_stay_text():
    X.rename(columns={"snp1": "=1+1"}).to_csv("X.csv")
    Y.rename(columns={"hdl": "@hdl", "ldl": "-ldl"}).to_csv("Y.csv")
    assert main(FIT) == 0
    assert result("coef").loc["'=1+1", "'-ldl"] < 0
    assert set(result("selected").loc["'=1+1", "response"]) == {"'@hdl", "'-ldl"}
    for path in Path("out").glob("*.csv"):
        assert not re.search(r'(^|,)"?(=|@|-ldl)', path.read_text(), re.MULTILINE)


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("--x absent.csv", 2, "cannot read absent.csv"),
        ("--x .", 2, "cannot read ."),
        ("--x Y.csv", 2, "hdl"),
        ("--out X.csv/out", 2, "X.csv is not one"),
        ("--mrf X0.csv", 2, "lacks the columns 'predictor1'"),
        ("--mrf-d -3", 2, "--mrf-d belongs to the mrf prior"),
        ("--selection bernoulli", 2, "needs --prob"),
        ("--fdr 5", 2, "--fdr must be between"),
        ("--chains 0", 2, "chains"),
        ("--id-column mouse", 2, "no file has the --id-column 'mouse'"),
        ("--categorical sex", 2, "the --categorical column 'sex'"),
        ("--y Y.csv 1 2", 2, "column 1 holds the sample ids"),
        ("--y Y.csv ^tg", 2, "there is no column 'tg'"),
        ("--x X.xlsx", 2, "save the sheet as CSV"),
        ("--missing covariates=-9", 2, "--covariates, which is not given"),
        ("--prior a=1", 2, "cannot set 'a'"),
        ("--graph X0.csv --covariance dense", 2, "--graph belongs to --covariance sparse"),
        ("--checkpoint X0.csv", 2, "cannot resume"),
        ("--restrict age[hdl]=0", 2, "no term 'age'"),
        ("--memory-limit 100", 1, "memory"),
    ],
)
def test_errors_are_messages(flags, status, message, capsys):
    assert main([*FIT, *flags.split()]) == status
    assert message in capsys.readouterr().err
    assert not Path("out").exists()


def test_an_interrupted_fit_writes_its_draws_and_says_so(monkeypatch, capsys):
    monkeypatch.setattr(bsur.Fit, "stop", "cancelled")
    assert main([*FIT, "--checkpoint=state"]) == 130
    assert "repeat the command with --force" in capsys.readouterr().err
    assert result("pip").shape == (8, 3)


def test_the_demo_recovers_its_study():
    command = [sys.executable, "-m", "bsur", "demo"]
    output = subprocess.check_output(command, env=ENVIRONMENT, text=True)
    assert "The fit converged" in output
    assert int(re.search(r"effects +(\d+) of 14 found", output)[1]) >= 13
    assert "5 of 5 found" in output
    assert re.search(r"(marker\d+) ranked first; the true one is \1$", output, re.MULTILINE)


def test_a_refused_checkpoint_is_named_with_the_remedy(capsys):
    assert main([*FIT, "--checkpoint=state"]) == 0
    unseeded = [option for option in FIT if option != "--seed=1"]
    for command in ([*FIT, "--seed=2", "--checkpoint=state"], [*unseeded, "--checkpoint=X0.csv"]):
        assert main([*command, "--force"]) == 2
        name = command[-1].partition("=")[2]
        assert re.search(f"checkpoint {name}: .*name another checkpoint", capsys.readouterr().err)


@pytest.mark.parametrize("code", [9, -1])
def test_codes_for_missing_genotypes_are_queried(code, capsys):
    gaps = np.eye(60, 8, dtype=bool)
    X.mask(gaps, code).to_csv("X.csv")
    assert main(FIT) == 2
    assert f"--missing x={code} if" in capsys.readouterr().err
    assert main([*FIT, f"--missing=x={code}", "--missing-predictors=mean"]) == 0
    assert_written(short_fit(X.mask(gaps), Y, missing_predictors="mean"))
    assert main([*FIT, "--missing=x=NA", "--force"]) == 0


@pytest.mark.parametrize(
    "x", [X - 1, (X - 1).assign(sex=[1, 2] * 30), X.assign(a=[0, 9] * 30, b=[0, 1, 5] * 20)]
)
def test_other_codings_and_counts_pass(x):
    x.to_csv("X.csv")
    assert main(FIT) == 0


def test_a_column_named_like_ids_can_be_declared_data():
    X.assign(ID=range(60)).to_csv("X.csv")
    assert main([*FIT, "--data-column=ID"]) == 0
    assert "ID" in result("pip").index
